"""A catalogue's file as a whole: its formats, the steps between them, and its copies.

A new file takes every step below, and an old one those that it lacks.
"""

import filecmp
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

import frame

LOCK_WAIT_SECONDS = 600
APPLICATION_ID = int.from_bytes(b"FRMC")

FORMAT_1 = f"""
PRAGMA application_id = {APPLICATION_ID};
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

FORMAT_2 = """
ALTER TABLE photos ADD COLUMN exif TEXT NOT NULL DEFAULT '{}';
-- These three follow from the details, and are kept for quick queries.
ALTER TABLE photos ADD COLUMN taken TEXT;
ALTER TABLE photos ADD COLUMN side TEXT;
ALTER TABLE photos ADD COLUMN encounter TEXT;
CREATE INDEX photos_by_encounter ON photos (encounter);
CREATE INDEX paths_by_photo ON paths (photo);

-- An action's number is never used again, so that a page can name the one that it last saw.
ALTER TABLE changes RENAME TO changes_1;
ALTER TABLE actions RENAME TO actions_1;
CREATE TABLE actions (
    action INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT NOT NULL, summary TEXT NOT NULL);
-- A photo's record as it was before the action.
CREATE TABLE changes (
    action INTEGER REFERENCES actions ON DELETE CASCADE, photo TEXT REFERENCES photos, was TEXT,
    details TEXT, exif TEXT, PRIMARY KEY (action, photo));
CREATE INDEX changes_by_photo ON changes (photo);
INSERT INTO actions SELECT * FROM actions_1;
INSERT INTO changes
    SELECT action, photo, was, details, exif FROM changes_1 JOIN photos USING (photo);
DROP TABLE changes_1;
DROP TABLE actions_1;

-- The actions that gave a whole individual another name, and the rows that files have decided.
CREATE TABLE renames (
    action INTEGER PRIMARY KEY REFERENCES actions ON DELETE CASCADE, old TEXT, new TEXT);
CREATE TABLE decisions (
    action INTEGER REFERENCES actions ON DELETE CASCADE, photo TEXT REFERENCES photos,
    identity TEXT, decision TEXT NOT NULL, PRIMARY KEY (action, photo));

-- What the latest search said of a photo. A candidate is a photo, so it follows a change of name.
CREATE TABLE proposals (
    photo TEXT PRIMARY KEY REFERENCES photos, verdict TEXT, grp TEXT, score REAL);
CREATE INDEX proposals_by_group ON proposals (grp);
CREATE TABLE candidates (
    photo TEXT REFERENCES proposals ON DELETE CASCADE, rank INTEGER, other TEXT REFERENCES photos,
    score REAL, points INTEGER, pairs TEXT, PRIMARY KEY (photo, rank));

CREATE TABLE cache (name TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO settings VALUES ('id', json_quote(lower(hex(randomblob(16)))))
"""

FORMAT_3 = """
-- The number that a redone action had at first.
ALTER TABLE actions ADD COLUMN origin INTEGER;
-- What each undone action did, and a digest of the records that a redo needs to find.
CREATE TABLE undone (
    turn INTEGER PRIMARY KEY, action INTEGER NOT NULL UNIQUE, origin INTEGER NOT NULL,
    time TEXT NOT NULL, summary TEXT NOT NULL, effects TEXT NOT NULL, grounds TEXT NOT NULL);

-- A digest of the original's pixels, and the box and mask from which the picture was made. A photo
-- of an older format has neither until its original is shown again.
ALTER TABLE photos ADD COLUMN pixels TEXT;
ALTER TABLE photos ADD COLUMN framing TEXT;
CREATE INDEX photos_by_pixels ON photos (pixels);
CREATE TABLE files (
    digest TEXT PRIMARY KEY, pixels TEXT NOT NULL, width INTEGER, height INTEGER,
    orientation INTEGER) WITHOUT ROWID;
-- A picture that is not in use. A change that has one swapped it with its photo's.
CREATE TABLE views (
    view INTEGER PRIMARY KEY, photo TEXT REFERENCES photos, framing TEXT, jpeg BLOB, mask BLOB);
ALTER TABLE changes ADD COLUMN view INTEGER REFERENCES views;
CREATE INDEX decisions_by_photo ON decisions (photo);

-- The runs that a recipe's describers read, and the actions that replaced one recipe by another.
CREATE TABLE kept_files (name TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE recipes (
    action INTEGER PRIMARY KEY REFERENCES actions ON DELETE CASCADE, was TEXT, now TEXT);

-- A photo's pile is '' if it shows an animal. `judge` is the locator that found it empty, and the
-- photos of one memory card share a `card`.
ALTER TABLE photos ADD COLUMN pile TEXT NOT NULL DEFAULT '';
ALTER TABLE photos ADD COLUMN judge TEXT;
ALTER TABLE photos ADD COLUMN card TEXT;
CREATE VIEW animals AS SELECT * FROM photos WHERE pile = '';
-- The pile that a change took its photo from, if any, and whether it was a decision on the name.
ALTER TABLE changes ADD COLUMN pile TEXT;
ALTER TABLE changes ADD COLUMN decides INTEGER NOT NULL DEFAULT 1;

CREATE TABLE stations (
    name TEXT PRIMARY KEY, north REAL, east REAL, in_degrees INTEGER, usage TEXT NOT NULL);
CREATE TABLE deployments (
    station TEXT NOT NULL REFERENCES stations, camera TEXT NOT NULL, start TEXT NOT NULL,
    end TEXT NOT NULL, breakdowns TEXT NOT NULL, label TEXT NOT NULL);
-- Both of those tables, before and after each action that changed them.
CREATE TABLE fieldwork (
    action INTEGER PRIMARY KEY REFERENCES actions ON DELETE CASCADE, was TEXT, now TEXT);

-- What the searches had worked out is made again, by the describers and clues of a recipe.
DROP TABLE pairs;
DROP TABLE cache;
DELETE FROM features WHERE matcher != 'mask';
ALTER TABLE features RENAME COLUMN matcher TO kind;
CREATE INDEX features_by_photo ON features (photo);
UPDATE settings
    SET key = 'recipe', value = json_object('extends', 'identify', 'locator', json(value))
    WHERE key = 'locator';

-- Format 1 told of a rename or a merge only in its summary.
INSERT OR IGNORE INTO renames
    SELECT action, was, substr(summary, instr(summary, ' ') + length(was) + 2)
    FROM actions JOIN changes USING (action)
    WHERE 1 IN (instr(summary, 'rename ' || was || ' '), instr(summary, 'merge ' || was || ' '))
"""

STEPS = (FORMAT_1, FORMAT_2, FORMAT_3)
FORMAT_VERSION = len(STEPS)


def is_catalog(path: str | Path) -> bool:
    """Whether the file's header is a catalogue's."""
    try:
        with Path(path).open("rb") as stream:
            header = stream.read(72)
    except OSError:
        return False
    return header.startswith(b"SQLite format 3\0") and header[68:] == APPLICATION_ID.to_bytes(4)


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
    except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
        raise frame.FrameError(f"cannot use {file} as a catalogue: {error}") from error


def format_of(file: Path, connection: sqlite3.Connection, create: bool = False) -> int:
    tables, application, version = connection.execute(
        "SELECT (SELECT count(*) FROM sqlite_master), application_id, user_version"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if not tables:
        if not create:
            raise frame.FrameError(f"{file} is empty; fill it with `frame enroll`")
        return 0
    if application != APPLICATION_ID:
        raise frame.FrameError(f"{file} is a database, but not a frame catalogue")
    if not 0 < version <= FORMAT_VERSION:
        raise frame.FrameError(
            f"{file} has catalogue format {version}, and this frame reads formats up to"
            f" {FORMAT_VERSION}; upgrade frame"
        )
    return version


def upgrade(
    file: Path, connection: sqlite3.Connection, version: int, keep_old: bool
) -> Path | None:
    """Take the later steps, in the caller's transaction, and tell where the old file is kept."""
    kept = _keep_old_file(file, version) if version and keep_old else None
    for statement in ";".join(STEPS[version:]).split(";"):
        connection.execute(statement)
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    return kept


def _keep_old_file(file: Path, version: int) -> Path:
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
    with connected(file, False, LOCK_WAIT_SECONDS) as source:
        own = {Path(f"{file.resolve()}{end}") for end in ("", "-journal", "-wal", "-shm")}
        if backup.resolve() in own or (backup.exists() and backup.samefile(file)):
            raise frame.FrameError(f"{backup} is the catalogue itself; name another file")
        source.execute("BEGIN")
        identity = _identity(file, source)
        if backup.is_file() and backup.stat().st_size and not _is_backup(backup, identity):
            raise frame.FrameError(
                f"{backup} exists, and is no unchanged backup of {file}; name another file"
            )
        _copy(source, backup)


def _identity(file: Path, connection: sqlite3.Connection) -> tuple[int, str] | None:
    """Format 1 has nothing that tells one catalogue from another."""
    if (version := format_of(file, connection)) == 1:
        return None
    return version, connection.execute("SELECT value FROM settings WHERE key = 'id'").fetchone()


def _is_backup(file: Path, identity: tuple[int, str] | None) -> bool:
    if identity is None or not is_catalog(file):
        return False
    with file.open("rb") as stream:
        # SQLite counts a file's commits here, and the one commit of a backup is its making.
        if int.from_bytes(stream.read(28)[24:]) != 1:
            return False
    with connected(file, False, LOCK_WAIT_SECONDS) as connection:
        return _identity(file, connection) == identity


def _copy(source: sqlite3.Connection, file: Path) -> None:
    with frame.atomic(file) as scratch:
        try:
            with closing(sqlite3.connect(scratch)) as copy:
                copy.execute("PRAGMA journal_mode = OFF")
                source.backup(copy)
        except sqlite3.OperationalError as error:
            raise OSError(str(error)) from error
