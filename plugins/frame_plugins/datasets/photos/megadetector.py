"""MegaDetector's boxes, in both of their dialects, joined to a table of photos."""

from collections import defaultdict
from itertools import takewhile
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import pandas as pd

from frame_plugins.datasets.images import Box
from frame_plugins.datasets.photos.json_files import reading_json
from frame_plugins.datasets.problems import BOX, FILE, Problems, literal


class Detected(NamedTuple):
    animals: list[tuple[float, Box]]
    """With their confidence."""
    failure: str


def read_detections(file: Path) -> dict[str, Detected]:
    """What was found in each photo, by its path as the file gives it."""
    with reading_json(file, "MegaDetector output") as content:
        images = content if isinstance(content, list) else content["images"]
        return {image["file"]: _detected(image) for image in images}


def _detected(image: dict[str, Any]) -> Detected:
    animals = []
    for found in image.get("detections") or ():
        if str(found["category"]).lower() not in ("1", "animal"):
            continue
        x, y, third, fourth = map(float, found["bbox"])
        if "conf" in found:
            animals.append((float(found["conf"]), Box(x, y, third, fourth, relative=True)))
        else:
            animals.append((float(found["confidence"]), Box(x, y, third - x, fourth - y)))
    return Detected(sorted(animals, reverse=True), str(image.get("failure") or ""))


def with_detections(
    table: pd.DataFrame, file: Path, min_confidence: float, every_animal: bool, problems: Problems
) -> pd.DataFrame:
    """Give a box to each row that has none. With `every_animal`, each animal gets a row."""
    by_name = defaultdict(list)
    for path, detected in read_detections(file).items():
        parts = path.replace("\\", "/").split("/")
        by_name[parts[-1]].append((parts, detected))

    boxes: list[list[Box | None]] = []
    faults, unlisted = [], []
    for path, photo, given, identity in zip(
        table["path"], table[FILE], table[BOX], table["identity"], strict=True
    ):
        found = None if given else _nearest(photo, path, by_name.get(photo.name, []))
        unlisted.append(not given and not found)
        animals = [box for score, box in found.animals if score >= min_confidence] if found else []
        boxes.append([*animals] or [given])
        if found and found.failure:
            faults.append(f"MegaDetector failed on '{path}': {found.failure}")
        elif found and not animals:
            faults.append(f"no animal in '{path}' reaches data.min_confidence={min_confidence}")
        elif len(animals) > 1 and identity and not every_animal:
            faults.append(f"'{path}' shows {len(animals)} animals, and any may be '{identity}'")
        else:
            faults.append("")
    problems.flag(
        table, unlisted, f"'{{path}}' is not in {literal(file.name)}, so it is used whole"
    )
    table = problems.skip_faults(table.assign(_boxes=boxes), faults)
    table = table.assign(_animals=table["_boxes"].map(len)).explode("_boxes", ignore_index=True)
    table[BOX] = table.pop("_boxes")
    table["identity"] = table["identity"].mask(table["_animals"] > 1, "")
    return table


def _nearest(
    photo: Path, path: str, namesakes: list[tuple[list[str], Detected]]
) -> Detected | None:
    """The entry whose path ends most like the photo's: it may have been written elsewhere."""
    backwards = list(photo.absolute().parts[::-1])
    scored = []
    for parts, detected in namesakes:
        shared = len(list(takewhile(bool, map(str.__eq__, backwards, parts[::-1]))))
        # Cameras repeat the names of files and folders, so one path must end in all of the other.
        if shared >= min(len(PureWindowsPath(path).parts), len(parts)):
            scored.append((shared, detected))
    best = [detected for shared, detected in scored if shared == max(each for each, _ in scored)]
    return best[0] if len(best) == 1 else None
