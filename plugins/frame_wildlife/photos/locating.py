"""`data.locator`: a box and a mask for each photo, found once and kept in the user's cache."""

import json
from contextlib import suppress
from hashlib import file_digest, sha256
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from PIL import Image

import frame
from frame_wildlife.nn.locator import Animal, Locator
from frame_wildlife.photos.boxes import Box
from frame_wildlife.photos.columns import BOX, CROP, FILE, MASK
from frame_wildlife.photos.images import BadPhoto, read_photo
from frame_wildlife.photos.masks import Mask
from frame_wildlife.tables.problems import Problems

LOOKED_AT = 768
MASK_SIDE = 256


class Located(NamedTuple):
    crop: Box
    mask: Mask | None


def with_locations(
    table: pd.DataFrame, locator: Locator, every_animal: bool, problems: Problems
) -> pd.DataFrame:
    """Set `CROP` and `MASK`. With `every_animal`, those beside the subject get unnamed rows."""
    cache = frame.cache_folder("located") / sha256(locator.signature.encode()).hexdigest()[:16]

    def locate(source: tuple[Path, Box | None, Mask | None]) -> list[Located] | BadPhoto:
        file, box, mask = source
        try:
            return _by_mask(file, box, mask) if mask else _by_locator(file, box, locator, cache)
        except BadPhoto as error:
            return error

    sources = zip(table[FILE], table[BOX], table[MASK], strict=True)
    found = list(frame.track(frame.on_every_core(locate, sources), "locating", len(table)))
    faults = [
        f"photo '{path}' {each.reason}" if isinstance(each, BadPhoto) else ""
        for path, each in zip(table["path"], found, strict=True)
    ]
    table = problems.skip_faults(table.assign(_found=pd.Series(found, table.index, object)), faults)
    table = table.assign(_count=table["_found"].map(len))
    table = problems.skip(table, table["_count"] == 0, "no animal is found in '{path}'")
    reason = "'{path}' shows {_count} animals; the most prominent is taken for '{identity}'"
    problems.flag(table, (table["_count"] > 1) & (table["identity"] != ""), reason)

    table = table.explode("_found")
    beside = table.index.duplicated()
    table = table.reset_index(drop=True)
    table[CROP] = pd.Series([each.crop for each in table["_found"]], dtype=object)
    table[MASK] = pd.Series([each.mask for each in table["_found"]], dtype=object)
    table[BOX] = table[BOX].mask(beside, table[CROP])
    table["identity"] = table["identity"].mask(beside, "")
    return (table if every_animal else table[~beside]).drop(columns=["_found", "_count"])


def _by_mask(file: Path, box: Box | None, mask: Mask) -> list[Located]:
    shown = mask.read(file, box, (LOOKED_AT, LOOKED_AT))
    if not shown.any():
        return []
    return [Located(box or Box(*Animal.of_mask(shown).box, relative=True), mask)]


def _by_locator(file: Path, box: Box | None, locator: Locator, cache: Path) -> list[Located]:
    """The user's box holds one animal and stands as it is, so it gains only a mask."""
    try:
        with file.open("rb") as stream:
            digest = file_digest(stream, "sha256")
    except OSError as error:
        raise BadPhoto(file, f"cannot be read: {error.strerror}") from error
    digest.update(box.as_text().encode() if box else b"")
    index = cache / digest.hexdigest()[:2] / f"{digest.hexdigest()[2:32]}.json"
    found = _recalled(index)
    if found is None:
        animals = locator.locate(read_photo(file, box, LOOKED_AT))
        whole = (0.0, 0.0, 1.0, 1.0)
        found = _kept(index, [each._replace(box=whole) for each in animals[:1]] if box else animals)
    return [Located(box, found[0].mask if found else None)] if box else found


def _located(index: Path, boxes: list[list[float]]) -> list[Located]:
    return [
        Located(Box(x, y, w, h, relative=True), Mask(index.with_suffix(f".{number}.png"), True))
        for number, (x, y, w, h) in enumerate(boxes)
    ]


def _recalled(index: Path) -> list[Located] | None:
    with suppress(OSError, ValueError, TypeError):
        found = _located(index, json.loads(index.read_bytes()))
        if all(each.mask and each.mask.file.is_file() for each in found):
            return found
    return None


def _kept(index: Path, animals: list[Animal]) -> list[Located]:
    boxes = [[round(float(side), 4) for side in animal.box] for animal in animals]
    found = _located(index, boxes)
    for animal, (crop, mask) in zip(animals, found, strict=True):
        assert mask is not None
        image = Image.fromarray(animal.mask.astype(np.uint8) * 255)
        corners = np.array([crop.x, crop.y, crop.x + crop.width, crop.y + crop.height])
        left, top, right, bottom = corners.clip(0, 1) * (image.size * 2)
        cut = image.resize((MASK_SIDE,) * 2, Image.Resampling.BILINEAR, (left, top, right, bottom))
        with frame.atomic(mask.file) as scratch:
            cut.convert("1", dither=Image.Dither.NONE).save(scratch, "PNG")
    frame.write_text(index, json.dumps(boxes))  # Last: it says that the masks are there.
    return found
