"""Running a matcher on a catalogue's photos, without describing or matching any of them twice."""

from collections.abc import Sequence
from functools import lru_cache
from io import BytesIO

import numpy as np
import safetensors.numpy
from PIL import Image

from frame_plugins.catalog.store import Catalog
from frame_plugins.matchers.contract import Features, Matcher

FEATURES_IN_MEMORY = 2000


class Pairs:
    def __init__(self, catalog: Catalog, matcher: Matcher) -> None:
        self.catalog, self.matcher = catalog, matcher
        self._features = lru_cache(FEATURES_IN_MEMORY)(self._load_features)
        self._unsaved: dict[str, bytes] = {}

    def points(self, photo: str, other: str) -> np.ndarray:
        """[M, 4], as `Matcher.match` gives them, and the same whichever photo is named first."""
        if other < photo:
            return self.points(other, photo)[:, [2, 3, 0, 1]]
        return self.matcher.match(self._features(photo), self._features(other))

    def counts(self, photo: str, others: Sequence[str]) -> np.ndarray:
        """How many points `photo` shares with each of `others`."""
        counts = self.catalog.pairs(self.matcher.signature, photo)
        if fresh := {o: len(self.points(photo, o)) for o in others if o not in counts}:
            with self.catalog.transaction():  # One commit, since each waits for the disk.
                self.catalog.keep_pairs(self.matcher.signature, photo, fresh)
                while self._unsaved:
                    self.catalog.keep_features(self.matcher.signature, *self._unsaved.popitem())
            counts |= fresh
        return np.array([counts[other] for other in others], int)

    def _load_features(self, photo: str) -> Features:
        stored = self.catalog.features(self.matcher.signature, photo)
        if stored is None:
            described = self.matcher.describe(Image.open(BytesIO(self.catalog.picture(photo))))
            stored = safetensors.numpy.save(
                {name: np.ascontiguousarray(array) for name, array in described.items()}
            )
            self._unsaved[photo] = stored
        return safetensors.numpy.load(stored)
