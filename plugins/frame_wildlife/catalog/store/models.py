"""The recipe and the model of a catalogue, and what they have worked out from its pictures."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

import frame
from frame_wildlife.catalog.store.database import Database

BYTES_PER_PART = 2**26  # SQLite refuses a single value over 1 GB.

DETAIL = "detail"


class ModelStamp(NamedTuple):
    fingerprint: str
    description: str


class Models(Database):
    # The recipe

    def keep_recipe(self, recipe: Mapping[str, Any], files: Mapping[str, bytes]) -> None:
        """With the files of the runs that it reads."""
        if self.setting("recipe") != recipe:
            with self.transaction():
                self.write("INSERT OR IGNORE INTO kept_files VALUES (?, ?)", files.items())
                self.keep_setting("recipe", recipe)

    def kept_file(self, name: str) -> bytes | None:
        return self.value("SELECT content FROM kept_files WHERE name = ?", name)

    def _swap_recipe(self, old: str, new: str) -> None:
        """A recipe that the user has chosen since then stands."""
        if self.setting("recipe") == json.loads(old):
            self.keep_setting("recipe", json.loads(new))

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
            if missing := len({*self.column("SELECT photo FROM animals")} - vectors.keys()):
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
            self.keep_embeddings(stamp, vectors)

    def embeddings(self, photos: Sequence[str]) -> np.ndarray:
        """[len(photos), D], of unit length."""
        query = "SELECT vector FROM embeddings WHERE photo = ?"
        stored = [self.value(query, photo) or b"" for photo in photos]
        if len(set(map(len, stored))) > 1 or not all(stored):
            raise frame.FrameError(f"{self.file} has a damaged embedding; run `frame reembed`")
        width = (self.value("SELECT length(vector) FROM embeddings") or 0) // 4
        return np.frombuffer(bytearray().join(stored), "<f4").reshape(len(photos), width)

    def is_embedded(self, photo: str) -> bool:
        return bool(self.value("SELECT 1 FROM embeddings WHERE photo = ?", photo))

    def unembedded(self, named: bool) -> list[str]:
        """The `named` photos, or all, that have no embedding of their present picture."""
        query = """
            SELECT photo FROM animals WHERE identity IS NOT NULL OR NOT ?
            EXCEPT SELECT photo FROM embeddings"""
        return self.column(query, named)

    def keep_embeddings(self, stamp: ModelStamp, vectors: Mapping[str, np.ndarray]) -> None:
        with self.transaction():
            self.require_model(stamp)
            rows = ((photo, each.astype("<f4").tobytes()) for photo, each in vectors.items())
            self.write("INSERT OR REPLACE INTO embeddings VALUES (?, ?)", rows)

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

    def keep_detail(self, details: Mapping[str, float]) -> None:
        """How plain each photo's marks are, as text, so that a query can read it."""
        if details:
            self.keep_features({(DETAIL, key): b"%.3f" % each for key, each in details.items()})
