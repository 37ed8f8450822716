"""The pictures that a catalogue keeps, and where in which original each of them lies."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from enum import StrEnum
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

import frame
from frame_wildlife.catalog.store.models import Models, ModelStamp
from frame_wildlife.photos.boxes import Box
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.tables.folders import legible

MASK = "mask"
WHOLE: tuple[float, ...] = (0.0, 0.0, 1.0, 1.0)
FRAMED = """
    photo, identity, framing, details, pile, judge,
    (SELECT json_group_array(was) FROM changes c
     WHERE c.photo = photos.photo AND (decides OR c.view IS NOT NULL))"""


class Pile(StrEnum):
    """Only the animals are searched, reviewed and counted."""

    ANIMALS = ""
    EMPTY = "empty"
    OTHER = "other"
    """A person, a vehicle or another species, by a detector or a table."""
    REMOVED = "removed"
    UNDRAWN = "undrawn"
    """A box whose drawing was undone, which a redo may bring back."""


class DamagedPicture(frame.FrameError):
    """The catalogue's copy of a photo cannot be decoded."""


class Framing(NamedTuple):
    """How a picture was cut from its original, by what the user gave."""

    box: str = ""
    mask: str = ""
    """A digest of it."""
    extent: tuple[float, ...] = WHOLE
    """Of the box, or else of the mask: x, y, width and height, as shares of the photo's sides."""
    orientation: int = 1
    shown: tuple[float, ...] = WHOLE
    """The part that the picture shows, as `extent` has it. A locator may have chosen that."""


class Framed(NamedTuple):
    """One stored animal of a photo."""

    photo: str
    identity: str | None
    framing: Framing
    shown_box: Box | None
    """That of its details, which a locator may have found."""
    former_names: set[str]
    decided: bool
    """Whether someone has named it, set it aside or drawn its box."""
    pile: Pile
    judge: str | None
    """The signature of the locator that found it empty."""

    @property
    def beside(self) -> bool:
        """Whether it was located beside a photo's subject, whose key it has before its number."""
        return self.photo.count("-") > 1


class Pictures(Models):
    def add(
        self, stamp: ModelStamp, photos: Iterable[tuple[Sighting, bytes, np.ndarray | None]]
    ) -> None:
        """Keep photos, each with its JPEG and any embedding, as yet without names.

        One that is there already keeps its record, and has its picture mended.
        """
        with self.transaction():
            for each, jpeg, vector in photos:
                self.add_to(Pile.ANIMALS, each, jpeg)
                self.keep_embeddings(stamp, {} if vector is None else {each.photo: vector})

    def add_to(self, pile: Pile, each: Sighting, jpeg: bytes, judge: str | None = None) -> None:
        """A frame with no animal is kept for its time, and its small picture for a second look."""
        statement = """
            INSERT INTO photos (photo, path, details, exif, pile, judge) VALUES (?, ?, ?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET pile = excluded.pile, judge = excluded.judge"""
        with self.transaction():
            self._db.execute(statement, (each.photo, each.path, *encoded(each), pile.value, judge))
            self._db.execute("INSERT OR REPLACE INTO pictures VALUES (?, ?)", (each.photo, jpeg))

    def keep_cards(self, cards: Iterable[tuple[str, str]]) -> None:
        """Each is a card's key and a photo, which stays with the first card that it came on."""
        self.write("UPDATE photos SET card = ? WHERE photo = ? AND card IS NULL", cards)

    def wanted(self, photos: Iterable[str]) -> set[str]:
        """Those that are absent, or whose picture is damaged."""
        wanted = set()
        for photo in photos:
            try:
                self.image(photo, draft=True)
            except DamagedPicture:
                wanted.add(photo)
        return wanted

    def remember_paths(self, seen: Iterable[tuple[str, str, Path]]) -> None:
        """Each photo's path as its table gave it, and its file."""
        self.write(
            "INSERT OR IGNORE INTO paths VALUES (?, ?)",
            ((legible(each), photo) for photo, path, file in seen for each in (path, str(file))),
        )

    def photos_at(self, path: str) -> list[str]:
        return self.column("SELECT photo FROM paths WHERE path = ?", path)

    def paths_of(self, photo: str) -> list[str]:
        """Every path that it has had. A key that the catalogue lacks has none."""
        query = """
            SELECT path FROM paths WHERE photo = ? UNION SELECT path FROM photos WHERE photo = ?"""
        return self.column(query, photo, photo)

    def picture(self, photo: str) -> bytes:
        return self.value("SELECT CAST(jpeg AS BLOB) FROM pictures WHERE photo = ?", photo) or b""

    def image(self, photo: str, *, draft: bool = False) -> Image.Image:
        """The picture, decoded. A `draft` is small, and quick."""
        try:
            image = Image.open(BytesIO(self.picture(photo)), formats=["JPEG"])
            if draft:
                image.draft("RGB", (1, 1))
            return image.convert("RGB")
        except (OSError, ValueError, Image.DecompressionBombError) as error:
            path = self.value("SELECT path FROM photos WHERE photo = ?", photo) or photo
            raise DamagedPicture(
                f"the copy of '{path}' in {self.file} is damaged; mend it by giving the original"
                " to `frame enroll` or `frame identify` again"
            ) from error

    def on_animal(self, photo: str) -> np.ndarray:
        """Its mask as booleans: all of the picture, where it has none that can be read."""
        with suppress(OSError):
            return np.asarray(Image.open(BytesIO(self.mask(photo) or b""), formats=["PNG"]), bool)
        return np.ones((1, 1), bool)

    def mask(self, photo: str) -> bytes | None:
        """A PNG that spans the picture, and is white on the animal."""
        return self.features(MASK, photo)

    def keep_mask(self, photo: str, png: bytes) -> None:
        self.keep_features({(MASK, photo): png})

    # Where each picture came from: the pixels of a file, and a box and a mask in them

    def pixels_of(self, file_digest: str) -> tuple[str, int, int, int] | None:
        query = "SELECT pixels, width, height, orientation FROM files WHERE digest = ?"
        return self._db.execute(query, [file_digest]).fetchone()

    def keep_pixels(self, files: Mapping[str, tuple[str, int, int, int]]) -> None:
        rows = ((digest, *found) for digest, found in files.items())
        self.write("INSERT OR IGNORE INTO files VALUES (?, ?, ?, ?, ?)", rows)

    def sizes_of(self, pixels: Sequence[str]) -> list[tuple[int, int]]:
        query = """
            SELECT width, height FROM files WHERE pixels IN (SELECT value FROM json_each(?))
            GROUP BY pixels"""
        return self.rows(query, json.dumps(pixels))

    def keep_origin(self, photo: str, pixels: str, framing: Framing) -> None:
        statement = "UPDATE photos SET pixels = ?, framing = ? WHERE photo = ?"
        self.write(statement, [(pixels, json.dumps(framing), photo)])

    def animals_in(self, pixels: str) -> list[Framed]:
        query = f"SELECT {FRAMED} FROM photos WHERE pixels = ? ORDER BY rowid"
        return [_framed(*row) for row in self.rows(query, pixels)]

    def origin(self, photo: str) -> tuple[str | None, str | None, Framed]:
        """The digest of its original's pixels, and its card, as far as they are known."""
        query = f"SELECT pixels, card, {FRAMED} FROM photos WHERE photo = ?"
        if not (found := self.rows(query, photo)):
            raise frame.FrameError(f"{self.file} has no photo '{photo}'")
        pixels, card, *row = found[0]
        return pixels, card, _framed(*row)

    def without_pixels(self) -> Iterator[tuple[Framed, list[str], int]]:
        """Each with the paths that it has had, and the length of its picture."""
        query = f"""
            SELECT {FRAMED}, (SELECT json_group_array(path) FROM paths WHERE photo = photos.photo),
                (SELECT length(jpeg) FROM pictures WHERE photo = photos.photo)
            FROM photos WHERE pixels IS NULL"""
        for *row, paths, size in self.rows(query):
            yield _framed(*row), json.loads(paths), size

    def add_view(self, photo: str, framing: Framing, jpeg: bytes, mask: bytes | None) -> int | None:
        """Keep another picture of a photo, for a `Sighting` to bring into use."""
        row = (photo, json.dumps(framing), jpeg, mask)
        with self.transaction():
            return self._db.execute("INSERT INTO views VALUES (NULL, ?, ?, ?, ?)", row).lastrowid

    def _swap_views(self, views: Iterable[int | None]) -> None:
        """Each changes places with its photo's picture, so a second swap takes the first back."""
        photos = []
        for view in filter(None, views):
            query = "SELECT photo, framing, jpeg, mask FROM views WHERE view = ?"
            photo, framing, jpeg, mask = self.rows(query, view)[0]
            self._db.execute(
                "UPDATE views SET jpeg = ?, mask = ?, framing ="
                " (SELECT framing FROM photos WHERE photo = views.photo) WHERE view = ?",
                (self.picture(photo), self.mask(photo), view),
            )
            self._db.execute("UPDATE photos SET framing = ? WHERE photo = ?", (framing, photo))
            self._db.execute("UPDATE pictures SET jpeg = ? WHERE photo = ?", (jpeg, photo))
            self._db.execute("DELETE FROM features WHERE kind = ? AND photo = ?", (MASK, photo))
            if mask:
                self.keep_mask(photo, mask)
            photos.append(photo)
        if photos:
            self._forget_pictures(photos)

    def _forget_pictures(self, photos: list[str]) -> None:
        """Drop all that was worked out from them. The next search works it out again."""
        these = "IN (SELECT value FROM json_each(:photos))"
        for statement in (
            f"DELETE FROM features WHERE photo {these} AND kind != '{MASK}'",
            f"DELETE FROM embeddings WHERE photo {these}",
            f"DELETE FROM proposals WHERE photo {these}",
            f"UPDATE candidates SET pairs = '[]' WHERE other {these}",
            "DELETE FROM features WHERE photo = '' AND kind LIKE 'trials %'",
        ):
            self._db.execute(statement, {"photos": json.dumps(photos)})


def encoded(sighting: Sighting) -> tuple[str, str]:
    return json.dumps(sighting.details), json.dumps(dict(sighting.exif))


def _framed(
    photo: str, name: str | None, framing: str, details: str, pile: str, judge: str, were: str
) -> Framed:
    held, former, shown = Framing(*json.loads(framing or "[]")), json.loads(were), None
    with suppress(ValueError):
        shown = Box.parse(json.loads(details).get("bbox", ""))
    held = held._replace(extent=tuple(held.extent), shown=tuple(held.shown))
    names, decided = set(filter(None, former)), bool(name or former)
    return Framed(photo, name, held, shown, names, decided, Pile(pile), judge)
