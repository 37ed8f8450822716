"""The catalogue: one SQLite file with the photos, their names, and the model that embedded them.

Every photo that the catalogue has been shown is kept. Those that were named or set aside are its
records, and the rest wait for a decision. Only `name` and `mend` change a record, so that every
change can be undone.

All of its SQL is in this package. Each layer adds to the one before it: `database`, `models`,
`pictures`, `records`, `history`, and then the `Store`.
"""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

import frame
from frame_wildlife.catalog import migrations
from frame_wildlife.catalog.store.database import Conflict
from frame_wildlife.catalog.store.history import Action, History, Undone
from frame_wildlife.catalog.store.models import DETAIL, ModelStamp
from frame_wildlife.catalog.store.pictures import MASK, WHOLE, DamagedPicture, Framed, Framing, Pile
from frame_wildlife.catalog.store.records import STATE, Census

if TYPE_CHECKING:
    from frame_wildlife.search.answers import Answer

__all__ = [
    "MASK",
    "WHOLE",
    "Action",
    "Census",
    "Conflict",
    "DamagedPicture",
    "Framed",
    "Framing",
    "ModelStamp",
    "Pile",
    "Store",
    "Undone",
    "open_store",
]


class Store(History):
    """From `open_store`. It adds what the latest search said, and what a review reads."""

    def keep_proposals(self, answers: Iterable["Answer"]) -> None:
        """In place of any earlier ones for these photos. A proposal is no record."""
        with self.transaction():
            for sighting, candidates, verdict, group in answers:
                photo, score = sighting.photo, candidates[0].score if candidates else None
                self._db.execute("DELETE FROM proposals WHERE photo = ?", [photo])
                self.write(
                    "INSERT INTO proposals VALUES (?, ?, ?, ?)", [(photo, verdict, group, score)]
                )
                rows = (
                    (photo, rank, each.photo, each.score, each.points, _as_text(each.matches))
                    for rank, each in enumerate(candidates, start=1)
                )
                self.write("INSERT INTO candidates VALUES (?, ?, ?, ?, ?, ?)", rows)

    def candidates(self, photo: str) -> list[tuple[str, float, int, str]]:
        query = "SELECT other, score, points, pairs FROM candidates WHERE photo = ? ORDER BY rank"
        return self.rows(query, photo)

    def cards(self) -> list[tuple]:
        """Each photo's key, path, `state`, time, side, verdict, group, first candidate, any
        encounter that is more than its day, the number of any picture that it was given, and its
        detail."""
        query = f"""
            SELECT photo, path, {STATE}, taken, side, verdict, grp,
                (SELECT other FROM candidates WHERE candidates.photo = p.photo ORDER BY rank),
                nullif(encounter, 'day ' || coalesce(taken, '')),
                (SELECT max(view) FROM changes WHERE changes.photo = p.photo),
                (SELECT CAST(arrays AS REAL) FROM features f
                 WHERE kind = '{DETAIL}' AND f.photo = p.photo)
            FROM photos p LEFT JOIN proposals USING (photo) WHERE pile = '' ORDER BY p.rowid"""
        return self.rows(query)

    def stamp(self) -> str:
        """Differs after any change of the cards."""
        parts = (
            "SELECT count(*), total(action) FROM actions",
            # A restored backup can reach the same numbers by other actions.
            f"SELECT group_concat(quote({STATE})) FROM animals p",
            "SELECT count(DISTINCT grp), total(score), total(length(verdict)) FROM proposals",
            "SELECT seq FROM sqlite_sequence ORDER BY name",
        )
        return sha256(repr([self.rows(each) for each in parts]).encode()).hexdigest()


@contextmanager
def open_store(
    file: str | Path, *, create: bool = False, wait: float = migrations.LOCK_WAIT_SECONDS
) -> Iterator[Store]:
    """`wait` is how many seconds to wait for another command's transaction."""
    file, latest, kept = Path(file), migrations.FORMAT_VERSION, None
    with migrations.connected(file, create, wait) as connection, ExitStack() as held:
        writable = os.access(file, os.W_OK)
        old = migrations.format_of(file, connection, create) < latest
        if old and not writable:  # An old catalogue that may not be changed is read through a copy.
            copy = held.enter_context(closing(sqlite3.connect("", isolation_level=None)))
            connection.backup(copy)
            connection = copy
        connection.execute("PRAGMA foreign_keys = ON")
        store = Store(file, connection)
        if old:
            with store.transaction():  # Another command may have got there first.
                if (version := migrations.format_of(file, connection, create)) < latest:
                    kept = migrations.upgrade(file, connection, version, keep_old=writable)
                    store.reindex()
        if kept:
            frame.note(
                f"Upgraded {file} to catalogue format {latest}, which older releases cannot read."
                f" The old file is kept as {kept}."
            )
        if not writable:
            connection.execute("PRAGMA query_only = ON")
        yield store


def _as_text(matches: np.ndarray) -> str:
    return json.dumps(np.asarray(matches, float).round(3).tolist(), separators=(",", ":"))
