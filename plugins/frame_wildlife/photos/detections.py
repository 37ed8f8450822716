"""The boxes of MegaDetector, PytorchWildlife or SpeciesNet, joined to a table of photos."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import pandas as pd

import frame
from frame_wildlife.photos.boxes import Box
from frame_wildlife.photos.columns import BOX, FILE, OTHER
from frame_wildlife.tables.cells import name_key
from frame_wildlife.tables.folders import legible
from frame_wildlife.tables.json_files import reading_json
from frame_wildlife.tables.problems import Problems, literal

_MEGADETECTOR = {"1": "animal", "2": "person", "3": "vehicle", "4": "group"}
_NOT_ANIMALS = {"person", "human", "people", "vehicle", "car", "empty", "blank", "group"}
_NO_SPECIES = {"animal", "mammal", "unknown", "blank", "empty", "no cv result"}
SURE_OF_SPECIES = 0.6


class Detected(NamedTuple):
    animals: list[Box]
    """The surest first."""
    failure: str
    other: bool = False
    """Whether something else was found, such as a person or another species."""


class Detections(NamedTuple):
    file: Path
    min_confidence: float
    photos: dict[str, Detected]
    """By their paths, as the file gives them."""
    classified: bool
    """Whether it names the species of any."""


class _Found(NamedTuple):
    confidence: float
    box: Box
    category: str
    species: str = ""
    """Where a classifier was sure of it. SpeciesNet gives all its ranks, with ";" between."""


def read_detections(
    file: Path, categories: list[str] | None, min_confidence: float, species: str | None = None
) -> Detections:
    """The animals are the file's `categories`, or else those that it calls so, and not those that
    it takes for another than the `species`."""
    with reading_json(file, "a detector's output") as content:
        content = {"images": content} if isinstance(content, list) else content
        legend = content.get("detection_categories") or content.get("categories") or {}
        legend = dict(enumerate(legend)) if isinstance(legend, list) else legend
        legend = {str(key): str(name).lower() for key, name in legend.items()}
        entries = list(_entries(content))
    used = {each.category for _, found, _ in entries for each in found}
    if not legend and used <= set(_MEGADETECTOR):
        legend = _MEGADETECTOR
    wanted = _animal_categories(file, {key: key for key in used} | legend, categories)

    kinds = Counter(e.species for _, found, _ in entries for e in found if e.category in wanted)
    others = _other_species(file, kinds, species)

    def detected(found: list[_Found], failure: str) -> Detected:
        sure = [each for each in sorted(found, reverse=True) if each.confidence >= min_confidence]
        boxes = [e.box for e in sure if e.category in wanted and e.species not in others]
        return Detected(boxes, failure, len(sure) > len(boxes))

    photos = {legible(path): detected(found, failure) for path, found, failure in entries}
    return Detections(file, min_confidence, photos, any(kinds))


def _other_species(file: Path, kinds: Counter[str], species: str | None) -> set[str]:
    """A label that is only a genus or a family of the species rules nothing out."""

    def names(kind: str) -> list[str]:
        ranks = kind.split(";")
        return [ranks[-1], " ".join(ranks[-3:-1])] if len(ranks) > 2 else [kind]

    labelled = [kind for kind, _ in kinds.most_common() if kind]
    common = list(dict.fromkeys(names(kind)[0] for kind in labelled))
    if not species:
        if len(common) > 1:
            frame.note(
                f"{file.name} names several species ({', '.join(common[:6])}), and all are taken;"
                " choose one with data.species=NAME."
            )
        return set()
    own = [kind for kind in labelled if name_key(species) in map(name_key, names(kind))]
    if labelled and not own:
        hint = frame.suggest(species, common)
        raise frame.FrameError(f"data.species: {file.name} has no '{species}'; {hint}")

    def includes_it(kind: str) -> bool:
        ranks = ";".join(kind.split(";")[1:-1]).rstrip(";")
        return ";" in kind and any(ranks in each for each in own)

    return {kind for kind in labelled if kind not in own and not includes_it(kind)}


def _entries(content: dict[str, Any]) -> Iterator[tuple[str, list[_Found], str]]:
    """Each photo's path, what was found in it, and any failure."""
    if "annotations" in content and "images" not in content:  # PytorchWildlife's own form.
        for image in content["annotations"]:
            columns = zip(image["confidence"], image["bbox"], image["category"], strict=True)
            found = [_Found(float(p), _of_corners(box), str(kind)) for p, box, kind in columns]
            yield str(image["img_id"]), found, ""
    elif (
        "predictions" in content
    ):  # SpeciesNet, whose classifier may fail where its detector works.
        for image in content["predictions"]:
            failed = "DETECTOR" in (image.get("failures") or ())
            sure = float(image.get("prediction_score") or 0) >= SURE_OF_SPECIES
            kind = _species(image.get("prediction") if sure else "")
            found = [
                _found(each, {})._replace(species=kind) for each in image.get("detections") or ()
            ]
            yield str(image["filepath"]), found, "no reason is given" if failed else ""
    else:
        legend = content.get("classification_categories") or {}
        for image in content["images"]:
            found = [_found(each, legend) for each in image.get("detections") or ()]
            yield str(image["file"]), found, str(image.get("failure") or "")


def _species(label: object) -> str:
    text = str(label or "").lower()
    return "" if text.rpartition(";")[2] in _NO_SPECIES else text


def _found(entry: dict[str, Any], legend: dict[str, str]) -> _Found:
    category = str(entry.get("label") or entry["category"]).lower()
    if "conf" not in entry:
        return _Found(float(entry["confidence"]), _of_corners(entry["bbox"]), category)
    x, y, width, height = map(float, entry["bbox"])
    classes = entry.get("classifications") or ()
    sure = [legend.get(str(key), key) for key, chance in classes if chance >= SURE_OF_SPECIES]
    box = Box(x, y, width, height, relative=True)
    return _Found(float(entry["conf"]), box, category, _species(sure and sure[0]))


def _of_corners(corners: Any) -> Box:
    left, top, right, bottom = map(float, corners)
    return Box(left, top, right - left, bottom - top)


def _animal_categories(file: Path, legend: dict[str, str], chosen: list[str] | None) -> set[str]:
    names = set(legend.values())
    for name in chosen or ():
        if name.lower() not in {*names, *legend}:
            hint = frame.suggest(name, names)
            raise frame.FrameError(f"data.categories: {file.name} has no '{name}'; {hint}")
    wanted = {name.lower() for name in chosen or ()} or names & {"animal", "animals"}
    if not wanted:
        wanted = names - _NOT_ANIMALS
        if len(wanted) > 1:
            raise frame.FrameError(
                f"{file.name} calls none of its categories 'animal'; say which of"
                f" {', '.join(sorted(wanted))} to take, as with data.categories=[{min(wanted)}]"
            )
    return {key for key, name in legend.items() if wanted & {key, name}}


def with_detections(
    table: pd.DataFrame, detections: Detections, every_animal: bool, problems: Problems
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give a box to each row that has none, and apart from them the rows that show no animal.

    With `every_animal`, each animal gets a row.
    """
    by_name = defaultdict(list)
    for path, detected in detections.photos.items():
        parts = _parts(path)
        by_name[parts[-1]].append((parts, detected))

    boxes: list[list[Box | None]] = []
    faults, unlisted, blank, other = [], [], [], []
    for path, photo, given, identity in zip(
        table["path"], table[FILE], table[BOX], table["identity"], strict=True
    ):
        whole = _parts(str(photo.absolute()))
        found = None if given else _nearest(whole, path, by_name.get(whole[-1], []))
        unlisted.append(not given and not found)
        blank.append(found is not None and not found.animals and not found.failure)
        other.append(found is not None and found.other)
        animals = found.animals if found else []
        boxes.append([*animals] or [given])
        if found and found.failure:
            faults.append(f"the detector failed on '{path}': {found.failure}")
        elif len(animals) > 1 and identity and not every_animal:
            faults.append(f"'{path}' shows {len(animals)} animals, and any may be '{identity}'")
        else:
            faults.append("")
    reason = f"'{{path}}' is not in {literal(detections.file.name)}, so it is used whole"
    problems.flag(table, unlisted, reason)
    passed_over = table.assign(**{OTHER: other})[blank]
    table = problems.skip_faults(table.assign(_boxes=boxes, _blank=blank), faults)
    reason = f"no animal in '{{path}}' reaches data.min_confidence={detections.min_confidence}"
    table = problems.skip(table, table["_blank"], reason, filtered=True)
    table = table.assign(_animals=table["_boxes"].map(len)).explode("_boxes", ignore_index=True)
    table[BOX] = table.pop("_boxes")
    table["identity"] = table["identity"].mask(table["_animals"] > 1, "")
    return table, passed_over


def absent_photos(detections: Detections, files: list[Path], root: Path) -> list[frame.Problem]:
    present = {_parts(file.name)[-1] for file in files}
    source, folder = legible(detections.file.name), legible(root.name)
    return [
        frame.Problem(source, None, f"photo '{path}' not found under {folder}/")
        for path in detections.photos
        if _parts(path)[-1] not in present
    ]


def _parts(path: str) -> list[str]:
    return unicodedata.normalize("NFC", legible(path)).replace("\\", "/").split("/")


def _nearest(
    photo: list[str], path: str, namesakes: list[tuple[list[str], Detected]]
) -> Detected | None:
    """The entry whose path ends most like the photo's: it may have been written elsewhere."""
    scored = []
    for parts, detected in namesakes:
        shared = len(list(takewhile(bool, map(str.__eq__, photo[::-1], parts[::-1]))))
        # Cameras repeat the names of files and folders, so one path must end in all of the other.
        if shared >= min(len(PureWindowsPath(path).parts), len(parts)):
            scored.append((shared, detected))
    best = [detected for shared, detected in scored if shared == max(each for each, _ in scored)]
    return best[0] if len(best) == 1 else None
