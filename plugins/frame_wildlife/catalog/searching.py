"""A catalogue as the search reads it, by the recipe that the catalogue keeps."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image

import frame
from frame_wildlife.catalog.embedders import Embedder, embed_kept
from frame_wildlife.catalog.intake import mask_kept
from frame_wildlife.catalog.kept_runs import packed
from frame_wildlife.catalog.store import DamagedPicture, Store
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.search import group
from frame_wildlife.search.answers import Answer
from frame_wildlife.search.gallery import OUTLINE, Album, Gallery, decoded
from frame_wildlife.search.gather import Search
from frame_wildlife.search.identify import Identifier
from frame_wildlife.search.recipe import read_identification, shortened
from frame_wildlife.search.shelves import Picture

EMBEDDED_AT_ONCE = 256


class Plan:
    """The parts of a search. They are built first, so that a wrong one changes nothing.

    The `matcher` and the `shortlist` change the recipe for this search alone.
    """

    def __init__(
        self,
        source: Any,
        locator: Any,
        plugins: frame.Plugins,
        error_rate: float = 0.05,
        matcher: Any = None,
        shortlist: int | None = None,
        top: int = 5,
    ) -> None:
        if not 0 < error_rate < 0.5:
            raise frame.FrameError(
                f"--error-rate is a fraction between 0 and 0.5, such as 0.05, not {error_rate}"
            )
        for name, count in {"shortlist": shortlist, "top": top}.items():
            if count is not None and count < 1:
                raise frame.FrameError(f"--{name} must be 1 or more, not {count}")
        recipe, registry = read_identification(source, locator, plugins), frame.Registry(plugins)
        if matcher is not None:  # Its faults are not the recipe's.
            registry.build("matcher", matcher)
        self.error_rate, self.top = error_rate, top
        asked = read_identification(shortened(recipe.dump(), matcher, shortlist), None, plugins)
        self.describers, self.clues = asked.build(registry)
        self.recipe, self.files = packed(recipe.dump())
        self.locator = recipe.locator(registry=registry)


class StoreShelf:
    """`vectors` stand in for the stored embeddings, and then the catalogue is left as it is."""

    def __init__(
        self,
        store: Store,
        embedder: Callable[[], Embedder],
        vectors: Mapping[str, np.ndarray] | None = None,
    ) -> None:
        self.store, self.embedder, self.vectors = store, embedder, vectors
        self._damaged: set[str] = set()
        self._unsaved: dict[tuple[str, str], bytes] = {}

    def picture(self, key: str) -> Picture:
        try:
            return self.store.image(key), self.store.on_animal(key)
        except DamagedPicture as error:
            if key not in self._damaged:
                frame.note(f"Its marks are not searched: {error}")
            self._damaged.add(key)
            return Image.new("RGB", (8, 8)), None

    def embeddings(self, keys: Sequence[str]) -> np.ndarray:
        if self.vectors:
            return np.array([self.vectors[key] for key in keys])
        if not all(map(self.store.is_embedded, keys)):
            lacking = set(self.store.unembedded(named=False))  # The clue will read the rest too.
            self.embed(sorted(lacking - self.store.wanted(lacking - set(keys))))
        return self.store.embeddings(keys)

    def embed(self, keys: Sequence[str]) -> None:
        for start in range(0, len(keys), EMBEDDED_AT_ONCE):
            embedder, some = self.embedder(), keys[start : start + EMBEDDED_AT_ONCE]
            self.store.keep_embeddings(embedder.stamp, embed_kept(self.store, embedder, some))

    def load(self, kind: str, key: str) -> bytes | None:
        return self._unsaved.get((kind, key)) or self.store.features(kind, key)

    def save(self, contents: Mapping[tuple[str, str], bytes]) -> None:
        passing = self.vectors or not self.store.writable()
        self._unsaved |= {at: v for at, v in contents.items() if passing or at[1] in self._damaged}
        if lasting := {at: v for at, v in contents.items() if at not in self._unsaved}:
            self.store.keep_features(lasting)
            outlines = {key: decoded(v) for (kind, key), v in lasting.items() if kind == OUTLINE}
            self.store.keep_detail({key: each["detail"][0] for key, each in outlines.items()})

    def holding(self, kind: str) -> set[str]:
        return self.store.holding(kind) | {key for held, key in self._unsaved if held == kind}


class Searching:
    """The catalogue keeps the plan's recipe from now on, and describes only what it lacks."""

    def __init__(self, store: Store, plan: Plan, embedder: Callable[[], Embedder]) -> None:
        self.store, self.plan, self.embedder = store, plan, embedder
        old = store.setting("recipe")
        if old and _locator_of(old) != _locator_of(plan.recipe) and store.identities():
            frame.note(
                "The new locator is for new photos. Those in the catalogue keep their masks."
            )
        if store.writable():
            store.keep_recipe(plan.recipe, plan.files)
            mask_kept(store, plan.locator)

    def identifier(
        self, vectors: Mapping[str, np.ndarray] | None = None, learnt_from: Collection[str] = ()
    ) -> Identifier:
        StoreShelf(self.store, self.embedder).embed(self.store.unembedded(named=True))
        album = Album(StoreShelf(self.store, self.embedder, vectors), self.plan.describers)
        named, rule = self.store.sightings(), self.store.encounter_rule()
        return Identifier(self.plan.clues, album, named, rule, self.plan.error_rate, learnt_from)

    def prepare(self) -> None:
        """Describe, index and calibrate, so that the next search need not."""
        if self.store.census().photos:
            self.identifier().warm_up()

    def identify(self, asked: Sequence[Sighting]) -> tuple[list[Answer], str]:
        """An answer for each photo, and how the verdicts were set. It changes no record."""
        identifier = self.identifier()
        frame.note(identifier.explanation())
        answers = identifier.identify(_distinct(asked), self.plan.top)
        return _for_each(asked, answers), identifier.explanation()

    def group(self, asked: Sequence[Sighting], named: Identifier | None = None) -> list[Answer]:
        """Whatever their names. With `named`, its clues are weighed as there."""
        album = Album(StoreShelf(self.store, self.embedder), self.plan.describers)
        search = named.search if named else Search(self.plan.clues, Gallery(album, []))
        weights, rule = named.fusion.weights if named else None, self.store.encounter_rule()
        answers = group.propose(search, _distinct(asked), rule, weights, self.plan.top)
        return _for_each(asked, answers)


def _locator_of(recipe: Mapping[str, Any]) -> str:
    return spec if isinstance(spec := recipe["locator"], str) else spec["use"]


def _distinct(asked: Sequence[Sighting]) -> list[Sighting]:
    first: dict[str, Sighting] = {}
    return [each for each in asked if first.setdefault(each.photo, each) is each]


def _for_each(asked: Sequence[Sighting], answers: Sequence[Answer]) -> list[Answer]:
    by_photo = {each.sighting.photo: each for each in answers}
    return [by_photo[each.photo]._replace(sighting=each) for each in asked]
