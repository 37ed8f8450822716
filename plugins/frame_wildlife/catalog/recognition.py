"""Which stored photo is this? A photo is known by its pixels, and an animal in it by its place."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import NamedTuple

import numpy as np

import frame
from frame_wildlife.catalog.details import describe, note_photos
from frame_wildlife.catalog.naming import Names
from frame_wildlife.catalog.originals import OlderPhotos, Original, read_originals
from frame_wildlife.catalog.records import WHOLE, Framed, Framing
from frame_wildlife.catalog.store import Store
from frame_wildlife.nn.locator import Animal
from frame_wildlife.photos.boxes import Box
from frame_wildlife.photos.photos import Photos
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.tables.folders import legible

SAME_PLACE = 0.5
"""Two boxes whose intersection is this share of their union hold one animal, if no name objects."""
SAME_BOX = 0.85
"""From this share on they do whatever their names, unless one table lists both."""


class Listed(NamedTuple):
    """A row of a dataset, under the key of the photo that it is or will be."""

    sighting: Sighting
    pixels: str
    framing: Framing
    stored: Framed | None = None
    reframed: bool = False
    """Whether its picture is to replace the stored one."""

    @property
    def pictured(self) -> bool:
        """Whether the row gives the picture that the catalogue is to hold."""
        if self.stored is None or self.reframed:
            return True
        return self.framing.box in (self.stored.framing.box, _box_text(self.stored))


class _Row(NamedTuple):
    original: Original
    framing: Framing
    names: set[str]
    """The row's name, and those that its individual may have by now."""
    key: str


def recognise(
    store: Store, dataset: Photos, older: OlderPhotos, correcting: bool
) -> dict[int, Listed]:
    """The readable rows. Only with `correcting` may a row change the picture of a record."""
    rows = dict(_rows(store, dataset))
    older.recognise(dataset, {row: each.original for row, each in rows.items()})
    # By pixels, and then by place, since copies of a file may list one animal several times.
    animals: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, each in rows.items():
        animals[each.original.pixels][each.framing.box or each.framing.mask].append(row)

    listed: dict[int, Listed] = {}
    notes: dict[str, list[Sighting]] = defaultdict(list)
    with store.transaction(writing=False):
        taken = set(store.identities())
        held = {pixels: store.animals_in(pixels) for pixels in animals}
    for pixels, places in animals.items():
        firsts = [rows[copies[0]] for copies in places.values()]
        paired = _paired(firsts, held[pixels])
        spare = [each for each in held[pixels] if each not in paired.values()]
        for at, (first, copies) in enumerate(zip(firsts, places.values(), strict=True)):
            stored = paired.get(at)
            key = stored.photo if stored else _free_key(first, taken)
            taken.add(key)
            differs = stored is not None and _differs(first, stored, dataset)
            reframed = stored is not None and differs and (correcting or not stored.decided)
            for row in copies:
                one = Listed(describe(dataset, row, key), pixels, first.framing, stored, reframed)
                listed[row] = _with_true_box(one, differs)
            file = legible(str(dataset.file(copies[0]).absolute()))
            replaced = not held[pixels] and bool(store.photos_at(file))
            if doubt := _doubt(first, stored, spare, differs, replaced):
                notes[doubt].append(listed[copies[0]].sighting)
    for heading, photos in notes.items():
        note_photos(photos, heading)
    return dict(sorted(listed.items()))


def _rows(store: Store, dataset: Photos) -> Iterator[tuple[int, _Row]]:
    names, cells = Names(store), dataset.table.to_dict("records")
    for row, original in read_originals(store, dataset).items():
        try:
            mask = dataset.mask(row) if cells[row].get("mask") else None
        except frame.Unreadable as error:
            frame.note(f"Skipped {error}")
            continue
        box, extent = dataset.box(row), WHOLE
        if box:
            extent = _extent(box, original)
        elif mask is not None and mask.any():
            extent = tuple(map(float, Animal.of_mask(mask).box))
        outline = "" if mask is None else sha256(np.packbits(mask).tobytes()).hexdigest()[:20]
        framing = Framing(box.as_text() if box else "", outline, extent, original.orientation)
        name = names.spelling(cells[row]["identity"] or "")
        meant = {name, *names.meanings(name)} if name else set()
        yield row, _Row(original, framing, meant, str(cells[row].get("photo", "")))


def _paired(rows: Sequence[_Row], stored: Sequence[Framed]) -> dict[int, Framed]:
    """One to one, by the strongest evidence first, and then by the greatest overlap."""
    pairs = sorted(
        (evidence.index(True), row.key != each.photo, -_overlap(row, each), at, other)
        for at, row in enumerate(rows)
        for other, each in enumerate(stored)
        if any(evidence := _evidence(row, each))
    )
    paired: dict[int, Framed] = {}
    for *_, at, other in pairs:
        if at not in paired and stored[other] not in paired.values():
            paired[at] = stored[other]
    return paired


def _evidence(row: _Row, stored: Framed) -> list[bool]:
    """The reasons to take a row for this animal of its photo, the strongest first."""
    given, held, overlap = row.framing, stored.framing, _overlap(row, stored)
    unboxed = not given.box and not held.box and not stored.beside
    same_place = given.box == _box_text(stored) if given.box else unboxed
    once_so_named = bool(row.names & stored.former_names)
    # Where a named photo was taken in whole, nothing says which of its animals has the name.
    within = given.extent == WHOLE or (
        _extent_of(stored, row.original) == WHOLE and (once_so_named or not stored.identity)
    )
    return [
        same_place and bool(given.box or given.mask == held.mask),
        row.key == stored.photo,
        stored.identity in row.names,  # No animal is in one photo twice.
        unboxed and not (given.mask and held.mask),
        once_so_named and not stored.identity and overlap > 0,
        (once_so_named or not (row.names and stored.identity))
        and (overlap >= SAME_PLACE or within),
        bool(given.box and _box_text(stored)) and overlap >= SAME_BOX,
    ]


def _differs(row: _Row, stored: Framed, dataset: Photos) -> bool:
    """An empty cell takes a box or a mask away, and a list with no such column says nothing."""
    given, held = row.framing, stored.framing
    if not given.box and not given.mask and (held.box or stored.beside):
        meant = row.key == stored.photo or stored.identity in row.names
        return meant and "bbox" in dataset.table
    return (
        given.box not in (held.box, _box_text(stored))
        or given.orientation != held.orientation
        or (given.mask != held.mask and "mask" in dataset.table)
    )


def _with_true_box(listed: Listed, differs: bool) -> Listed:
    """The details of a photo tell of the box and the mask that its picture has."""
    details = listed.sighting.details
    if listed.reframed:
        details = details | {column: details.get(column, "") for column in ("bbox", "mask")}
    elif not differs and not listed.pictured:
        details = {column: cell for column, cell in details.items() if column != "bbox"}
    return listed._replace(sighting=listed.sighting._replace(details=details))


def _doubt(
    row: _Row, stored: Framed | None, spare: Sequence[Framed], differs: bool, replaced: bool
) -> str | None:
    if stored is None and replaced:
        return "{} files have other pixels than when they were last seen, and count as new photos:"
    if stored is None and any(each.identity and _overlap(row, each) for each in spare):
        return (
            "{} photos overlap a named animal of the same picture, and count as a second one; to"
            " correct its box instead, give its name:"
        )
    if stored and any(each.identity == stored.identity for each in spare if each.identity):
        return "{} pictures are held twice under one name; set one aside, with the name `unknown`:"
    if stored and stored.framing.box and not (row.framing.box or differs):
        return "{} photos keep the boxes that they have; give a box for any other animal in them:"
    return None


def _free_key(row: _Row, taken: set[str]) -> str:
    """A key stays with its photo, so that of a box which was corrected is not free."""
    key = row.original.key(Box.parse(row.framing.box))
    while key in taken:
        key = f"photo-{sha256(key.encode()).hexdigest()[:20]}"
    return key


def _box_text(stored: Framed) -> str:
    """The user's box, or else the one that a locator found and the catalogue wrote into tables."""
    return stored.framing.box or (stored.shown_box.as_text() if stored.shown_box else "")


def _extent(box: Box, original: Original) -> tuple[float, ...]:
    sides = (1, 1) if box.relative else (original.width, original.height)
    return tuple((np.array(box[:4]) / (sides * 2)).tolist())


def _extent_of(stored: Framed, original: Original) -> tuple[float, ...]:
    box = Box.parse(_box_text(stored))
    return _extent(box, original) if box else stored.framing.extent


def _overlap(row: _Row, stored: Framed) -> float:
    """Intersection over union."""
    boxes = np.array([row.framing.extent, _extent_of(stored, row.original)])
    starts, sides = boxes[:, :2], boxes[:, 2:]
    shared = ((starts + sides).min(0) - starts.max(0)).clip(0).prod()
    return float(shared / (sides.prod(1).sum() - shared))
