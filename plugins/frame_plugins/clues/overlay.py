from functools import lru_cache

import numpy as np
from pydantic import PositiveInt

from frame_wildlife.search import Canvas, Evidence, Subject, pattern_of


class Overlay:
    """The share of the body on which two photos' patterns agree, once one is warped onto the other.

    It reads the pattern of a `describer`, for the best `shortlist` photos. The warp starts from the
    points that another clue has matched, and a photo with none scores 0.
    """

    def __init__(self, *, describer: str, shortlist: PositiveInt = 20) -> None:
        self.describer, self.shortlist = describer, shortlist
        self.signature = f"overlay 1: {shortlist}"
        self._canvas = lru_cache(1)(lambda q: Canvas(pattern_of(q, describer), q.outline.mask))

    def score(self, query: Subject, other: Subject, matches: np.ndarray) -> Evidence:
        if len(matches) < 2:
            return Evidence(0)
        canvas = self._canvas(query)
        _, correlation = canvas.laid(pattern_of(other, self.describer), query, other, matches)
        # Any stripes can be bent to agree somewhat, so only close agreement counts.
        return Evidence(canvas.share(correlation.clip(0) ** 5))
