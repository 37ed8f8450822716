"""What describers and clues promise. Plugins offer them as `frame_describers` and `frame_clues`."""

from typing import NamedTuple, Protocol

import numpy as np

import frame
from frame_wildlife.search.body import Body

NO_MATCHES = np.empty((0, 4), np.float32)


class Marks(NamedTuple):
    """What a describer saw on one body."""

    points: np.ndarray
    """[N, 4]: x and y in the body's pixels, the direction in radians, and the size. A describer
    that finds neither gives the direction 0 and the size 1."""
    descriptors: np.ndarray
    """[N, D], of any numeric type. Those of one mark point the same way in every photo."""
    pattern: np.ndarray | None = None
    """The marks as a picture that spans the body: [H, W] from -1 to 1, with a mean of zero."""


@frame.contract("describer")
class Describer(Protocol):
    """Finds points on an animal, and describes each. A catalogue keeps the result.

    It may also have `variants(marks)`, which gives further descriptors [V, N, D] for a query's
    points, as they would look in other poses. One that was trained has `learnt_from`, a set of the
    keys of its training photos or of their individuals' names, and is not calibrated on those.
    """

    signature: str
    """Results are kept under this text, so it must change whenever they would."""

    def describe(self, body: Body) -> Marks:
        """Threads may call at once."""


class Proposals(NamedTuple):
    photos: np.ndarray
    """[K]: numbers in the gallery, in any order. It may list all that are shown."""
    scores: np.ndarray
    """[K]"""
    matches: dict[int, np.ndarray] = {}  # noqa: RUF012 (a default, which nothing changes)
    """For any of those photos, as in `Evidence`."""


class Evidence(NamedTuple):
    score: float
    matches: np.ndarray = NO_MATCHES
    """[M, 4]: x and y in the query's picture and in the other, as fractions of their sides."""


@frame.contract("clue")
class Clue(Protocol):
    """One kind of evidence that two photos show the same animal. It has either method, or both.

    `propose(query, gallery, shown)` gives `Proposals` among the photos whose place in the booleans
    `shown` is true.

    `score(query, other, matches)` gives `Evidence` for one pair. It is called for the best
    `shortlist` photos (an attribute) that the clues have proposed, with the points that another
    clue has matched, if any.

    `query` and `other` are each a `Subject`. A higher score means a likelier match, on any scale:
    the search measures that scale, and fits the clue's weight. If the clue reads a describer, it
    holds that one's name as `describer`.
    """

    signature: str
    """Calibrations are kept under this text, so it must change whenever the scores would."""
