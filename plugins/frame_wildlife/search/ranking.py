"""A split's photos ranked against each other, and the contract of a protocol that scores that."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import pandas as pd

import frame

METRICS = ("mAP", "rank1", "rank5", "mINP")

Easy = Callable[[int, np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Ranking:
    """Of N named photos, which are numbered from 0."""

    table: pd.DataFrame
    """The dataset's row for each."""
    labels: np.ndarray
    """[N]: a number for each one's individual."""
    rows: Callable[[], Iterator[np.ndarray]]
    """Each call goes through the photos, and gives the similarities [N] of each to them all."""
    asked: np.ndarray
    searched: np.ndarray
    """[N]: whether each is a query, and whether it is in the gallery. Most are both."""

    def scores(self, prefix: str = "", easy: Easy | None = None) -> dict[str, float]:
        """The mean of each metric over the queries that have a match, or nothing if none has.

        `easy(query, matches)` marks the matches that count neither for the query nor against it. A
        tie counts against the match.
        """
        each = []
        for query, similarity in enumerate(self.rows()):
            if self.asked[query] and len(own := self.matches_of(query, easy)):
                matches = np.sort(similarity[own])[::-1]
                # Only strangers above the worst match affect a rank, and their values are enough.
                above = np.flatnonzero(similarity >= matches[-1])
                strange = self.searched[above] & (self.labels[above] != self.labels[query])
                rivals = np.sort(similarity[above[strange]])
                ahead = len(rivals) - rivals.searchsorted(matches)
                each.append(scores_of(ahead + np.arange(1, len(matches) + 1)))
        means = np.mean(each, 0).tolist() if each else []
        return {prefix + name: mean for name, mean in zip(METRICS, means, strict=False)}

    def matches_of(self, query: int, easy: Easy | None = None) -> np.ndarray:
        """The other photos of its individual that it is to find."""
        own = self._members[self.labels[query]]
        own = own[(own != query) & self.searched[own]]
        return own[~easy(query, own)] if easy else own

    def groups(self, column: str) -> np.ndarray | None:
        """[N]: a number for each one's value in a column, or -1. None if no photo has one."""
        if column not in self.table:
            return None
        values = self.table[column].fillna("").astype(str)
        values = values.str[:10] if column == "date" else values  # The day, not the time.
        return pd.factorize(values.mask(values == ""))[0] if (values != "").any() else None

    @cached_property
    def _members(self) -> dict[int, np.ndarray]:
        return pd.Series(self.labels).groupby(self.labels).indices


def scores_of(ranks: np.ndarray) -> tuple[float, ...]:
    """The `METRICS` of one query, from its matches' ranks in order, counted from 1."""
    precision = np.arange(1, len(ranks) + 1) / ranks
    return precision.mean(), float(ranks[0] <= 1), float(ranks[0] <= 5), precision[-1]


@frame.contract("protocol")
class ScoringProtocol(Protocol):
    """A benchmark's own way to score a ranking. Plugins offer them as `frame_protocols`.

    Its constructor is offered the dataset's whole `table`, so that it can refuse data that lacks
    what it needs before any training.
    """

    def score(self, ranking: Ranking) -> dict[str, float]:
        """Under names of its own. It is empty for a split to which the protocol does not apply."""
