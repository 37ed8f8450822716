"""The pixels of the user's files, and the photos of formats 1 and 2, which did not record them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from hashlib import file_digest
from io import BytesIO
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from PIL import Image

import frame
from frame_wildlife.catalog.records import Framed, Framing
from frame_wildlife.catalog.store import Store
from frame_wildlife.photos.boxes import Box
from frame_wildlife.photos.images import BadPhoto, read_photo, read_pixels
from frame_wildlife.photos.photos import Photos
from frame_wildlife.search.threads import on_every_core
from frame_wildlife.tables.folders import legible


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


def read_originals(store: Store, dataset: Photos) -> dict[int, Original]:
    """By row. Bytes that the catalogue has met before are not decoded again."""
    contents = {}
    for row, path in enumerate(dataset.table["path"]):
        try:
            with dataset.file(row).open("rb") as stream:
                contents[row] = file_digest(stream, "sha256")
        except OSError as error:
            frame.note(f"Skipped {path}: {error.strerror}")
    files = {content.hexdigest(): dataset.file(row) for row, content in contents.items()}
    known = {digest: found for digest in files if (found := store.pixels_of(digest))}

    def decode(digest: str) -> tuple[str, int, int, int] | None:
        with suppress(BadPhoto):  # It is reported, with its row, when it is looked at.
            return read_pixels(files[digest])
        return None

    if fresh := [digest for digest in files if digest not in known]:
        decoded = frame.track(on_every_core(decode, fresh), "Reading", len(fresh))
        read = {digest: found for digest, found in zip(fresh, decoded, strict=True) if found}
        store.keep_pixels(read)
        known |= read
    known |= {digest: (digest, 1, 1, 1) for digest in files.keys() - known.keys()}
    return {row: Original(each, *known[each.hexdigest()]) for row, each in contents.items()}


class OlderPhotos:
    """Those whose pixels are unknown until their originals are shown again.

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
