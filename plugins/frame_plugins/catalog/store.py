"""The catalogue: one SQLite file with the photos, their names, and the model that embedded them.

Every photo that the catalogue has been shown is kept. Those with a name are the gallery, and the
rest wait for a decision. Only `name` changes a name, so that every change can be undone.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import frame

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"FRMC")
LOCK_WAIT_SECONDS = 600
BYTES_PER_PART = 2**26  # SQLite refuses a single value over 1 GB.

SCHEMA = """
CREATE TABLE model (fingerprint TEXT NOT NULL, description TEXT NOT NULL);
CREATE TABLE model_files (name TEXT, start INTEGER, content BLOB, PRIMARY KEY (name, start));
CREATE TABLE photos (photo TEXT PRIMARY KEY, path TEXT NOT NULL, identity TEXT, details TEXT);
CREATE INDEX photos_by_identity ON photos (identity);
CREATE TABLE paths (path TEXT, photo TEXT REFERENCES photos, PRIMARY KEY (path, photo));
CREATE TABLE pictures (photo TEXT PRIMARY KEY REFERENCES photos, jpeg BLOB NOT NULL);
CREATE TABLE embeddings (photo TEXT PRIMARY KEY REFERENCES photos, vector BLOB NOT NULL);
CREATE TABLE actions (action INTEGER PRIMARY KEY, time TEXT NOT NULL, summary TEXT NOT NULL);
CREATE TABLE changes (
    action INTEGER REFERENCES actions ON DELETE CASCADE, photo TEXT REFERENCES photos, was TEXT,
    PRIMARY KEY (action, photo));
CREATE TABLE features (matcher TEXT, photo TEXT, arrays BLOB, PRIMARY KEY (matcher, photo));
CREATE TABLE pairs (
    matcher TEXT, photo TEXT, other TEXT, points INTEGER, PRIMARY KEY (matcher, photo, other)
) WITHOUT ROWID
"""


class ModelStamp(NamedTuple):
    fingerprint: str
    description: str


class Sighting(NamedTuple):
    photo: str
    """A digest of the file and the box: the same wherever the file lies."""
    path: str
    identity: str | None
    details: dict[str, str]
    """The other columns of the user's table."""


class Catalog:
    """An open catalogue. Each method that writes is one transaction, or joins the caller's."""

    def __init__(self, file: Path, connection: sqlite3.Connection) -> None:
        self.file = file
        self._db = connection

    @contextmanager
    def transaction(self, *, writing: bool = True) -> Iterator[None]:
        if self._db.in_transaction:
            yield
            return
        # A writer takes the lock first, so that what it reads still holds when it commits.
        self._db.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
        with self._db:
            yield

    def prepare(self, create: bool) -> None:
        """Check the format, and with `create` lay out the tables in an empty file."""
        self._db.execute("PRAGMA foreign_keys = ON")
        with self.transaction(writing=create):
            if not self._value("SELECT count(*) FROM sqlite_master"):
                if not create:
                    raise frame.FrameError(f"{self.file} is empty; fill it with `frame enroll`")
                for statement in SCHEMA.split(";"):
                    self._db.execute(statement)
                self._db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                self._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            if self._value("PRAGMA application_id") != APPLICATION_ID:
                raise frame.FrameError(f"{self.file} is a database, but not a frame catalogue")
            if (version := self._value("PRAGMA user_version")) != FORMAT_VERSION:
                raise frame.FrameError(
                    f"{self.file} has catalogue format {version}, and this frame reads format"
                    f" {FORMAT_VERSION}; upgrade frame"
                )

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
        """Keep photos, each with its JPEG and embedding, as yet without names."""
        with self.transaction():
            self.require_model(stamp)
            for sighting, jpeg, vector in photos:
                row = (sighting.photo, sighting.path, json.dumps(sighting.details))
                if self._db.execute(
                    "INSERT OR IGNORE INTO photos VALUES (?, ?, NULL, ?)", row
                ).rowcount:
                    self._db.execute("INSERT INTO pictures VALUES (?, ?)", (sighting.photo, jpeg))
                    self._add_embedding(sighting.photo, vector)

    def annotate(self, seen: Iterable[tuple[Sighting, Path]]) -> None:
        """Remember where these photos were found, and any details that a later table adds."""
        with self.transaction():
            for (photo, path, _, details), file in seen:
                self._db.executemany(
                    "INSERT OR IGNORE INTO paths VALUES (?, ?)", [(path, photo), (str(file), photo)]
                )
                kept = json.loads(self._value("SELECT details FROM photos WHERE photo = ?", photo))
                if kept | details != kept:
                    self._db.execute(
                        "UPDATE photos SET details = ? WHERE photo = ?",
                        (json.dumps(kept | details), photo),
                    )

    def photos_at(self, path: str) -> list[str]:
        return [
            row[0] for row in self._db.execute("SELECT photo FROM paths WHERE path = ?", [path])
        ]

    def picture(self, photo: str) -> bytes:
        return self._value("SELECT jpeg FROM pictures WHERE photo = ?", photo)

    def embeddings(self, photos: Sequence[str]) -> np.ndarray:
        """[len(photos), D], of unit length."""
        width = (self._value("SELECT length(vector) FROM embeddings") or 0) // 4
        vectors = np.empty((len(photos), width), np.float32)
        for row, photo in enumerate(photos):
            stored = self._value("SELECT vector FROM embeddings WHERE photo = ?", photo)
            vectors[row] = np.frombuffer(stored, "<f4")
        return vectors

    # Names

    def identities(self) -> dict[str, str | None]:
        """The name of every photo, or None for one that waits for a decision."""
        return dict(self._db.execute("SELECT photo, identity FROM photos"))

    def sightings(self) -> list[Sighting]:
        """The photos that have a name."""
        rows = self._db.execute("SELECT * FROM photos WHERE identity IS NOT NULL ORDER BY rowid")
        return [Sighting(photo, path, name, json.loads(rest)) for photo, path, name, rest in rows]

    def census(self) -> str:
        counts = self._db.execute("SELECT count(identity), count(DISTINCT identity) FROM photos")
        return "{} has {:,} photos of {:,} individuals.".format(self.file, *counts.fetchone())

    def name(self, names: Mapping[str, str | None], summary: str) -> int:
        """Name photos as one action that `undo` takes back, and count those that changed."""
        with self.transaction():
            was = self.identities()
            changed = [photo for photo, name in names.items() if name != was[photo]]
            if changed:
                action = self._db.execute(
                    "INSERT INTO actions VALUES (NULL, datetime('now'), ?)", [summary]
                ).lastrowid
                self._db.executemany(
                    "INSERT INTO changes VALUES (?, ?, ?)",
                    ((action, photo, was[photo]) for photo in changed),
                )
                self._db.executemany(
                    "UPDATE photos SET identity = ? WHERE photo = ?",
                    ((names[photo], photo) for photo in changed),
                )
        return len(changed)

    def undo(self) -> str:
        """Take back the latest action, and describe it."""
        with self.transaction():
            latest = self._db.execute("SELECT * FROM actions ORDER BY action DESC LIMIT 1")
            if (row := latest.fetchone()) is None:
                raise frame.FrameError(f"{self.file} has nothing to undo")
            action, time, summary = row
            count = self._db.execute(
                "UPDATE photos SET identity = was FROM changes"
                " WHERE action = ? AND changes.photo = photos.photo",
                [action],
            ).rowcount
            self._db.execute("DELETE FROM actions WHERE action = ?", [action])
        return f"`{summary}` of {time} UTC, which changed {count:,} photos"

    # What matchers have worked out, kept only to save time

    def features(self, matcher: str, photo: str) -> bytes | None:
        query = "SELECT arrays FROM features WHERE matcher = ? AND photo = ?"
        return self._value(query, matcher, photo)

    def keep_features(self, matcher: str, photo: str, arrays: bytes) -> None:
        self._db.execute(
            "INSERT OR IGNORE INTO features VALUES (?, ?, ?)", (matcher, photo, arrays)
        )

    def pairs(self, matcher: str, photo: str) -> dict[str, int]:
        query = "SELECT other, points FROM pairs WHERE matcher = ? AND photo = ?"
        return dict(self._db.execute(query, (matcher, photo)))

    def keep_pairs(self, matcher: str, photo: str, points: Mapping[str, int]) -> None:
        with self.transaction():
            for other, count in points.items():
                self._db.executemany(
                    "INSERT OR IGNORE INTO pairs VALUES (?, ?, ?, ?)",
                    [(matcher, photo, other, count), (matcher, other, photo, count)],
                )

    def _add_embedding(self, photo: str, vector: np.ndarray) -> None:
        self._db.execute(
            "INSERT INTO embeddings VALUES (?, ?)", (photo, vector.astype("<f4").tobytes())
        )

    def _value(self, query: str, *parameters: object) -> Any:
        row = self._db.execute(query, parameters).fetchone()
        return row and row[0]


@contextmanager
def open_catalog(file: Path, *, create: bool = False) -> Iterator[Catalog]:
    if file.is_dir():
        raise frame.FrameError(f"{file} is a folder; a catalogue is one file, such as zebras.db")
    if not create and not file.exists():
        raise frame.FrameError(f"no catalogue {file}; make it with `frame enroll {file} PHOTOS`")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise frame.FrameError(f"cannot write {file}: {error.strerror}") from error
    try:
        with closing(sqlite3.connect(file, LOCK_WAIT_SECONDS, isolation_level=None)) as connection:
            catalog = Catalog(file, connection)
            catalog.prepare(create)
            yield catalog
    except sqlite3.DatabaseError as error:
        raise frame.FrameError(f"cannot use {file} as a catalogue: {error}") from error
