"""The jobs that look at photos: opening them, taking them in, and writing what was found."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd

import frame
from frame_wildlife.catalog import assessment, enrolment, outputs
from frame_wildlife.catalog.desk import write_review
from frame_wildlife.catalog.details import keep_query_details
from frame_wildlife.catalog.embedders import Embedder, SavedModel, embed_kept, load_embedder
from frame_wildlife.catalog.intake import take_in
from frame_wildlife.catalog.proposals import groups_table, keep_proposals, matches_table
from frame_wildlife.catalog.records import Settings
from frame_wildlife.catalog.searching import Searching
from frame_wildlife.catalog.store import Store, open_store
from frame_wildlife.catalog.suspects import find_suspects
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.search.answers import Answer
from frame_wildlife.search.recipe import Identification, read_identification

Model = frame.Run | str | Path

UNCOMPARED = "The photos were compared with each other, as the catalogue has no named photo yet."


class Looking:
    """Holds the loaded model between jobs, until `held` is closed."""

    def __init__(
        self,
        file: Path,
        model: Model | None,
        plugins: frame.Plugins,
        recipe: Any,
        locator: Any,
        rule: Mapping[str, float],
        held: ExitStack,
    ) -> None:
        self.file, self.model, self.plugins = file, model, plugins
        self.recipe, self.locator, self.rule, self.held = recipe, locator, rule, held
        self._loaded: tuple[SavedModel, Embedder] | None = None

    def enroll(self, photos: str | Path, overrides: frame.Overrides) -> enrolment.Enrolled:
        recipe = self._recipe()
        saved, embedder = self._embedder(photos)
        dataset = embedder.open(photos, overrides)
        if not dataset.table["identity"].astype(bool).any():
            raise frame.FrameError(
                f"no photo in {photos} has a name; put each individual's photos in a folder of its"
                " own, list them in a table with the columns path and identity, or let"
                " `frame group` propose names"
            )
        with self._store(saved) as store:
            searching = Searching(store, recipe, self.plugins)
            taken = take_in(store, embedder, dataset, searching.locator, correcting=True)
            done = enrolment.enroll(store, taken.sightings, f"enroll {photos}")
            self._embed_changed(store)
            searching.prepare()
        return done

    def identify(
        self,
        photos: str | Path,
        overrides: frame.Overrides,
        settings: Settings,
        out: outputs.Folder,
    ) -> pd.DataFrame:
        with open_store(self.file) as store:
            self._require_names(store)
        with self._asking(photos, overrides, settings, out) as (searching, asked, empty):
            answers, explanation = searching.identify(asked)
            table = matches_table(answers, empty, list(searching.clues))
            _write(searching.store, answers, explanation, table, out)
        return table

    def group(
        self,
        photos: str | Path,
        overrides: frame.Overrides,
        settings: Settings,
        out: outputs.Folder,
    ) -> pd.DataFrame:
        with self._asking(photos, overrides, settings, out) as (searching, asked, empty):
            names = searching.store.states()
            waiting = [each for each in asked if names[each.photo] is None]
            answers: list[Answer] = []
            explanation = UNCOMPARED
            if waiting and any(names.values()):  # Else a returning animal would get a second name.
                answers, explanation = searching.identify(waiting)
            elif waiting:
                answers = searching.group(waiting)
            table = groups_table([*asked, *empty], answers, names)
            _write(searching.store, answers, explanation, table, out)
        return table

    def assess(
        self, candidate: Model | None, settings: Settings, out: outputs.Folder
    ) -> assessment.Assessment:
        out.check([self.file])
        with open_store(self.file) as store:
            self._require_names(store)
            self._keep_rule(store)
            self._embed_changed(store)
            named, own = store.sightings(), store.model()
            searching = Searching(store, self._recipe(), self.plugins, settings)
            identifier = searching.identifier()
            encounters = assessment.encounters_to_hide(identifier.known)
            vectors = None
            if candidate is not None:
                if not isinstance(candidate, frame.Run):
                    candidate = frame.load(candidate, plugins=self.plugins)
                saved = SavedModel.of_run(candidate, self.plugins)
                with load_embedder(saved, self.plugins) as embedder:
                    vectors = embed_kept(store, embedder, [each.photo for each in named])

            frame.note(identifier.explanation())
            trials = assessment.trials_of(identifier.cross_check(), encounters)
            by_model = {own.description if own else "": trials}
            if candidate is not None:
                answers = searching.identifier(vectors).cross_check()
                by_model[f"candidate: {saved.stamp.description}"] = assessment.trials_of(
                    answers, encounters
                )
                fair = assessment.unseen_by(trials, candidate.facts.get("labels", ()))
                by_model = {model: table[fair] for model, table in by_model.items()}
            groups = searching.group(named, identifier)

        found = assessment.Assessment(
            assessment.summarise(by_model),
            assessment.error_rates(by_model),
            find_suspects(trials, {each.sighting.photo: each.group for each in groups}),
        )
        for file, table in zip(out.files(), found, strict=False):
            frame.write_table(table, file)
        return found

    def reembed(self, model: Model | None) -> int:
        """With a recipe and no model, the catalogue keeps its own model."""
        with open_store(self.file) as store:
            recipe, photos = self._recipe(), list(store.identities())
            saved = None if model is None and self.recipe else self._saved(model)
            if saved and (own := store.model()) and own.fingerprint == saved.stamp.fingerprint:
                with suppress(frame.FrameError):  # Damaged embeddings are made again.
                    store.embeddings(photos)
                    saved = None
            if saved:
                with load_embedder(saved, self.plugins) as embedder:
                    store.set_model(saved.stamp, saved.files, embed_kept(store, embedder, photos))
            self.model = None
            if self.recipe:
                self._embed_changed(store)
                Searching(store, recipe, self.plugins).prepare()
        return len(photos) if saved else 0

    def prepare(self) -> None:
        """Spare the next search its wait. That search will report whatever fails here."""
        with suppress(frame.FrameError), open_store(self.file) as store:
            self._embed_changed(store)
            Searching(store, self._recipe(), self.plugins).prepare()

    def _recipe(self) -> Identification:
        """The one that was asked for, or else the catalogue's own, or else the default."""
        source = self.recipe
        if source is None and self.file.exists():
            with open_store(self.file, create=True) as store:
                source = store.setting("recipe")
        return read_identification(source, self.locator, self.plugins)

    @contextmanager
    def _asking(
        self,
        photos: str | Path,
        overrides: frame.Overrides,
        settings: Settings,
        out: outputs.Folder,
    ) -> Iterator[tuple[Searching, list[Sighting], list[Sighting]]]:
        """The search, the photos that it has taken in, and those in which no animal was found."""
        recipe = self._recipe()
        if settings.matcher is not None:  # A misspelt one is refused before the work.
            frame.Registry(self.plugins).build("matcher", settings.matcher)
        saved, embedder = self._embedder(photos)
        dataset = embedder.open(photos, overrides)
        out.check([self.file, *dataset.input_files()])
        with self._store(saved) as store:
            searching = Searching(store, recipe, self.plugins, settings)
            taken = take_in(store, embedder, dataset, searching.locator)
            asked = keep_query_details(store, taken.sightings)
            self._embed_changed(store)
            yield searching, asked, taken.empty

    def _embed_changed(self, store: Store) -> None:
        """A new box or mask, or its undo, leaves a picture without an embedding."""
        if photos := store.unembedded():
            _, embedder = self._embedder(self.file)
            store.keep_embeddings(embedder.stamp, embed_kept(store, embedder, photos))

    def _require_names(self, store: Store) -> None:
        if not store.census().photos:
            raise frame.FrameError(
                f"{self.file} has no named photo; add some with `frame enroll`, or name those of"
                " `frame group` in `frame review`"
            )

    def _saved(self, model: Model | None) -> SavedModel:
        if model is None:
            return SavedModel.pretrained(self.plugins)
        return SavedModel.of_run(model, self.plugins)

    def _embedder(self, photos: str | Path) -> tuple[SavedModel, Embedder]:
        """The model that was asked for, or else the catalogue's own, or else the pretrained one."""
        if not Path(photos).exists():
            raise frame.FrameError(f"no such file or folder: {photos}")
        saved = None
        if self.file.exists():
            with open_store(self.file, create=True) as store:
                if self._loaded and self._loaded[0].stamp == store.model():
                    return self._loaded
                if self.model is None:
                    saved = SavedModel.of_catalog(store)
        saved = saved or self._saved(self.model)
        self._loaded = saved, self.held.enter_context(load_embedder(saved, self.plugins))
        return self._loaded

    @contextmanager
    def _store(self, saved: SavedModel) -> Iterator[Store]:
        with open_store(self.file, create=True) as store:
            with store.transaction():
                if store.model() is None:
                    store.set_model(saved.stamp, saved.files, {})
                store.require_model(saved.stamp)
                self._keep_rule(store)
            self._embed_changed(store)
            yield store

    def _keep_rule(self, store: Store) -> None:
        if self.rule:
            with store.transaction():
                store.keep_setting("encounters", store.setting("encounters", {}) | dict(self.rule))
                store.reindex()


def _write(
    store: Store,
    answers: Sequence[Answer],
    explanation: str,
    table: pd.DataFrame,
    out: outputs.Folder,
) -> None:
    keep_proposals(store, answers)
    photos = list(dict.fromkeys(each.sighting.photo for each in answers))
    encounters = set(map(store.encounters().get, photos))
    if timed := sum(each is not None and each.basis == "timed" for each in encounters):
        frame.note(f"The photos form {timed:,} encounters: {store.encounter_rule()}.")
    if files := out.files():
        frame.write_table(table, files[0])
        write_review(store, files[1], photos, explanation)
