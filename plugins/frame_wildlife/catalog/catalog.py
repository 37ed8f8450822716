"""Every job on a catalogue, as a method that returns data.

The jobs that look at photos import their models when they run, so that the others start at once.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import pandas as pd

import frame
from frame_wildlife.catalog import naming, outputs
from frame_wildlife.catalog.assessment import Assessment
from frame_wildlife.catalog.decisions import Confirmed, confirm, photo_meant
from frame_wildlife.catalog.enrolment import Enrolled
from frame_wildlife.catalog.histories import Surveys, find_captures
from frame_wildlife.catalog.recapture_files import mark_text, secr_texts
from frame_wildlife.catalog.records import Census, Settings, Undone
from frame_wildlife.catalog.store import back_up, open_store
from frame_wildlife.catalog.tables import named_sightings, sightings_table
from frame_wildlife.catalog.user_tables import UserTable
from frame_wildlife.photos.sightings import Side
from frame_wildlife.search.encounters import EncounterRule

if TYPE_CHECKING:
    from frame_wildlife.catalog.looking import Looking

MANY_CHANGES = 100
"""After so many, `confirm` brings the search up to date. Fewer cost the next search little."""
FORMATS = ("csv", "mark", "secr")


class Catalog:
    """A catalogue of individuals in one file, which `enroll` or `group` makes.

    `model` is a run or its folder. Without it, a catalogue uses the model that it holds, and a new
    one a pretrained backbone. `recipe` says how animals are found, described and compared. It,
    `locator`, `encounter_minutes` and `encounter_metres` are remembered
    once a job has used them. Each job opens the file for itself, so others may use it meanwhile;
    `with` only frees the model at the end.
    """

    def __init__(
        self,
        file: str | Path,
        model: frame.Run | str | Path | None = None,
        *,
        plugins: frame.Plugins = (),
        recipe: str | Path | Mapping[str, Any] | None = None,
        locator: str | dict[str, Any] | None = None,
        encounter_minutes: float | None = None,
        encounter_metres: float | None = None,
    ) -> None:
        self.file = Path(file)
        given = {"minutes": encounter_minutes, "metres": encounter_metres}
        self._rule = {name: value for name, value in given.items() if value is not None}
        EncounterRule(**self._rule)  # A wrong value is refused before any work.
        self._model, self._plugins, self._locator = model, plugins, locator
        self._recipe = recipe
        self._held = ExitStack()
        self._looking: Looking | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._looking = None
        self._held.close()

    def __repr__(self) -> str:
        return f"Catalog({str(self.file)!r})"

    # Looking at photos

    def enroll(self, photos: str | Path, overrides: frame.Overrides = ()) -> Enrolled:
        """Add photos of named individuals. Their table may also correct those that are there."""
        return self._look().enroll(photos, overrides)

    def identify(
        self,
        photos: str | Path,
        overrides: frame.Overrides = (),
        *,
        out: str | Path | None = None,
        error_rate: float = 0.05,
        matcher: str | dict[str, Any] | None = None,
        shortlist: int | None = None,
        top: int = 5,
        overwrite: bool = False,
    ) -> pd.DataFrame:
        """The best individuals for each photo, and a verdict: the rows of `out`/matches.csv."""
        settings = Settings(matcher, error_rate, shortlist, top)
        folder = outputs.Folder(out, outputs.IDENTIFY, overwrite)
        return self._look().identify(photos, overrides, settings, folder)

    def group(
        self,
        photos: str | Path,
        overrides: frame.Overrides = (),
        *,
        out: str | Path | None = None,
        error_rate: float = 0.05,
        matcher: str | dict[str, Any] | None = None,
        shortlist: int | None = None,
        overwrite: bool = False,
    ) -> pd.DataFrame:
        """Propose individuals among unnamed photos, for review: the rows of `out`/groups.csv."""
        folder = outputs.Folder(out, outputs.GROUP, overwrite)
        return self._look().group(
            photos, overrides, Settings(matcher, error_rate, shortlist), folder
        )

    def assess(
        self,
        model: frame.Run | str | Path | None = None,
        *,
        out: str | Path | None = None,
        error_rate: float = 0.05,
        matcher: str | dict[str, Any] | None = None,
        shortlist: int | None = None,
        overwrite: bool = False,
    ) -> Assessment:
        """How well the catalogue identifies its own photos, and which names are in doubt.

        A candidate `model` is scored beside the catalogue's own, and is not adopted.
        """
        folder = outputs.Folder(out, outputs.ASSESS, overwrite)
        return self._look().assess(model, Settings(matcher, error_rate, shortlist), folder)

    def reembed(self, model: frame.Run | str | Path | None = None) -> int:
        """Move to another model, or to the recipe given, or else to the pretrained model.

        It counts the photos that were embedded again.
        """
        count = self._look().reembed(self._model if model is None else model)
        self._model = None
        return count

    # Names

    def confirm(self, decisions: UserTable, *, as_written: bool = False) -> Confirmed:
        """Name the photos in a table of `path` or `photo`, and `identity`: all of them, or none.

        `unknown` sets a photo aside. A name that was renamed or merged away follows that change,
        and a row that was confirmed before reverses no later one, unless `as_written`.
        """
        with open_store(self.file) as store:
            done = confirm(store, decisions, as_written)
        if done.changed >= MANY_CHANGES:
            self._look().prepare()
        return done

    def rename(self, old: str, new: str) -> int:
        """Give an individual a name that no other has, and count its photos."""
        with open_store(self.file) as store:
            return naming.rename(store, old, new).changed

    def merge(self, duplicate: str, kept: str) -> int:
        """Make two individuals one, under the second name, and count the photos that it has."""
        with open_store(self.file) as store, store.transaction():
            naming.merge(store, duplicate, kept)
            return len(store.photos_of(str(naming.Names(store).spelling(kept))))

    def split(self, photos: Iterable[str], new: str) -> int:
        """Make a new individual of some photos of another, given by path or by key."""
        with open_store(self.file) as store, store.transaction():
            return naming.split(store, [photo_meant(store, each) for each in photos], new).changed

    def undo(self) -> Undone:
        """Take back the latest change of names or details."""
        with open_store(self.file) as store:
            return store.undo()

    def redo(self) -> Undone:
        """Make the latest undone change again, unless its photos or names have changed since."""
        with open_store(self.file) as store:
            return store.redo()

    def backup(self, file: str | Path) -> None:
        """Write a whole copy, even while other commands write. It replaces no file but an earlier
        backup of this catalogue that nothing has changed."""
        back_up(self.file, Path(file))

    # What it knows

    def census(self) -> Census:
        with open_store(self.file) as store:
            return store.census()

    def model_description(self) -> str | None:
        with open_store(self.file) as store:
            stamp = store.model()
        return stamp and stamp.description

    def sightings(self, *, out: str | Path | None = None, overwrite: bool = False) -> pd.DataFrame:
        """Each named photo, with its details."""
        if out is not None:
            outputs.check_table(Path(out), [self.file], overwrite)
        with open_store(self.file) as store:
            rule = replace(store.encounter_rule(), **self._rule)
            table = sightings_table(named_sightings(store, rule))
        if out is not None:
            frame.write_table(table, Path(out))
        return table

    def capture_history(
        self,
        occasion: str | None = None,
        *,
        surveys: Surveys | None = None,
        side: Side | None = None,
        out: str | Path | None = None,
        format: Literal["csv", "mark", "secr"] | None = None,
        traps: UserTable | None = None,
        overwrite: bool = False,
    ) -> pd.DataFrame:
        """A row for each individual, with `ch` such as 0110 and a column for each occasion.

        `occasion` is year, month, day or a column, and `surveys` lists dates or that column's
        values. The format is MARK's where `out` ends in .inp. For secr, `out` is a folder, and
        `traps` has `camera`, a position, and any `start` and `end` of each spell of work.
        """
        file = None if out is None else Path(out)
        format = format or ("mark" if file and file.suffix.lower() == ".inp" else "csv")
        if format not in FORMATS:
            raise frame.FrameError(f"no format '{format}'; {frame.suggest(format, FORMATS)}")
        if traps is not None and format != "secr":
            raise frame.FrameError("--traps is for secr; add --format secr")
        inputs = [
            Path(each) for each in (self.file, surveys, traps) if isinstance(each, str | Path)
        ]
        if file and format == "secr":
            outputs.Folder(file, outputs.SECR, overwrite).check(inputs)
        elif file:
            outputs.check_table(file, inputs, overwrite)

        with open_store(self.file) as store:
            named = named_sightings(store, replace(store.encounter_rule(), **self._rule))
            waiting = store.census().waiting
        captures = find_captures(named, occasion, surveys, side)
        if waiting:
            frame.note(f"{waiting:,} photos have no name, and count as no capture.")

        if file and format == "secr":
            captures, texts = secr_texts(captures, traps)
            for name, text in zip(outputs.SECR, texts, strict=True):
                frame.write_text(file / name, text)
        elif file and format == "mark":
            frame.write_text(file, mark_text(captures))
        elif file:
            frame.write_table(captures.table(), file)
        return captures.table()

    def _look(self) -> Looking:
        from frame_wildlife.catalog.looking import Looking

        if self._looking is None:
            self._looking = Looking(
                self.file,
                self._model,
                self._plugins,
                self._recipe,
                self._locator,
                self._rule,
                self._held,
            )
        return self._looking
