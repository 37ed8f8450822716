"""A retrieval's ranking query by query, and what a random ranking would score."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from frame_wildlife.reports import Breakdown
from frame_wildlife.search import METRICS, scores_of

ANSWERS = 5


class Query(NamedTuple):
    """One photo against the N that it may be matched with."""

    row: int
    gallery: np.ndarray
    """[N]: their rows in the table."""
    similarity: np.ndarray
    """[N]"""
    right: np.ndarray
    """[N]: whether each shows the same individual."""


def break_down(queries: Iterable[Query]) -> Breakdown:
    """Of the queries that have a match. A tie counts against the match."""
    samples, floors, answers = {}, [], []
    for row, gallery, similarity, right in (query for query in queries if query.right.any()):
        order = np.lexsort((right, -similarity))
        ranks = 1 + np.flatnonzero(right[order])
        samples[row] = scores_of(ranks)
        floors.append(_by_chance(len(ranks), len(order)))
        for rank in sorted({*range(1, min(ANSWERS, len(order)) + 1), int(ranks[0])}):
            at = order[rank - 1]
            answers.append((row, rank, gallery[at], similarity[at], right[at]))
    return Breakdown(
        pd.DataFrame.from_dict(samples, orient="index", columns=list(METRICS)),
        pd.DataFrame(answers, columns=["row", "rank", "match", "score", "right"]),
        dict(zip(METRICS, np.mean(floors, 0).tolist(), strict=True)),
        "random ranking",
        pd.DataFrame(floors, list(samples), list(METRICS)),
    )


@cache
def _by_chance(matches: int, photos: int) -> tuple[float, ...]:
    """The mean of each metric over every order of the photos."""
    ranks = np.arange(1, photos + 1)
    others_above = (ranks - 1) * (matches - 1) / max(1, photos - 1)
    # The chance that the first match has each rank; from the other end, that the last one has.
    none_so_far = np.cumprod(((photos - matches - ranks + 1) / (photos - ranks + 1)).clip(0))
    first = -np.diff(none_so_far, prepend=1)
    inp = float(first[::-1] @ (matches / ranks))
    return ((1 + others_above) / ranks).mean(), first[0], first[:5].sum(), inp
