"""The tables and pages that a catalogue's jobs write, and how to tell them from a user's own."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pandas as pd

import frame
from frame_wildlife.catalog.store import Store, open_store
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.recapture.formats import MARK_START, SECR_STARTS
from frame_wildlife.search.encounters import find_encounters

if TYPE_CHECKING:
    from frame_wildlife.search.answers import Answer

_KEY = rb"photo-[0-9a-f]{20}"

IDENTIFY = {"matches.csv": rb"path,rank,identity,score,verdict,points,group,photo[,\n]"}
GROUP = {"groups.csv": rb"path,group,verdict,photo[,\n]"}
ASSESS = {
    "summary.csv": rb"model,photos,individuals,rank1,rank1_low,",
    "thresholds.csv": rb"model,threshold,false_matches,missed_matches\n",
    "suspects.csv": rb"kind,identity,other,evidence,photos,path,other_path,paths\n",
}
SIGHTINGS = rb"path,identity,photo(\n\Z|(,(?!decision,)[^\n]*)?\n[^\n]*," + _KEY + rb")"
HISTORY = rb"identity,ch,\"?[^\n]+ [^\n]*\n[^\n]*,[01]+(,[01])+\n"
MARK = re.escape(MARK_START.encode())
SECR = {name: re.escape(start.encode()) for name, start in SECR_STARTS.items()}


@frame.contract("page")
class Page(Protocol):
    """What `identify` and `group` write beside their table, as NAME.html. Hook: `frame_pages`."""

    start: bytes
    """A pattern for how each such file begins, so that a user's own is never replaced."""

    def write(self, catalog: Path, file: Path, photos: Sequence[str], explanation: str) -> None:
        """For the keys of the photos that were asked about, and how their verdicts were set."""


class Folder:
    """Where a job writes its files, if it is to write any. `starts` tells how each begins."""

    def __init__(
        self, path: str | Path | None, starts: Mapping[str, bytes], overwrite: bool
    ) -> None:
        self.path, self.overwrite = None if path is None else Path(path), overwrite
        self.starts = {self.path / name: starts[name] for name in starts} if self.path else {}
        self.pages: dict[Path, Page] = {}

    def add_pages(self, registry: frame.Registry) -> None:
        for entry in registry.entries("page") if self.path else ():
            file = Path(self.path or "", f"{entry.name}.html")
            try:
                self.pages[file] = registry.build("page", entry.name)
                self.starts[file] = self.pages[file].start
            except frame.FrameError as error:  # A broken plugin must not stop the search.
                frame.note(f"{file} is not written: {error}")

    def check(self, inputs: Sequence[Path]) -> None:
        if self.path and self.path.is_file():
            names = ", ".join(file.name for file in self.starts)
            raise frame.FrameError(f"--out {self.path} is a file; name a folder for {names}")
        for file, start in self.starts.items():
            frame.check_output(file, start, inputs=inputs, overwrite=self.overwrite)

    def write(self, *tables: pd.DataFrame) -> None:
        for file, table in zip(self.starts, tables, strict=False):
            frame.write_table(table, file)

    def report(
        self, store: Store, answers: Sequence["Answer"], explanation: str, table: pd.DataFrame
    ) -> None:
        """Keep a search's answers for the review, and write its table and its pages."""
        store.keep_proposals(answers)
        photos = list(dict.fromkeys(each.sighting.photo for each in answers))
        rule = store.encounter_rule()
        encounters = find_encounters(store.all_sightings(), rule)
        if timed := {encounters[photo] for photo in photos if encounters[photo].basis == "timed"}:
            frame.note(f"The photos form {len(timed):,} encounters: {rule}.")
        self.write(table)
        for file, page in self.pages.items():
            page.write(store.file, file, photos, explanation)


def check_table(file: Path, inputs: Iterable[Path], overwrite: bool) -> None:
    # An older review page's decisions have the very columns of a table of sightings.
    ours = rb"(?!)" if file.name.startswith("DECISIONS") else b"|".join([SIGHTINGS, HISTORY, MARK])
    frame.check_output(file, ours, inputs=inputs, overwrite=overwrite)


def matches_table(
    answers: Sequence["Answer"], empty: Sequence[Sighting], clues: Collection[str]
) -> pd.DataFrame:
    """A row for each candidate, and one with the verdict `empty` for a photo with no animal."""
    from frame_wildlife.search.recipe import COLUMNS  # It loads torch.

    def row(each: Sighting, scores: Mapping[str, float], *cells: object) -> dict[str, Any]:
        own = dict(zip(COLUMNS, (each.path, *cells, each.photo), strict=True))
        return _with_details(own | {c: round(scores.get(c, np.nan), 3) for c in clues}, each)

    rows = [
        row(sighting, c.clues, rank, c.identity, round(c.score, 3), verdict, c.points, group)
        for sighting, candidates, verdict, group in answers
        for rank, c in enumerate(candidates, start=1)
    ]
    return pd.DataFrame(rows + [row(each, {}, 1, None, None, "empty", 0, None) for each in empty])


def groups_table(
    sightings: Sequence[Sighting], answers: Sequence["Answer"], states: Mapping[str, str | None]
) -> pd.DataFrame:
    """A row for each photo. The group of one that is `named` or `known` is that individual."""
    said = {
        photo: (name or None, "named" if name else "aside")
        for photo, name in states.items()
        if name is not None
    }
    for each in answers:
        group = each.candidates[0].identity if each.verdict == "known" else each.group
        said[each.sighting.photo] = (group, each.verdict)
    rows = []
    for sighting in sightings:
        group, verdict = said.get(sighting.photo, (None, "empty"))
        cells = {"path": sighting.path, "group": group, "verdict": verdict, "photo": sighting.photo}
        rows.append(_with_details(cells, sighting))
    return pd.DataFrame(rows, columns=None if rows else ["path", "group", "verdict", "photo"])


def named_sightings(store: Store, changes: Mapping[str, float]) -> list[Sighting]:
    """With the encounters among them alone, which no query can alter. `changes` amend the rule."""
    named = store.sightings()
    found = find_encounters(named, replace(store.encounter_rule(), **changes))
    return [
        each._replace(exif={**each.exif, "encounter": found[each.photo].label})
        if found[each.photo].basis == "timed"
        else each
        for each in named
    ]


def sightings_table(sightings: Sequence[Sighting]) -> pd.DataFrame:
    rows = [_with_details(_key_cells(each), each) for each in sightings]
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=["path", "identity", "photo"])


def confirmed_photos(file: str | Path) -> Iterator[dict[str, Any]]:
    """Each named photo as a row of `frame sightings`, with its cropped picture under `jpeg`."""
    with open_store(file) as store:
        for each in named_sightings(store, {}):
            yield _with_details(_key_cells(each) | {"jpeg": store.picture(each.photo)}, each)


def _key_cells(sighting: Sighting) -> dict[str, Any]:
    return {"path": sighting.path, "identity": sighting.identity, "photo": sighting.photo}


def _with_details(cells: dict[str, Any], sighting: Sighting) -> dict[str, Any]:
    """A row with the user's own columns after it. One whose name is taken gets a prefix."""
    return cells | {f"given_{c}" if c in cells else c: v for c, v in sighting.facts.items()}
