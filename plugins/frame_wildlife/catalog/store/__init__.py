"""The catalogue: one SQLite file with the photos, their names, and the model that embedded them.

Every photo that the catalogue has been shown is kept. Those that were named or set aside are its
records, and the rest wait for a decision. Only `name` changes a record, so that every change can
be undone.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import frame
from frame_wildlife.catalog import schema
from frame_wildlife.catalog.records import ModelStamp
from frame_wildlife.catalog.store import files
from frame_wildlife.catalog.store.files import LOCK_WAIT_SECONDS, back_up
from frame_wildlife.catalog.store.history import History
from frame_wildlife.catalog.store.proposals import Proposals

__all__ = ["ModelStamp", "Store", "back_up", "open_store"]


class Store(History, Proposals):
    """An open catalogue. Get one from `open_store`."""

    def upgrade(self, create: bool, keep_old: bool) -> None:
        """Take the steps that its format lacks, in one transaction."""
        with self.transaction():
            version = files.format_of(self, create)
            if version == schema.FORMAT_VERSION:  # Another command got there first.
                return
            kept = files.keep_old_file(self.file, version) if version and keep_old else None
            for step in schema.STEPS[version:]:
                for statement in step.split(";"):
                    self._db.execute(statement)
            self._db.execute(f"PRAGMA user_version = {schema.FORMAT_VERSION}")
            self.reindex()
        if kept:
            frame.note(
                f"Upgraded {self.file} to catalogue format {schema.FORMAT_VERSION}, which older"
                f" releases cannot read. The old file is kept as {kept}."
            )


@contextmanager
def open_store(
    file: str | Path, *, create: bool = False, wait: float = LOCK_WAIT_SECONDS
) -> Iterator[Store]:
    """`wait` is how many seconds to wait for another command's transaction."""
    file = Path(file)
    with files.connected(file, create, wait) as connection, ExitStack() as held:
        writable = os.access(file, os.W_OK)
        old = files.format_of(Store(file, connection), create) < schema.FORMAT_VERSION
        if old and not writable:  # An old catalogue that may not be changed is read through a copy.
            copy = held.enter_context(closing(sqlite3.connect("", isolation_level=None)))
            connection.backup(copy)
            connection = copy
        connection.execute("PRAGMA foreign_keys = ON")
        store = Store(file, connection)
        if old:
            store.upgrade(create, keep_old=writable)
        if not writable:
            connection.execute("PRAGMA query_only = ON")
        yield store
