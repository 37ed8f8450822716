"""Where each picture came from: the pixels of a file, and a box and a mask in them."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from frame_wildlife.catalog.records import Framed, Framing
from frame_wildlife.catalog.store.photos import MASK, PhotoTables
from frame_wildlife.photos.boxes import Box

FRAMED = """
    photo, identity, framing, details,
    (SELECT json_group_array(was) FROM changes WHERE changes.photo = photos.photo)"""


class Origins(PhotoTables):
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
            f"UPDATE candidates SET pairs = '[]' WHERE photo {these} OR other {these}",
            "DELETE FROM features WHERE photo = '' AND kind LIKE 'trials %'",
        ):
            self._db.execute(statement, {"photos": json.dumps(photos)})


def _framed(photo: str, name: str | None, framing: str | None, details: str, were: str) -> Framed:
    held, former, shown = Framing(*json.loads(framing or "[]")), json.loads(were), None
    with suppress(ValueError):
        shown = Box.parse(json.loads(details).get("bbox", ""))
    held = held._replace(extent=tuple(held.extent))
    return Framed(photo, name, held, shown, set(filter(None, former)), bool(name or former))
