"""Grouping the photos that may show one animal which the catalogue lacks."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from frame_plugins.catalog.calibration import Thresholds
from frame_plugins.catalog.pairs import Pairs
from frame_plugins.catalog.progress import track
from frame_plugins.catalog.search import Gallery

NEIGHBOURS = 20
UNCALIBRATED_POINTS = 30
"""Different zebras and cows shared at most 22 points. A group is only ever a suggestion."""


def group(
    photos: Sequence[str], vectors: np.ndarray, pairs: Pairs, thresholds: Thresholds
) -> dict[str, str]:
    """A proposed name for each photo, shared by those that match well enough to be `known`."""
    gallery = Gallery(photos, photos, vectors, pairs, NEIGHBOURS)
    groups = DisjointSet(photos)
    for row, photo in enumerate(track(photos, "Grouping")):
        for other in gallery.rank(photo, vectors[row], hidden=np.arange(len(photos)) == row):
            if (
                other.score > thresholds.known_above
                if math.isfinite(thresholds.known_above)
                else other.points >= UNCALIBRATED_POINTS
            ):
                groups.merge(photo, other.photo)
    names: dict[str, str] = {}
    for members in groups.subsets():
        names |= dict.fromkeys(members, proposed_name(members))
    return names


def proposed_name(photos: Iterable[str]) -> str:
    """From a photo's digest, so that two surveys do not propose one name for two animals."""
    return f"new-{min(photos)[-8:]}"
