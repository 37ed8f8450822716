"""Every job on a catalogue, as a method that returns data.

The jobs that look at photos import their models when they run, so that the others start at once.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Literal, Self

import pandas as pd

import frame
from frame_wildlife.catalog import enrolment, mending, names, outputs
from frame_wildlife.catalog.decisions import Confirmed, confirm, photo_meant
from frame_wildlife.catalog.enrolment import Enrolled
from frame_wildlife.catalog.folders import Reading
from frame_wildlife.catalog.kept_runs import unpacked
from frame_wildlife.catalog.migrations import back_up
from frame_wildlife.catalog.store import Census, Store, Undone, open_store
from frame_wildlife.catalog.study import Study, keep_own_stations, keep_stations
from frame_wildlife.photos.sightings import Side
from frame_wildlife.recapture.answer import Answer
from frame_wildlife.recapture.clocks import Doubt, doubts, shift_of
from frame_wildlife.recapture.formats import mark_text
from frame_wildlife.recapture.histories import Sampling
from frame_wildlife.recapture.occasions import Surveys
from frame_wildlife.recapture.overview import overview
from frame_wildlife.recapture.station_tables import read_stations
from frame_wildlife.search.encounters import EncounterRule
from frame_wildlife.tables.user_tables import UserTable

if TYPE_CHECKING:
    from frame_wildlife.catalog.assess import Assessment
    from frame_wildlife.catalog.embedders import Embedder
    from frame_wildlife.catalog.intake import Intake
    from frame_wildlife.catalog.searching import Plan, Searching
    from frame_wildlife.photos.photos import Photos

MANY_CHANGES = 100
"""After so many, `confirm` brings the search up to date. Fewer cost the next search little."""
FORMATS = ("csv", "mark", "secr")
UNCOMPARED = "The photos were compared with each other, as the catalogue has no named photo yet."


class Catalog:
    """A catalogue of individuals in one file, which `enroll` or `group` makes.

    `model` is a run or its folder. Without it, a catalogue uses the model that it holds, and a new
    one a pretrained backbone. `recipe` says how animals are found, described and compared. It,
    `locator`, `encounter_minutes` and `encounter_metres` are remembered once a job has used them.
    Each job opens the file for itself, so others may use it meanwhile; `with` only frees the model
    at the end.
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
        self._loaded: Embedder | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._loaded = None
        self._held.close()

    def __repr__(self) -> str:
        return f"Catalog({str(self.file)!r})"

    # Looking at photos

    def enroll(
        self, photos: str | Path, overrides: frame.Overrides = (), *, station: str | None = None
    ) -> Enrolled:
        """Add photos of named individuals. Their table may also correct those that are there.

        Here and below, `station` is where all the photos were taken, whatever their folders say.
        """
        plan, embedder = self._plan(), self._embedder(photos)
        dataset = embedder.open(photos, overrides)
        if not dataset.table["identity"].astype(bool).any():
            raise frame.FrameError(
                f"no photo in {photos} has a name; put each individual's photos in a folder of its"
                " own, list them in a table with the columns path and identity, or let"
                " `frame group` propose names"
            )
        with self._taking_in(plan, embedder, dataset, photos, station, True) as (searching, taken):
            done = enrolment.enroll(searching.store, taken.sightings, f"enroll {photos}")
            searching.prepare()
        return done

    def add(
        self, photos: str | Path, overrides: frame.Overrides = (), *, station: str | None = None
    ) -> tuple[int, int]:
        """Take in photos for a later `group`, and count their animals and the empty frames."""
        nowhere = outputs.Folder(None, {}, False)
        with self._asking(self._plan(), photos, overrides, station, nowhere) as (_, taken):
            return len(taken.sightings), len(taken.empty)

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
        station: str | None = None,
        overwrite: bool = False,
    ) -> pd.DataFrame:
        """The best individuals for each photo, and a verdict: the rows of `out`/matches.csv."""
        self._require_names()
        plan = self._plan(error_rate, matcher, shortlist, top)
        folder = outputs.Folder(out, outputs.IDENTIFY, overwrite)
        with self._asking(plan, photos, overrides, station, folder) as (searching, (asked, empty)):
            answers, explanation = searching.identify(asked)
            table = outputs.matches_table(answers, empty, plan.clues)
            folder.report(searching.store, answers, explanation, table)
        return table

    def group(
        self,
        photos: str | Path | None = None,
        overrides: frame.Overrides = (),
        *,
        out: str | Path | None = None,
        error_rate: float = 0.05,
        matcher: str | dict[str, Any] | None = None,
        shortlist: int | None = None,
        station: str | None = None,
        overwrite: bool = False,
    ) -> pd.DataFrame:
        """Propose individuals among unnamed photos, for review: the rows of `out`/groups.csv.

        With no `photos` it takes all that wait in the catalogue, from whichever cards.
        """
        plan = self._plan(error_rate, matcher, shortlist)
        folder = outputs.Folder(out, outputs.GROUP, overwrite)
        if photos is None and (overrides or station):
            raise frame.FrameError("options for reading photos need the path of some photos")
        asking = (
            self._waiting(plan, folder)
            if photos is None
            else self._asking(plan, photos, overrides, station, folder)
        )
        with asking as (searching, (asked, empty)):
            states = searching.store.states()
            waiting = [each for each in asked if states[each.photo] is None]
            if waiting and any(states.values()):  # Else a returning animal would get a second name.
                answers, explanation = searching.identify(waiting)
            else:
                answers, explanation = searching.group(waiting) if waiting else [], UNCOMPARED
            table = outputs.groups_table([*asked, *empty], answers, states)
            folder.report(searching.store, answers, explanation, table)
        return table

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
        from frame_wildlife.catalog.assess import assess

        folder = outputs.Folder(out, outputs.ASSESS, overwrite)
        folder.check([self.file])
        self._require_names()
        plan = self._plan(error_rate, matcher, shortlist)
        with open_store(self.file) as store:
            found = assess(self._searching(store, plan), model, self._plugins)
        folder.write(*found)
        return found

    def reembed(self, model: frame.Run | str | Path | None = None) -> int:
        """Move to another model, or to the recipe given, or else to the pretrained model.

        It counts the photos that were embedded again.
        """
        from frame_wildlife.catalog.embedders import SavedModel, change_model

        model, count = self._model if model is None else model, 0
        with open_store(self.file) as store:
            plan = self._plan() if self._recipe else None
            if model is not None or not plan:
                count = change_model(store, SavedModel.of(model, self._plugins), self._plugins)
            self._model = None
            if plan:
                self._searching(store, plan).prepare()
        return count

    @contextmanager
    def searching(self) -> Iterator[Searching]:
        """The search of its named photos, for a job that is built on it."""
        self._require_names()
        plan = self._plan()
        with self, open_store(self.file) as store:
            yield self._searching(store, plan)

    def adopt(self, replaced: Mapping[str, Any], summary: str) -> None:
        """Move from that stored recipe to the one given, as an action that `undo` takes back."""
        plan = self._plan()
        with self, open_store(self.file) as store:
            store.change_recipe(replaced, plan.recipe, plan.files, summary)
            self._searching(store, plan).prepare()

    # Names

    def confirm(self, decisions: UserTable, *, as_written: bool = False) -> Confirmed:
        """Name the photos in a table of `path` or `photo`, and `identity`: all of them, or none.

        `unknown` sets a photo aside. A name that was renamed or merged away follows that change,
        and a row that was confirmed before reverses no later one, unless `as_written`.
        """
        with open_store(self.file) as store:
            done = confirm(store, decisions, as_written)
        if done.changed >= MANY_CHANGES:
            # It spares the next search its wait. That search will report whatever fails here.
            with suppress(frame.FrameError), open_store(self.file) as store:
                self._searching(store, self._plan()).prepare()
        return done

    def rename(self, old: str, new: str) -> int:
        """Give an individual a name that no other has, and count its photos."""
        with open_store(self.file) as store:
            return names.rename(store, old, new).changed

    def merge(self, duplicate: str, kept: str) -> int:
        """Make two individuals one, under the second name, and count the photos that it has."""
        with open_store(self.file) as store, store.transaction():
            names.merge(store, duplicate, kept)
            return len(store.photos_of(str(names.Names(store).spelling(kept))))

    def split(self, photos: Iterable[str], new: str) -> int:
        """Make a new individual of some photos of another, given by path or by key."""
        with open_store(self.file) as store, store.transaction():
            return names.split(store, [photo_meant(store, each) for each in photos], new).changed

    def undo(self) -> Undone:
        """Take back the latest change of names or details, or what was last learnt."""
        with open_store(self.file) as store:
            return store.undo()

    def redo(self) -> Undone:
        """Make the latest undone change again, unless its photos or names have changed since."""
        with open_store(self.file) as store:
            return store.redo()

    # Mending. A photo is given by its path or its key, and `undo` takes each change back.

    def correct(self, photos: Iterable[str], **cells: str) -> int:
        """Give photos another `date`, `side` or `station`, and count those that changed."""
        with open_store(self.file) as store, store.transaction():
            return mending.correct(store, [photo_meant(store, p) for p in photos], cells).changed

    def remove(self, photos: Iterable[str]) -> int:
        """Take photos out of the study. They stay out if their card is added again."""
        with open_store(self.file) as store, store.transaction():
            return mending.remove(store, [photo_meant(store, each) for each in photos]).changed

    def draw_box(self, photo: str, box: Sequence[float], *, beside: bool = False) -> None:
        """Give a photo a box in shares of its sides, or with `beside` a second animal."""
        with open_store(self.file) as store:
            mending.draw_box(store, photo_meant(store, photo), box, beside)

    def shift_clock(
        self, photo: str, true_time: str | None = None, *, by: str | None = None
    ) -> int:
        """Shift every frame of this photo's card that ran on the same clock, and count them.

        Give either the photo's `true_time`, or the shift, as in "+1h" or "-365d".
        """
        if (true_time is None) == (by is None):
            raise frame.FrameError("give either the photo's true time, or a shift with --by")
        with open_store(self.file) as store, store.transaction():
            photo = photo_meant(store, photo)
            step = shift_of(by) if by else mending.shift_to(store.sighting(photo), true_time or "")
            return mending.shift(store, mending.on_its_clock(store, photo), step).changed

    def set_stations(self, table: UserTable, *, replace: bool = False) -> None:
        """Keep a table of stations and deployments. It adds to those held, and corrects them."""
        news = read_stations(table, "the stations")
        name = "" if isinstance(table, pd.DataFrame) else f" {Path(table).name}"
        with open_store(self.file, create=True) as store:
            keep_stations(store, news, f"stations{name}", replace)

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
            table = outputs.sightings_table(Study(store, rule=self._rule).at_stations())
        if out is not None:
            frame.write_table(table, Path(out))
        return table

    def stations(self) -> pd.DataFrame:
        """A row for each station, listed or found on the cards: its effort, and what it saw."""
        with open_store(self.file) as store:
            return overview(Study(store).effort)

    def doubtful_clocks(self) -> list[Doubt]:
        """The cards whose clocks were reset, or disagree with the fieldwork."""
        with open_store(self.file) as store:
            return doubts(Study(store).effort)

    def abundance(
        self,
        occasion: str | None = None,
        *,
        surveys: Surveys | None = None,
        side: Side | None = None,
        start: str | None = None,
        end: str | None = None,
        day_starts: str | None = None,
        density: bool = False,
    ) -> Answer:
        """The size of a closed population, by days of the latest season unless told otherwise.

        With `density`, R's secr is run too.
        """
        with open_store(self.file) as store:
            study = Study(store, day_starts, rule=self._rule)
        found = study.answer(Sampling(occasion, surveys, side, start, end), density)
        for note in found.notes:
            frame.note(note)
        return found

    def capture_history(
        self,
        occasion: str | None = None,
        *,
        surveys: Surveys | None = None,
        side: Side | None = None,
        out: str | Path | None = None,
        format: Literal["csv", "mark", "secr"] | None = None,
        traps: UserTable | None = None,
        start: str | None = None,
        end: str | None = None,
        day_starts: str | None = None,
        overwrite: bool = False,
    ) -> pd.DataFrame:
        """A row for each individual, with `ch` such as 0110 and a column for each occasion.

        `occasion` is year, month, week, day, "5d" or a column, and `surveys` lists dates or that
        column's values. Only the dates from `start` to `end` count, and a day may begin at another
        time than midnight, as "12:00". The format is MARK's where `out` ends in .inp. For secr,
        `out` is a folder, and `traps` takes the place of the catalogue's own stations.
        """
        file = None if out is None else Path(out)
        format = format or ("mark" if file and file.suffix.lower() == ".inp" else "csv")
        if format not in FORMATS:
            raise frame.FrameError(f"no format '{format}'; {frame.suggest(format, FORMATS)}")
        if traps is not None and format != "secr":
            raise frame.FrameError(
                "--traps is for secr; add --format secr, or keep the table with `frame stations`"
            )
        inputs = [
            Path(each) for each in (self.file, surveys, traps) if isinstance(each, str | Path)
        ]
        if file and format == "secr":
            outputs.Folder(file, outputs.SECR, overwrite).check(inputs)
        elif file:
            outputs.check_table(file, inputs, overwrite)

        listed = None if traps is None else read_stations(traps, "--traps")
        with open_store(self.file) as store:
            study = Study(store, day_starts, listed, self._rule)
        sampling = Sampling(occasion, surveys, side, start, end)
        captures, texts = (
            study.secr(sampling) if format == "secr" else (study.captures(sampling), {})
        )
        if file and format == "secr":
            for name, text in texts.items():
                frame.write_text(file / name, text)
        elif file and format == "mark":
            frame.write_text(file, mark_text(captures))
        elif file:
            frame.write_table(captures.table(), file)
        for note in captures.notes:
            frame.note(note)
        return captures.table()

    # The steps that the jobs on photos share

    def _plan(self, *settings: Any) -> Plan:
        """By the recipe that was asked for, or else the catalogue's own, or else the default."""
        from frame_wildlife.catalog.searching import Plan

        with TemporaryDirectory(prefix="frame-runs-") as scratch:
            recipe = self._recipe
            if self.file.exists():
                with open_store(self.file, create=True) as store:
                    recipe = store.setting("recipe") if recipe is None else recipe
                    recipe = unpacked(recipe, store.kept_file, Path(scratch))
            return Plan(recipe, self._locator, self._plugins, *settings)

    def _embedder(self, photos: str | Path) -> Embedder:
        """The model that was asked for, or else the catalogue's own, or else the pretrained one."""
        from frame_wildlife.catalog.embedders import SavedModel, load_embedder

        if not Path(photos).exists():
            raise frame.FrameError(f"no such file or folder: {photos}")
        saved = None
        if self.file.exists():
            with open_store(self.file, create=True) as store:
                if self._loaded and self._loaded.stamp == store.model():
                    return self._loaded
                saved = SavedModel.of_catalog(store) if self._model is None else None
        saved = saved or SavedModel.of(self._model, self._plugins)
        self._loaded = self._held.enter_context(load_embedder(saved, self._plugins))
        return self._loaded

    @contextmanager
    def _asking(
        self,
        plan: Plan,
        photos: str | Path,
        overrides: frame.Overrides,
        station: str | None,
        out: outputs.Folder,
    ) -> Iterator[tuple[Searching, Intake]]:
        """Take in photos as questions, which change no record."""
        embedder = self._embedder(photos)
        dataset = embedder.open(photos, overrides)
        out.add_pages(frame.Registry(self._plugins))
        out.check([self.file, *dataset.input_files()])
        with self._taking_in(plan, embedder, dataset, photos, station, False) as (searching, taken):
            asked = enrolment.keep_query_details(searching.store, taken.sightings)
            yield searching, taken._replace(sightings=asked)

    @contextmanager
    def _waiting(self, plan: Plan, out: outputs.Folder) -> Iterator[tuple[Searching, Intake]]:
        from frame_wildlife.catalog.intake import Intake

        out.add_pages(frame.Registry(self._plugins))
        out.check([self.file])
        with open_store(self.file) as store:
            states = store.states()
            waiting = [each for each in store.all_sightings() if states[each.photo] is None]
            yield self._searching(store, plan), Intake(waiting, [])

    @contextmanager
    def _taking_in(
        self,
        plan: Plan,
        embedder: Embedder,
        dataset: Photos,
        root: str | Path,
        station: str | None,
        enrolling: bool,
    ) -> Iterator[tuple[Searching, Intake]]:
        from frame_wildlife.catalog.intake import take_in

        with open_store(self.file, create=True) as store:
            reading = Reading(Path(root), enrolling, station, store.individuals())
            with store.transaction():
                if store.model() is None:
                    store.set_model(embedder.stamp, embedder.files, {})
                store.require_model(embedder.stamp)
            searching = self._searching(store, plan)
            taken = take_in(store, embedder, dataset, plan.locator, reading)
            keep_own_stations(store, dataset.stations_file)
            yield searching, taken
            for each in doubts(Study(store).effort):
                frame.note(f"{each} `frame clock` shifts it.")

    def _searching(self, store: Store, plan: Plan) -> Searching:
        from frame_wildlife.catalog.searching import Searching

        if self._rule:
            with store.transaction():
                store.keep_setting("encounters", store.setting("encounters", {}) | self._rule)
                store.reindex()
        return Searching(store, plan, lambda: self._embedder(self.file))

    def _require_names(self) -> None:
        if not self.census().photos:
            raise frame.FrameError(
                f"{self.file} has no named photo; add some with `frame enroll`, or name those of"
                " `frame group` in `frame review`"
            )
