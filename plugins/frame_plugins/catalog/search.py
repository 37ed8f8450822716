"""Ranking individuals: a shortlist by embedding, scored again by matched points."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from frame_plugins.catalog.pairs import Pairs

COSINE_WEIGHT = 10
"""In matched points. Where a coat offers few points, the embedding decides."""

PHOTOS_PER_INDIVIDUAL = 5
"""On one shortlist, so that a much photographed animal cannot crowd the others out."""


class Candidate(NamedTuple):
    """An individual, by its photo that scores best."""

    identity: str
    photo: str
    score: float
    points: int


class Gallery:
    """Photos to search among, with their names and their unit embeddings [N, D]."""

    def __init__(
        self,
        photos: Sequence[str],
        identities: Sequence[str],
        vectors: np.ndarray,
        pairs: Pairs,
        shortlist: int,
    ) -> None:
        self.photos, self.vectors, self.pairs, self.shortlist = photos, vectors, pairs, shortlist
        self.individuals, self.names = pd.factorize(np.array(identities, object))

    def rank(
        self, photo: str, vector: np.ndarray, hidden: np.ndarray | None = None
    ) -> list[Candidate]:
        """The shortlisted individuals, best first. The mask `hidden` [N] leaves photos out."""
        cosines = self.vectors @ vector
        rows = self._shortlist(cosines, hidden)
        points = self.pairs.counts(photo, [self.photos[row] for row in rows])
        scores = points + COSINE_WEIGHT * cosines[rows]
        best: dict[str, Candidate] = {}
        for at in np.argsort(-scores, kind="stable"):
            name, other = self.names[self.individuals[rows[at]]], self.photos[rows[at]]
            best.setdefault(name, Candidate(name, other, float(scores[at]), int(points[at])))
        return list(best.values())

    def _shortlist(self, cosines: np.ndarray, hidden: np.ndarray | None) -> list[int]:
        order = np.argsort(-cosines, kind="stable")
        rows: list[int] = []
        taken: Counter[int] = Counter()
        for row in order if hidden is None else order[~hidden[order]]:
            taken[self.individuals[row]] += 1
            if taken[self.individuals[row]] <= PHOTOS_PER_INDIVIDUAL:
                rows.append(row)
                if len(rows) == self.shortlist:
                    break
        return rows
