"""A catalogue's file: checking its format, bringing it up to date, and copying it whole."""

import filecmp
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from json import JSONDecodeError
from pathlib import Path

import frame
from frame_wildlife.catalog import schema
from frame_wildlife.catalog.store.database import Database

LOCK_WAIT_SECONDS = 600


@contextmanager
def connected(file: Path, create: bool, wait: float) -> Iterator[sqlite3.Connection]:
    """To the file as it is, in whatever format."""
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
        with closing(sqlite3.connect(file, wait, isolation_level=None)) as connection:
            yield connection
    except (sqlite3.DatabaseError, JSONDecodeError) as error:
        raise frame.FrameError(f"cannot use {file} as a catalogue: {error}") from error


def format_of(database: Database, create: bool = False) -> int:
    file = database.file
    with database.transaction(writing=False):
        if not database.value("SELECT count(*) FROM sqlite_master"):
            if not create:
                raise frame.FrameError(f"{file} is empty; fill it with `frame enroll`")
            return 0
        if database.value("PRAGMA application_id") != schema.APPLICATION_ID:
            raise frame.FrameError(f"{file} is a database, but not a frame catalogue")
        if not 0 < (version := database.value("PRAGMA user_version")) <= schema.FORMAT_VERSION:
            raise frame.FrameError(
                f"{file} has catalogue format {version}, and this frame reads formats up to"
                f" {schema.FORMAT_VERSION}; upgrade frame"
            )
    return version


def keep_old_file(file: Path, version: int) -> Path:
    """Copy it to a free name beside it. The caller holds the lock, and has written nothing yet."""
    earlier = []
    for number in count(1):
        again = f"-{number}" if number > 1 else ""
        kept = file.with_name(f"{file.stem}.format{version}{again}{file.suffix}")
        if not os.path.lexists(kept):
            break
        earlier.append(kept)
    try:
        with connected(file, False, LOCK_WAIT_SECONDS) as source:
            _copy(source, kept)
    except frame.FrameError as error:
        raise frame.FrameError(
            f"{file} has format {version}, and is not upgraded until a copy is kept: {error}"
        ) from error
    for each in earlier:  # An upgrade that was stopped has left the same copy.
        if each.is_file() and filecmp.cmp(each, kept, shallow=False):
            kept.unlink()
            return each
    return kept


def back_up(file: Path, backup: Path) -> None:
    """One state of the catalogue, in the format that it has, whatever other commands are doing."""
    with connected(file, False, LOCK_WAIT_SECONDS) as connection:
        source = Database(file, connection)
        own = {Path(f"{file.resolve()}{end}") for end in ("", "-journal", "-wal", "-shm")}
        if backup.resolve() in own or (backup.exists() and backup.samefile(file)):
            raise frame.FrameError(f"{backup} is the catalogue itself; name another file")
        with source.transaction(writing=False):
            identity = _identity(source)
            if backup.is_file() and backup.stat().st_size and not _is_backup(backup, identity):
                raise frame.FrameError(
                    f"{backup} exists, and is no unchanged backup of {file}; name another file"
                )
            _copy(connection, backup)


def _identity(database: Database) -> tuple[int, str] | None:
    """Format 1 has nothing that tells one catalogue from another."""
    return (version, database.setting("id")) if (version := format_of(database)) > 1 else None


def _is_backup(file: Path, identity: tuple[int, str] | None) -> bool:
    if identity is None or not schema.is_catalog(file):
        return False
    with file.open("rb") as stream:
        # SQLite counts a file's commits here, and the one commit of a backup is its making.
        if int.from_bytes(stream.read(28)[24:]) != 1:
            return False
    with connected(file, False, LOCK_WAIT_SECONDS) as connection:
        return _identity(Database(file, connection)) == identity


def _copy(source: sqlite3.Connection, file: Path) -> None:
    with frame.atomic(file) as scratch:
        try:
            with closing(sqlite3.connect(scratch)) as copy:
                copy.execute("PRAGMA journal_mode = OFF")
                source.backup(copy)
        except sqlite3.OperationalError as error:
            raise OSError(str(error)) from error
