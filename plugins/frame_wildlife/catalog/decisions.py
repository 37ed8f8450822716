"""Confirming a table of decisions, which may be older than what the catalogue now says.

A review page adds two columns. `decision` is another for each press of a button, and `revision` is
the catalogue's latest action when the page was written.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import frame
from frame_wildlife.catalog.enrolment import note_photos
from frame_wildlife.catalog.names import Names
from frame_wildlife.catalog.store import Store
from frame_wildlife.tables.cells import MISSING, plain_name
from frame_wildlife.tables.problems import ROW, SOURCE
from frame_wildlife.tables.user_tables import UserTable, read_user_table

COLUMNS = {"path": (), "identity": (), "photo": (), "decision": (), "revision": ()}
SHOWN = 20
AS_WRITTEN = "--as-written applies every row as it stands"


class Confirmed(NamedTuple):
    changed: int
    unchanged: int
    new_individuals: list[str]


class Decision(NamedTuple):
    photo: str
    identity: str | None
    decision: str
    revision: int | None


def confirm(store: Store, decisions: UserTable, as_written: bool = False) -> Confirmed:
    table = read_user_table(decisions, COLUMNS, "decisions", [["identity"], ["path", "photo"]])
    decided = table[table["identity"] != ""]
    with store.transaction():
        before, held = store.states(), Names(store)
        rows, piles = _parsed(store, held, decided, as_written), store.piles()
        gone = [store.sighting(row.photo) for row in rows if row.photo in piles]
        rows = [row for row in rows if row.photo not in piles]
        if as_written:
            names = {row.photo: row.identity for row in rows}
        else:
            names = _up_to_date(store, held, rows, before)
        summary = "confirm" if isinstance(decisions, pd.DataFrame) else f"confirm {Path(decisions)}"
        done = store.name(names, summary, keep_unchanged={p for p in names if before[p] is None})
        if done.action:
            store.keep_decisions(done.action, (row[:3] for row in rows if row.photo in names))

    note_photos(gone, "{} photos are empty or were removed, and get no name; the app mends that:")
    if undecided := len(table) - len(decided):
        frame.note(f"{undecided:,} rows have no identity, and stay undecided.")
    if renamed := sum(before[photo] not in (None, "", name) for photo, name in names.items()):
        frame.note(f"{renamed:,} photos had another name before; `frame undo` gives it back.")
    if new := sorted({name for name in names.values() if name} - held.held):
        frame.note(f"{len(new):,} new individuals: {', '.join(new)}")
        held.warn_of_lookalikes(new)
    return Confirmed(done.changed, len(rows) - done.changed, new)


def _parsed(store: Store, held: Names, table: pd.DataFrame, as_written: bool) -> list[Decision]:
    rows: dict[str, Decision] = {}
    faults = []
    for cells in table.to_dict("records"):
        try:
            photo = photo_meant(store, cells.get("path", ""), cells.get("photo", ""))
            name = held.spelling(cells["identity"])
            if name and name.lower() in MISSING and name not in held.held and not as_written:
                raise frame.FrameError(
                    f"'{name}' may be a name or a missing value; empty the cell, or add"
                    " --as-written to make it a name"
                )
            row = Decision(photo, name, cells.get("decision", ""), _revision(cells))
            if (earlier := rows.setdefault(photo, row).identity) != name:
                raise frame.FrameError(
                    f"an earlier row names this photo '{earlier or 'unknown'}'; keep one"
                )
        except frame.FrameError as error:
            faults.append(f"{cells[SOURCE]}, row {cells[ROW]}: {error}")
    if faults:
        total = f"Nothing was changed, as {len(faults):,} rows are at fault."
        raise frame.FrameError("\n".join([*faults[:SHOWN], total]))
    return list(rows.values())


def _revision(cells: dict[Any, str]) -> int | None:
    cell = cells.get("revision", "").replace(",", ".")
    try:
        return int(float(cell)) if cell else None
    except (ValueError, OverflowError) as error:
        raise frame.FrameError(f"the revision '{cell}' is no number; empty the cell") from error


def photo_meant(store: Store, path: str, photo: str = "") -> str:
    """The one photo that a path, a key, or both of them name."""
    found = store.photos_at(path) or store.photos_at(path.replace("\\", "/"))
    if photo:
        if not (paths := store.paths_of(photo)):
            raise frame.FrameError(
                f"{store.file} has not seen the photo '{path or photo}'; copy `photo` from"
                " matches.csv, or run `frame identify` on it first"
            )
        if path and photo not in found and plain_name(path) not in map(plain_name, paths):
            raise frame.FrameError(
                f"{photo} is '{store.sighting(photo).path}', and not '{path}'; correct one of the"
                " two cells, or empty it"
            )
        return photo
    # A second animal in a file has the first one's key, and a number after it.
    found = [each for each in found if each.rpartition("-")[0] not in found]
    if len(found) > 1 and (piles := store.piles()):
        found = [each for each in found if each not in piles] or found
    if len(found) > 1:
        raise frame.FrameError(
            f"{len(found)} photos or boxes have had the path '{path}'; say which with the column"
            " `photo` from matches.csv"
        )
    if found:
        return found[0]
    if store.paths_of(path):
        return path
    raise frame.FrameError(
        f"{store.file} has not seen the photo '{path}'; write its path as in matches.csv,"
        " or run `frame identify` on it first"
    )


def _up_to_date(
    store: Store, held: Names, rows: Sequence[Decision], states: dict[str, str | None]
) -> dict[str, str | None]:
    """The rows that are news, under today's names, so that old ones reverse no later change."""
    before = {row.photo: states[row.photo] or None for row in rows}
    applied = {row.photo: _applied_at(store, row, held, before[row.photo]) for row in rows}
    # A table with no revision is as old as the rows in it that were confirmed before.
    current = {row.identity for row in rows if before[row.photo] == row.identity}
    since = {r.identity: at for r in rows if (at := applied[r.photo]) and r.identity not in current}

    names, followed, overtaken = {}, {}, []
    for row in rows:
        if applied[row.photo]:
            continue
        revision = since.get(row.identity) if row.revision is None else row.revision
        name = row.identity if revision is None else held.follow(row.identity, revision)
        if name and name == row.identity:
            name = held.meant(name)
        disputed = states[row.photo] not in (None, name or "")
        if disputed and row.revision is not None and store.named_since(row.photo, row.revision):
            overtaken.append(row)
            continue
        names[row.photo] = name
        if name != row.identity:
            followed[row.identity] = name

    if stale := sum(bool(applied[row.photo]) and before[row.photo] != row.identity for row in rows):
        frame.note(
            f"{stale:,} rows were confirmed before, and their photos keep the names that they"
            f" have been given since; {AS_WRITTEN}."
        )
    for old, new in followed.items():
        frame.note(f"'{old}' has since become '{new}', and its rows follow it; {AS_WRITTEN}.")
    if overtaken:
        frame.note(
            f"{len(overtaken):,} photos were named otherwise after the page was written, and keep"
            f" that name; {AS_WRITTEN}:"
        )
        for row in overtaken[:SHOWN]:
            path = store.sighting(row.photo).path
            now, given = (name or "unknown" for name in (before[row.photo], row.identity))
            frame.note(f"  {path} is '{now}', not '{given}'")
    return names


def _applied_at(store: Store, row: Decision, held: Names, now: str | None) -> int | None:
    """The action that has confirmed this row already, if there is one."""
    earlier = store.decisions(row.photo)
    if row.decision:
        return next((at for at, *same in earlier if same == [row.identity, row.decision]), None)
    if (
        earlier
        and earlier[0][1] == row.identity
        and held.follow(row.identity, earlier[0][0]) == now
    ):
        return earlier[0][0]
    return None
