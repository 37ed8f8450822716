"""Which stored photo is this? A photo is known by its pixels, and an animal in it by its place."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from hashlib import file_digest, sha256
from io import BytesIO
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

import frame
from frame import on_every_core
from frame_wildlife.catalog.batches import in_batches
from frame_wildlife.catalog.enrolment import note_photos
from frame_wildlife.catalog.names import Names
from frame_wildlife.catalog.store import WHOLE, Framed, Framing, Pile, Store
from frame_wildlife.nn.locator import Animal
from frame_wildlife.photos.boxes import Box
from frame_wildlife.photos.details import sighting_of
from frame_wildlife.photos.images import BadPhoto, read_photo, read_pixels
from frame_wildlife.photos.photos import Photos
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.tables.folders import legible

READ_AT_ONCE = 256
SAME_PLACE = 0.5
"""Two boxes whose intersection is this share of their union hold one animal, if no name objects."""
SAME_BOX = 0.85
"""From this share on they do whatever their names, unless one table lists both."""


class Original(NamedTuple):
    content: Any
    """The running SHA-256 of the file's bytes."""
    pixels: str
    width: int
    height: int
    orientation: int

    def key(self, box: Box | None) -> str:
        digest = self.content.copy()
        if box is not None:
            digest.update(repr([float(each) for each in box]).encode())
        # The word keeps a spreadsheet from seeing a number.
        return f"photo-{digest.hexdigest()[:20]}"


class Listed(NamedTuple):
    """A row of a dataset, under the key of the photo that it is or will be."""

    sighting: Sighting
    pixels: str
    framing: Framing
    stored: Framed | None = None
    reframed: bool = False
    """Whether its picture is to replace the stored one."""
    size: tuple[int, int] = (1, 1)
    """Of the original."""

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


class OlderPhotos:
    """Those of formats 1 and 2, whose pixels are unknown until their originals are shown again.

    An original that was rewritten meanwhile must give the stored picture to the byte, since
    nothing looser tells it from the next frame of a burst.
    """

    def __init__(self, store: Store) -> None:
        self.store = store
        self.photos: dict[str, Framed] = {}
        self._by_size: dict[int, list[str]] = defaultdict(list)
        self._boxes_by_name: dict[str, set[Box | None]] = defaultdict(set)
        for each, paths, size in store.without_pixels():
            self.photos[each.photo] = each
            self._by_size[size].append(each.photo)
            for path in paths:
                self._boxes_by_name[PureWindowsPath(path).name].add(each.shown_box)

    def recognise(self, dataset: Photos, originals: Mapping[int, Original]) -> None:
        """Record the pixels of those that were made from one of these files, with any box."""
        for row, original in originals.items() if self.photos else ():
            file, box = dataset.file(row), dataset.box(row)
            boxes = {None, box, *self._boxes_by_name.get(legible(file.name), ())}
            known = {Box.parse(each.framing.box) for each in self.store.animals_in(original.pixels)}
            for each in boxes:
                found = {original.key(each)}
                if box not in known:
                    found.update(*map(self.with_picture, _pictures(file, each)))
                framing = Framing(each.as_text() if each else "", orientation=original.orientation)
                for photo in found & self.photos.keys():
                    self.adopt(photo, original.pixels, framing)

    def with_picture(self, jpeg: bytes) -> list[str]:
        alike = (each for each in self._by_size.get(len(jpeg), ()) if each in self.photos)
        return [each for each in alike if self.store.picture(each) == jpeg]

    def adopt(self, photo: str, pixels: str, framing: Framing) -> None:
        """With the animals that were located beside it, whose keys have a number after its own."""
        with self.store.transaction():
            key, number = photo, 1
            while self.photos.pop(key, None):
                self.store.keep_origin(key, pixels, framing)
                number += 1
                key = f"{photo}-{number}"


def _pictures(file: Path, box: Box | None) -> Iterator[bytes]:
    """As those formats made them: without a locator, and with one that cut nothing off."""
    with suppress(BadPhoto):
        large = read_photo(file, box, 1536)
        scale = min(1, 768 / max(large.size))
        width, height = (max(1, round(side * scale)) for side in large.size)
        reduced = large.resize((width, height), Image.Resampling.BICUBIC)
        for picture in (large,) if scale == 1 else (read_photo(file, box, 768), reduced):
            picture.save(encoded := BytesIO(), "JPEG", quality=90)
            yield encoded.getvalue()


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
        taken = {*store.identities(), *store.piles()}
        held = {pixels: store.animals_in(pixels) for pixels in animals}
    for pixels, places in animals.items():
        firsts = [rows[copies[0]] for copies in places.values()]
        paired = _paired(firsts, held[pixels])
        spare = [each for each in held[pixels] if each not in paired.values() and not each.pile]
        for at, (first, copies) in enumerate(zip(firsts, places.values(), strict=True)):
            stored = paired.get(at)
            key = stored.photo if stored else _free_key(first, taken)
            taken.add(key)
            differs = stored is not None and not stored.pile and _differs(first, stored, dataset)
            reframed = stored is not None and differs and (correcting or not stored.decided)
            for row in copies:
                sighting, size = sighting_of(dataset, row, key), first.original[2:4]
                one = Listed(sighting, pixels, first.framing, stored, reframed, size)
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
    files = [(path, dataset.file(row)) for row, path in enumerate(dataset.table["path"])]
    for row, original in originals(store, files).items():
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


def originals(store: Store, listed: Sequence[tuple[str, Path]]) -> dict[int, Original]:
    """By their places among these paths and files. Bytes that the catalogue has met before are
    not decoded again."""
    contents = {}
    for row, (path, file) in enumerate(frame.track(listed, "Finding photos")):
        try:
            with file.open("rb") as stream:
                contents[row] = file_digest(stream, "sha256")
        except OSError as error:
            frame.note(f"Skipped {path}: {error.strerror}")
    files = {content.hexdigest(): listed[row][1] for row, content in contents.items()}
    known = {digest: found for digest in files if (found := store.pixels_of(digest))}

    def decode(digest: str) -> tuple[str, int, int, int] | None:
        with suppress(BadPhoto):  # It is reported, with its row, when it is looked at.
            return read_pixels(files[digest])
        return None

    fresh = [digest for digest in files if digest not in known]
    for some in in_batches(fresh, "Reading", READ_AT_ONCE):
        decoded = zip(some, on_every_core(decode, some), strict=True)
        store.keep_pixels(read := {digest: found for digest, found in decoded if found})
        known |= read
    known |= {digest: (digest, 1, 1, 1) for digest in files.keys() - known.keys()}
    return {row: Original(each, *known[each.hexdigest()]) for row, each in contents.items()}


def _paired(rows: Sequence[_Row], stored: Sequence[Framed]) -> dict[int, Framed]:
    """One to one, by the strongest evidence first, and then by the greatest overlap."""
    pairs = sorted(
        (
            each.pile == Pile.UNDRAWN,
            evidence.index(True),
            row.key != each.photo,
            -_overlap(row, each),
            at,
            other,
        )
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
