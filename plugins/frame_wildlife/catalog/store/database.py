"""One connection to a catalogue: its transactions, and its settings."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import frame


class Conflict(frame.FrameError):
    """The catalogue has changed since the caller looked at it."""


class Database:
    """Each method that writes is one transaction, or joins the caller's."""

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

    def writable(self) -> bool:
        return not self.value("PRAGMA query_only")

    def rows(self, query: str, *parameters: object) -> list[Any]:
        return self._db.execute(query, parameters).fetchall()

    def column(self, query: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self._db.execute(query, parameters)]

    def value(self, query: str, *parameters: object) -> Any:
        row = self._db.execute(query, parameters).fetchone()
        return row and row[0]

    def write(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        """Run a statement once for each row."""
        with self.transaction():
            self._db.executemany(statement, rows)

    def setting(self, key: str, default: Any = None) -> Any:
        stored = self.value("SELECT value FROM settings WHERE key = ?", key)
        return default if stored is None else json.loads(stored)

    def keep_setting(self, key: str, value: object) -> None:
        if self.setting(key) != value:
            self.write("INSERT OR REPLACE INTO settings VALUES (?, ?)", [(key, json.dumps(value))])
