"""A catalogue as the search reads it, by the recipe that the catalogue keeps."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image

import frame
from frame_wildlife.catalog import pictures
from frame_wildlife.catalog.records import DamagedPicture, Settings
from frame_wildlife.catalog.store import Store
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.search import group
from frame_wildlife.search.answers import Answer
from frame_wildlife.search.gallery import Album, Gallery
from frame_wildlife.search.gather import Search
from frame_wildlife.search.identify import Identifier
from frame_wildlife.search.recipe import Identification, read_identification, shortened
from frame_wildlife.search.shelves import Picture


class StoreShelf:
    """`vectors` stand in for the stored embeddings, and then the catalogue is left as it is."""

    def __init__(self, store: Store, vectors: Mapping[str, np.ndarray] | None = None) -> None:
        self.store, self.vectors = store, vectors
        self._damaged: set[str] = set()
        self._unsaved: dict[tuple[str, str], bytes] = {}

    def picture(self, key: str) -> Picture:
        try:
            return self.store.image(key), pictures.mask_of(self.store, key)
        except DamagedPicture as error:
            if key not in self._damaged:
                frame.note(f"Its marks are not searched: {error}")
            self._damaged.add(key)
            return Image.new("RGB", (8, 8)), None

    def embeddings(self, keys: Sequence[str]) -> np.ndarray:
        return (
            np.array([self.vectors[k] for k in keys])
            if self.vectors
            else self.store.embeddings(keys)
        )

    def load(self, kind: str, key: str) -> bytes | None:
        return self._unsaved.get((kind, key)) or self.store.features(kind, key)

    def save(self, contents: Mapping[tuple[str, str], bytes]) -> None:
        passing = self.vectors or not self.store.writable()
        self._unsaved |= {at: v for at, v in contents.items() if passing or at[1] in self._damaged}
        if lasting := {at: v for at, v in contents.items() if at not in self._unsaved}:
            self.store.keep_features(lasting)

    def holding(self, kind: str) -> set[str]:
        return self.store.holding(kind) | {key for held, key in self._unsaved if held == kind}


class Searching:
    """The catalogue keeps this recipe from now on, and describes only what it lacks for it."""

    def __init__(
        self,
        store: Store,
        recipe: Identification,
        plugins: frame.Plugins,
        settings: Settings | None = None,
    ) -> None:
        self.store, self.settings = store, settings or Settings()
        own, registry, old = recipe.dump(), frame.Registry(plugins), store.setting("recipe")
        asked = shortened(own, self.settings.matcher, self.settings.shortlist)
        self.describers, self.clues = read_identification(asked, None, plugins).build(registry)
        self.locator = recipe.locator(registry=registry)
        if old and _name(old["locator"]) != recipe.locator.name and store.identities():
            frame.note(
                "The new locator is for new photos. Those in the catalogue keep their masks."
            )
        if store.writable():
            store.keep_setting("recipe", own)
            pictures.mask_kept(store, self.locator)

    def identifier(self, vectors: Mapping[str, np.ndarray] | None = None) -> Identifier:
        album = Album(StoreShelf(self.store, vectors), self.describers)
        named, rule = self.store.sightings(), self.store.encounter_rule()
        return Identifier(self.clues, album, named, rule, self.settings.error_rate)

    def prepare(self) -> None:
        """Describe, index and calibrate, so that the next search need not."""
        if self.store.census().photos:
            self.identifier().warm_up()

    def identify(self, asked: Sequence[Sighting]) -> tuple[list[Answer], str]:
        """An answer for each photo, and how the verdicts were set. It changes no record."""
        identifier = self.identifier()
        frame.note(identifier.explanation())
        return _for_each(
            asked, identifier.identify(_distinct(asked), self.settings.top)
        ), identifier.explanation()

    def group(self, asked: Sequence[Sighting], named: Identifier | None = None) -> list[Answer]:
        """Whatever their names. With `named`, its clues are weighed as there."""
        album = Album(StoreShelf(self.store), self.describers)
        search = named.search if named else Search(self.clues, Gallery(album, []))
        weights, rule = named and named.fusion.weights, self.store.encounter_rule()
        return _for_each(
            asked, group.propose(search, _distinct(asked), rule, weights, self.settings.top)
        )


def _name(spec: str | Mapping[str, str]) -> str:
    return spec if isinstance(spec, str) else spec["use"]


def _distinct(asked: Sequence[Sighting]) -> list[Sighting]:
    first: dict[str, Sighting] = {}
    return [each for each in asked if first.setdefault(each.photo, each) is each]


def _for_each(asked: Sequence[Sighting], answers: Sequence[Answer]) -> list[Answer]:
    by_photo = {each.sighting.photo: each for each in answers}
    return [by_photo[each.photo]._replace(sighting=each) for each in asked]
