"""The photos of a catalogue, the model that embedded them, and what searches made of them."""

import json
from collections.abc import Iterable, Mapping, Sequence
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

import frame
from frame_wildlife.catalog.records import Census, DamagedPicture, ModelStamp
from frame_wildlife.catalog.store.database import Database
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.search.encounters import Encounter, EncounterRule, find_encounters
from frame_wildlife.tables.folders import legible

BYTES_PER_PART = 2**26  # SQLite refuses a single value over 1 GB.
MASK = "mask"


class PhotoTables(Database):
    # The model

    def model(self) -> ModelStamp | None:
        row = self._db.execute("SELECT fingerprint, description FROM model").fetchone()
        return row and ModelStamp(*row)

    def model_files(self) -> dict[str, bytes]:
        parts: dict[str, list[bytes]] = {}
        for name, part in self._db.execute(
            "SELECT name, content FROM model_files ORDER BY name, start"
        ):
            parts.setdefault(name, []).append(part)
        return {name: b"".join(each) for name, each in parts.items()}

    def require_model(self, stamp: ModelStamp) -> None:
        own = self.model()
        if own is None or own.fingerprint != stamp.fingerprint:
            raise frame.FrameError(
                f"{self.file} holds embeddings from {own.description if own else 'no model'},"
                f" which cannot be compared with those from {stamp.description}; leave out"
                " --model, or change models with `frame reembed`"
            )

    def set_model(
        self, stamp: ModelStamp, files: Mapping[str, bytes], vectors: Mapping[str, np.ndarray]
    ) -> None:
        """Replace the model and every embedding together."""
        with self.transaction():
            if missing := len(self.identities().keys() - vectors.keys()):
                raise frame.FrameError(
                    f"{missing:,} photos in {self.file} have no new embedding, so its model is"
                    " unchanged; if they were added meanwhile, run the command again"
                )
            for table in ("model", "model_files", "embeddings"):
                self._db.execute(f"DELETE FROM {table}")
            self._db.execute("INSERT INTO model VALUES (?, ?)", stamp)
            self._db.executemany(
                "INSERT INTO model_files VALUES (?, ?, ?)",
                (
                    (name, start, content[start : start + BYTES_PER_PART])
                    for name, content in files.items()
                    for start in range(0, len(content), BYTES_PER_PART)
                ),
            )
            for photo, vector in vectors.items():
                self._add_embedding(photo, vector)

    # Photos

    def add(self, stamp: ModelStamp, photos: Iterable[tuple[Sighting, bytes, np.ndarray]]) -> None:
        """Keep photos, each with its JPEG and embedding, as yet without names.

        One that is there already keeps its record, and has its picture mended.
        """
        with self.transaction():
            self.require_model(stamp)
            for each, jpeg, vector in photos:
                self._db.execute(
                    "INSERT OR IGNORE INTO photos (photo, path, details, exif) VALUES (?, ?, ?, ?)",
                    (each.photo, each.path, *encoded(each)),
                )
                self._db.execute(
                    "INSERT OR REPLACE INTO pictures VALUES (?, ?)", (each.photo, jpeg)
                )
                self._add_embedding(each.photo, vector)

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

    def embeddings(self, photos: Sequence[str]) -> np.ndarray:
        """[len(photos), D], of unit length."""
        query = "SELECT vector FROM embeddings WHERE photo = ?"
        stored = [self.value(query, photo) or b"" for photo in photos]
        if len(set(map(len, stored))) > 1 or not all(stored):
            raise frame.FrameError(f"{self.file} has a damaged embedding; run `frame reembed`")
        width = (self.value("SELECT length(vector) FROM embeddings") or 0) // 4
        return np.frombuffer(bytearray().join(stored), "<f4").reshape(len(photos), width)

    def unembedded(self) -> list[str]:
        """The photos whose picture has changed since it was embedded."""
        return self.column("SELECT photo FROM photos EXCEPT SELECT photo FROM embeddings")

    def keep_embeddings(self, stamp: ModelStamp, vectors: Mapping[str, np.ndarray]) -> None:
        with self.transaction():
            self.require_model(stamp)
            for photo, vector in vectors.items():
                self._add_embedding(photo, vector)

    def _add_embedding(self, photo: str, vector: np.ndarray) -> None:
        self._db.execute(
            "INSERT OR REPLACE INTO embeddings VALUES (?, ?)",
            (photo, vector.astype("<f4").tobytes()),
        )

    # Records

    def identities(self) -> dict[str, str | None]:
        """The name of every photo, or None for one that waits for a decision."""
        return dict(self.rows("SELECT photo, identity FROM photos"))

    def individuals(self) -> set[str]:
        return set(self.column("SELECT DISTINCT identity FROM photos WHERE identity IS NOT NULL"))

    def holds(self, name: str) -> bool:
        return bool(self.value("SELECT 1 FROM photos WHERE identity = ?", name))

    def photos_of(self, name: str) -> list[str]:
        return self.column("SELECT photo FROM photos WHERE identity = ? ORDER BY rowid", name)

    def sightings(self) -> list[Sighting]:
        """The photos that have a name."""
        return self._sightings("identity IS NOT NULL")

    def all_sightings(self) -> list[Sighting]:
        return self._sightings("true")

    def sighting(self, photo: str) -> Sighting:
        if not (found := self._sightings("photo = ?", photo)):
            raise frame.FrameError(f"{self.file} has no photo '{photo}'")
        return found[0]

    def _sightings(self, condition: str, *parameters: object) -> list[Sighting]:
        query = f"SELECT photo, path, identity, details, exif FROM photos WHERE {condition}"
        return [
            Sighting(photo, path, name, json.loads(details), json.loads(exif))
            for photo, path, name, details, exif in self.rows(
                f"{query} ORDER BY rowid", *parameters
            )
        ]

    def census(self) -> Census:
        counts = "count(identity), count(DISTINCT identity), count(*) - count(identity)"
        return Census(*self.rows(f"SELECT {counts} FROM photos")[0])

    def encounter_rule(self) -> EncounterRule:
        return EncounterRule(**self.setting("encounters", {}))

    def encounters(self) -> dict[str, Encounter]:
        """The encounter of every photo, named or not."""
        return find_encounters(self.all_sightings(), self.encounter_rule())

    def reindex(self) -> None:
        """Bring the columns that follow from the details up to date."""
        with self.transaction():
            sightings = self.all_sightings()
            encounters = find_encounters(sightings, self.encounter_rule())
            derived = {
                (_taken(each), each.side, encounters[each.photo].label, each.photo)
                for each in sightings
            }
            self.write(
                "UPDATE photos SET taken = ?, side = ?, encounter = ? WHERE photo = ?",
                derived - set(self.rows("SELECT taken, side, encounter, photo FROM photos")),
            )

    # What searches have worked out, kept to save time

    def features(self, kind: str, photo: str) -> bytes | None:
        query = "SELECT CAST(arrays AS BLOB) FROM features WHERE kind = ? AND photo = ?"
        return self.value(query, kind, photo)

    def holding(self, kind: str) -> set[str]:
        return set(self.column("SELECT photo FROM features WHERE kind = ?", kind))

    def keep_features(self, contents: Mapping[tuple[str, str], bytes]) -> None:
        """By kind and photo."""
        rows = ((*key, content) for key, content in contents.items())
        self.write("INSERT OR REPLACE INTO features VALUES (?, ?, ?)", rows)

    def mask(self, photo: str) -> bytes | None:
        """A PNG that spans the picture, and is white on the animal."""
        return self.features(MASK, photo)

    def keep_mask(self, photo: str, png: bytes) -> None:
        self.keep_features({(MASK, photo): png})

    def unmasked(self) -> list[str]:
        return sorted(self.identities().keys() - self.holding(MASK))


def encoded(sighting: Sighting) -> tuple[str, str]:
    return json.dumps(sighting.details), json.dumps(dict(sighting.exif))


def _taken(sighting: Sighting) -> str | None:
    return str(time) if (time := sighting.time) else sighting.facts.get("date")
