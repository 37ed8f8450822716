"""The catalogue: one SQLite file with the photos, their names, and the model that embedded them.

Every photo that the catalogue has been shown is kept. Those with a name are its records, and the
rest wait for a decision. Only `name` changes a record, so that every change can be undone.
"""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import frame
from frame_wildlife.catalog import schema
from frame_wildlife.catalog.records import ModelStamp as ModelStamp
from frame_wildlife.catalog.store.history import History

LOCK_WAIT_SECONDS = 600


class Store(History):
    """An open catalogue. Get one from `open_store`."""

    def prepare(self, create: bool) -> None:
        """Check the format, and bring an older one up to date in one transaction."""
        self._db.execute("PRAGMA foreign_keys = ON")
        with self.transaction(writing=False):
            if self._format(create) == schema.FORMAT_VERSION:
                return
        with self.transaction():  # Another command may have got there first.
            for step in schema.STEPS[self._format(create) :]:
                for statement in step.split(";"):
                    self._db.execute(statement)
            self._db.execute(f"PRAGMA user_version = {schema.FORMAT_VERSION}")
            self.reindex()

    def _format(self, create: bool) -> int:
        if not self.value("SELECT count(*) FROM sqlite_master"):
            if not create:
                raise frame.FrameError(f"{self.file} is empty; fill it with `frame enroll`")
            return 0
        if self.value("PRAGMA application_id") != schema.APPLICATION_ID:
            raise frame.FrameError(f"{self.file} is a database, but not a frame catalogue")
        if not 0 < (version := self.value("PRAGMA user_version")) <= schema.FORMAT_VERSION:
            raise frame.FrameError(
                f"{self.file} has catalogue format {version}, and this frame reads formats up to"
                f" {schema.FORMAT_VERSION}; upgrade frame"
            )
        return version


@contextmanager
def open_store(
    file: str | Path, *, create: bool = False, wait: float = LOCK_WAIT_SECONDS
) -> Iterator[Store]:
    """`wait` is how many seconds to wait for another command's transaction."""
    file = Path(file)
    if file.is_dir():
        raise frame.FrameError(f"{file} is a folder; a catalogue is one file, such as zebras.db")
    if not create and not file.exists():
        raise frame.FrameError(
            f"no catalogue {file}; make it with `frame enroll {file} PHOTOS`, or with `frame group`"
            " if the photos have no names"
        )
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise frame.FrameError(f"cannot write {file}: {error.strerror}") from error
    try:
        with closing(_connect(file, wait)) as connection:
            store = Store(file, connection)
            store.prepare(create)
            if not os.access(file, os.W_OK):
                connection.execute("PRAGMA query_only = ON")
            yield store
    except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
        raise frame.FrameError(f"cannot use {file} as a catalogue: {error}") from error


def _connect(file: Path, wait: float) -> sqlite3.Connection:
    connection = sqlite3.connect(file, wait, isolation_level=None)
    if os.access(file, os.W_OK):
        return connection
    if connection.execute("PRAGMA user_version").fetchone()[0] >= schema.FORMAT_VERSION:
        return connection
    with closing(connection):  # An old catalogue that may not be changed is read through a copy.
        copy = sqlite3.connect("", isolation_level=None)
        connection.backup(copy)
    return copy
