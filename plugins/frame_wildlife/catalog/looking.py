"""Finding the animals in a dataset's photos, with the help of each fixed camera's other frames."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

import frame
from frame import on_every_core
from frame_wildlife.catalog.recognition import Listed
from frame_wildlife.nn.locator import Animal, Locator
from frame_wildlife.photos import cutting
from frame_wildlife.photos.cards import natural_order
from frame_wildlife.photos.cutting import UNSEEN, Entry
from frame_wildlife.photos.images import BadPhoto, read_photo
from frame_wildlife.photos.photos import Photos
from frame_wildlife.photos.stills import GLANCE, Still, View

LOOKED_AT = 1536
MOST_IN_A_VIEW = 1000
"""A longer series is cut into parts, which bounds the memory."""
BACKGROUND = 0.75
"""The agreement with other visits from which a part of a given box is no animal."""


class _Fixed(NamedTuple):
    view: View
    places: dict[str, int]
    """Of each original in the view, by its pixels."""
    thumbnails: list[bytes]


def thumbnail(file: Path) -> bytes:
    """No bytes for a file that cannot be decoded."""
    return _glance(file)[1]


class Looking:
    """`listed` has every row, since those that are stored already show the background too."""

    def __init__(self, dataset: Photos, locator: Locator, listed: Mapping[int, Listed]) -> None:
        self.dataset, self.locator, self.listed = dataset, locator, listed
        self.judge = locator.signature
        self._series = _series(listed) if hasattr(locator, "locate_still") else []
        self._of_pixels = {
            listed[row].pixels: number for number, rows in enumerate(self._series) for row in rows
        }
        self._open: dict[int, _Fixed | None] = {}

    def in_order(self, rows: Sequence[int]) -> list[int]:
        """With those of one camera together, so that each camera's frames are compared once."""
        return sorted(rows, key=lambda row: self._of_pixels.get(self.listed[row].pixels, -1))

    def at(self, batch: Mapping[int, Listed]) -> dict[int, list[Entry]]:
        """The animals of each row that can be read."""
        needed = {self._of_pixels.get(each.pixels, -1) for each in batch.values()} - {-1}
        self._open = {n: self._open[n] if n in self._open else self._fixed(n) for n in needed}

        def look(row: int) -> list[Entry] | frame.Unreadable:
            try:
                return self._entries(row, batch[row])
            except frame.Unreadable as error:
                return error

        found = {}
        for row, entries in zip(batch, on_every_core(look, batch), strict=True):
            if isinstance(entries, frame.Unreadable):
                frame.note(f"Skipped {entries}")
            else:
                found[row] = entries
        return found

    def thumbnail(self, row: int) -> bytes:
        fixed, at = self._place(row)
        return fixed.thumbnails[at] if fixed else thumbnail(self.dataset.file(row))

    def _fixed(self, number: int) -> _Fixed | None:
        rows = self._series[number]
        read = zip(rows, on_every_core(_glance, map(self.dataset.file, rows)), strict=True)
        seen = [(self.listed[row], grey, jpeg) for row, (grey, jpeg) in read if jpeg]
        if len(seen) < 2:
            return None
        view = View([grey for _, grey, _ in seen], [each.sighting.time for each, _, _ in seen])
        places = {each.pixels: at for at, (each, _, _) in enumerate(seen)}
        return _Fixed(view, places, [jpeg for _, _, jpeg in seen]) if view.fixed else None

    def _place(self, row: int) -> tuple[_Fixed | None, int]:
        pixels = self.listed[row].pixels
        fixed = self._open.get(self._of_pixels.get(pixels, -1))
        return (fixed, fixed.places[pixels]) if fixed and pixels in fixed.places else (None, 0)

    def _entries(self, row: int, listed: Listed) -> list[Entry]:
        """The user's mask comes first, and the user's box holds one animal."""
        dataset, locator = self.dataset, self.locator
        mask, box, (fixed, at) = dataset.mask(row), dataset.box(row), self._place(row)
        if mask is None and box is None and fixed and listed.stored is None:
            return self._of_still(row, fixed.view, at, bool(listed.sighting.identity))
        photo = dataset.photo(row, LOOKED_AT)
        if mask is not None:
            animals = [Animal.of_mask(mask)] if mask.any() else []
        elif box:
            subject = cutting.subject_of(locator, photo)._replace(confidence=1)
            if fixed and not box.theta:
                subject = _off_the_background(subject, fixed.view, at, listed.framing.extent)
            return [cutting.entry_of(photo, subject, crop=False)]
        elif listed.stored is not None:
            animals = [cutting.subject_of(locator, photo)._replace(confidence=1)]
        else:
            animals = cutting.locate(locator, photo) or [cutting.all_of_it(UNSEEN)]
        return [cutting.entry_of(photo, each, len(animals) > 1 or None) for each in animals]

    def _of_still(self, row: int, view: View, at: int, named: bool) -> list[Entry]:
        top, bottom = view.scene

        def without_banner() -> Image.Image:
            photo = self.dataset.photo(row, LOOKED_AT)
            edges = (round(top * photo.height), round(bottom * photo.height))
            return photo.crop((0, edges[0], photo.width, edges[1]))

        still = Still(view, at, without_banner)
        animals = cutting.locate(self.locator, still)
        if named and not animals:
            animals = [cutting.subject_of(self.locator, still.photo)]
        entries = [cutting.entry_of(still.photo, each, crop=True) for each in animals]
        # Each part is of the scene, and must be of the whole photo.
        scale, start = np.array([1, bottom - top] * 2), np.array([0, top] * 2)
        return [each._replace(part=each.part * scale + start, confidence=1) for each in entries]


def _series(listed: Mapping[int, Listed]) -> list[list[int]]:
    """The rows that one camera may have taken from one place, in order, one for each original."""
    cameras: dict[tuple, dict[str, int]] = defaultdict(dict)
    for row, each in listed.items():
        if max(each.size) >= GLANCE and not each.framing.mask:
            place = (each.sighting.station, each.sighting.exif.get("camera"), each.size)
            cameras[place].setdefault(each.pixels, row)

    def order(row: int) -> tuple:
        return listed[row].sighting.time or datetime.min, natural_order(listed[row].sighting.path)

    series = [sorted(rows.values(), key=order) for rows in cameras.values() if len(rows) > 1]
    parts = (np.array_split(rows, -(-len(rows) // MOST_IN_A_VIEW)) for rows in series)
    return [part.tolist() for each in parts for part in each]


def _glance(file: Path) -> tuple[np.ndarray, bytes]:
    """Grey, and as a JPEG in colour."""
    try:
        small = read_photo(file, None, GLANCE)
    except BadPhoto:  # It is reported when it is looked at.
        return np.empty(0), b""
    small.info.clear()
    small.save(jpeg := BytesIO(), "JPEG", quality=70)
    return np.asarray(small.convert("L")), jpeg.getvalue()


def _off_the_background(animal: Animal, view: View, at: int, box: Sequence[float]) -> Animal:
    """Its mask spans the box, and loses the banner and whatever other visits show too."""
    steps = (np.arange(cutting.MASK_SIDE) + 0.5) / cutting.MASK_SIDE
    (top, bottom), settled = view.scene, view.settled(at)
    across, down = box[0] + steps * box[2], (box[1] + steps * box[3] - top) / (bottom - top)

    def sampled(values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        pairs = zip((rows, columns), values.shape, strict=True)
        return values[np.ix_(*((at * side).astype(int).clip(0, side - 1) for at, side in pairs))]

    mask = sampled(animal.mask, steps, steps) & ((down >= 0) & (down <= 1))[:, None]
    kept = mask & (sampled(settled, down, across) < BACKGROUND)
    # The plain parts of a coat agree with plain ground, and must leave no holes.
    kept = mask & ndimage.binary_fill_holes(ndimage.binary_closing(kept, iterations=8) | kept)
    best = kept if kept.sum() > mask.sum() / 4 else mask
    return animal._replace(mask=best) if best.any() else animal
