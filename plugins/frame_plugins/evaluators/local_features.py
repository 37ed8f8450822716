"""Scoring each photo's nearest neighbours again, by the points that they share with it."""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np
from PIL.Image import Image

from frame_plugins.evaluators.reranking import Similarities, nearest_of
from frame_plugins.matchers.contract import Matcher

FEATURES_IN_MEMORY = 2000
HALF_BONUS_POINTS = 10


def with_matches(
    similarities: Similarities, photo: Callable[[int], Image], matcher: Matcher, shortlist: int
) -> Similarities:
    """Add a bonus that rises from 0 towards 1 with the points, to pairs on either's shortlist."""
    features = lru_cache(FEATURES_IN_MEMORY)(lambda number: matcher.describe(photo(number)))
    nearest = nearest_of(similarities, shortlist + 1)
    bonuses = [{number: 1.0} for number in range(len(nearest))]
    for first, others in enumerate(nearest.tolist()):
        for second in others:
            if second not in bonuses[first]:
                points = len(matcher.match(*map(features, sorted((first, second)))))
                bonus = points / (points + HALF_BONUS_POINTS)
                bonuses[first][second] = bonuses[second][first] = bonus

    def rows() -> Iterator[np.ndarray]:
        for row, own in zip(similarities(), bonuses, strict=True):
            row[list(own)] += list(own.values())
            yield row

    return rows
