"""What a search says of a photo."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.search.calibrate import Verdict
from frame_wildlife.search.contracts import NO_MATCHES
from frame_wildlife.search.gallery import Gallery
from frame_wildlife.search.gather import Found, Search

MATCHES_KEPT = 60
SAMPLE = 100
UNCLEAR = 0.5
"""A photo with less than this share of the usual detail is too poor to match."""
BLANK = 0.08


class Candidate(NamedTuple):
    """An individual, with its photo that matches best."""

    identity: str
    photo: str
    score: float
    points: int = 0
    matches: np.ndarray = NO_MATCHES
    """Some of the points, as in `Evidence`."""
    clues: Mapping[str, float] = MappingProxyType({})
    """Each one's own score for that photo, or NaN where it gave none."""


class Answer(NamedTuple):
    sighting: Sighting
    candidates: list[Candidate]
    verdict: Verdict
    group: str | None = None
    """Where it is new or for review: a proposed name, which the photos that match it share."""


def candidate(search: Search, found: Found, row: int, score: float) -> Candidate:
    """For a row of what was found, as yet without a name."""
    photo = found.photos[row]
    points = found.matches.get(photo, NO_MATCHES)
    some = points[:: len(points) // (MATCHES_KEPT + 1) + 1].astype(np.float32)
    clues = dict(zip(search.clues, found.scores[row].tolist(), strict=True))
    return Candidate("", search.gallery.keys[photo], float(score), len(points), some, clues)


def least_detail(usual: Gallery) -> float:
    """That of a photo which is not too poor to match, beside these."""
    rows = np.unique(np.linspace(0, len(usual) - 1, SAMPLE).astype(int))
    return max(BLANK, UNCLEAR * float(np.median([usual[row].outline.detail[0] for row in rows])))
