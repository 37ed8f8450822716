"""The photos that a search reads, wherever they lie, and what has been worked out from them."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import cv2
import numpy as np
import safetensors.numpy
from PIL import Image

import frame
from frame import on_every_core
from frame_wildlife.search.body import Body, body_of, halved
from frame_wildlife.search.bursts import glance_at
from frame_wildlife.search.contracts import Describer, Marks
from frame_wildlife.search.shelves import Picture, Shelf

Arrays = dict[str, np.ndarray]

OUTLINE = "outline 1"
SHARED = ""
"""In place of a photo's key, for what belongs to them all."""
PATTERN_LEVELS = 64
IN_MEMORY = 1000
AT_ONCE = 64


class Outline(NamedTuple):
    """Where a body lies in its picture, without its pixels."""

    sides: np.ndarray
    """The body's width and height, in its pixels."""
    corners: np.ndarray
    mask: np.ndarray
    """From 0 to 255, at a quarter of the body's size."""
    centre: np.ndarray
    detail: np.ndarray
    glance: np.ndarray
    """The whole picture, tiny and grey."""

    @classmethod
    def of(cls, body: Body) -> "Outline":
        mask, moments = body.mask.astype(np.uint8) * 255, cv2.moments(body.mask.astype(np.uint8))
        centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
        sides = np.array(mask.shape[::-1])
        detail, glance = np.array([body.detail()]), glance_at(body.photo)
        return cls(sides, body.corners, halved(halved(mask)), centre, detail, glance)

    def in_picture(self, places: np.ndarray) -> np.ndarray:
        """From the body's pixels [N, 2] to fractions of the picture's sides."""
        start, end = self.corners.reshape(2, 2)
        return start + (places + 0.5) / self.sides * (end - start)

    def in_body(self, fractions: np.ndarray) -> np.ndarray:
        start, end = self.corners.reshape(2, 2)
        return (fractions - start) / (end - start) * self.sides - 0.5


class Album:
    """The photos on a shelf, each described when that is first needed and never again."""

    def __init__(self, shelf: Shelf, describers: Mapping[str, Describer]) -> None:
        self.shelf, self.describers = shelf, describers
        self.subject = lru_cache(IN_MEMORY)(lambda key: Subject(self, key))

    def kept(self, kind: str, key: str, make: Callable[[], Arrays]) -> Arrays:
        """What is absent or damaged is made afresh."""
        stored = self.shelf.load(kind, key)
        if not stored or zlib.crc32(stored[4:]).to_bytes(4) != stored[:4]:
            self.shelf.save({(kind, key): (stored := _encoded(make()))})
        return decoded(stored)

    def describe(self, keys: Sequence[str], describers: Iterable[str]) -> None:
        """Ahead of need, on every core. Each batch is kept, so a stopped job goes on from there."""
        makers = dict(map(self.maker, [None, *describers]))
        held = {kind: self.shelf.holding(kind) for kind in makers}
        lacking = [key for key in keys if any(key not in each for each in held.values())]

        def described(item: tuple[str, Picture]) -> dict[tuple[str, str], bytes]:
            key, body = item[0], body_of(*item[1])
            return {(k, key): _encoded(makers[k](body)) for k in makers if key not in held[k]}

        for some in _in_batches(lacking, "Describing"):
            done = on_every_core(described, [(key, self.shelf.picture(key)) for key in some])
            self.shelf.save({name: content for each in done for name, content in each.items()})

    def maker(self, describer: str | None) -> tuple[str, Callable[[Body], Arrays]]:
        """The kind under which a describer's marks are kept, or the outline, and how it is made."""
        if describer is None:
            return OUTLINE, lambda body: Outline.of(body)._asdict()
        if describer not in self.describers:
            advice = frame.suggest(describer, self.describers)
            raise frame.FrameError(f"the recipe has no describer '{describer}'; {advice}")

        def make(body: Body) -> Arrays:
            points, descriptors, pattern = self.describers[describer].describe(body)
            arrays = {"points": points.astype(np.float32), "descriptors": descriptors}
            if pattern is not None:
                arrays["pattern"] = (pattern * PATTERN_LEVELS).round().clip(-127, 127).astype("i1")
            return arrays

        return f"marks of {self.describers[describer].signature}", make


class Subject:
    """One animal in one photo, as a clue sees it."""

    def __init__(self, album: Album, key: str) -> None:
        self.album, self.key = album, key
        self._marks: dict[str, Marks] = {}

    def picture(self) -> Image.Image:
        return self.album.shelf.picture(self.key)[0]

    @cached_property
    def embedding(self) -> np.ndarray:
        """The model's vector [D], of unit length."""
        return self.album.shelf.embeddings([self.key])[0]

    @cached_property
    def outline(self) -> Outline:
        return Outline(**self._of_body(None))

    def marks(self, describer: str) -> Marks:
        if describer not in self._marks:
            arrays = self._of_body(describer)
            if "pattern" in arrays:
                arrays["pattern"] = arrays["pattern"].astype(np.float32) / PATTERN_LEVELS
            self._marks[describer] = Marks(**arrays)
        return self._marks[describer]

    def kept(self, kind: str, make: Callable[[], Arrays]) -> Arrays:
        """A clue's own arrays for this photo, which are made once and kept under `kind`."""
        return self.album.kept(kind, self.key, make)

    def _of_body(self, describer: str | None) -> Arrays:
        kind, make = self.album.maker(describer)
        return self.kept(kind, lambda: make(body_of(*self.album.shelf.picture(self.key))))


class Gallery:
    """The photos among which a search looks, numbered from 0."""

    def __init__(self, album: Album, keys: Sequence[str]) -> None:
        self.album, self.keys = album, keys

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, number: int) -> Subject:
        return self.album.subject(self.keys[number])

    @cached_property
    def embeddings(self) -> np.ndarray:
        """[N, D], of unit length."""
        return self.album.shelf.embeddings(self.keys)

    def shared(self, kind: str, make: Callable[[], Arrays]) -> Arrays:
        """Arrays that belong to no one photo, which are made once and kept under `kind`."""
        return self.album.kept(kind, SHARED, make)

    def each(self, kind: str, make: Callable[[Subject], Arrays]) -> Iterator[Arrays]:
        """As `Subject.kept`, for every photo in turn."""
        album, held = self.album, self.album.shelf.holding(kind)
        for some in _in_batches(sorted(set(self.keys) - held), "Indexing"):
            album.shelf.save({(kind, key): _encoded(make(album.subject(key))) for key in some})
        for key in self.keys:
            yield album.kept(kind, key, lambda: make(album.subject(key)))  # noqa: B023


def _encoded(arrays: Arrays) -> bytes:
    """With a checksum first. They are plain arrays, so a catalogue from elsewhere runs no code."""
    content = safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in arrays.items()})
    return zlib.crc32(content).to_bytes(4) + content


def decoded(stored: bytes) -> Arrays:
    return safetensors.numpy.load(stored[4:])


def _in_batches(keys: Sequence[str], label: str) -> Iterator[Sequence[str]]:
    if keys:
        with frame.track(label=label, total=len(keys)) as bar:
            for start in range(0, len(keys), AT_ONCE):
                yield (some := keys[start : start + AT_ONCE])
                bar.update(len(some))
