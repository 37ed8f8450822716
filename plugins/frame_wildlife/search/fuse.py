"""One score from all the evidence, with no word on what any clue is.

A clue's scores are measured against those that it gives to wrong photos, so that any scale will do.
All clues then start with the same weight, and named photos show which deserve more.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from scipy.stats import rankdata

from frame_wildlife.search.gather import Found, Search

RIVALS = 10
"""A clue's scale is that of so many best wrong photos, since only those compete with a match."""
START, LEAST = 0.5, 0.01
"""Weights. A clue that is asked keeps a little, so that a ranking never falls to a tie."""
STIFFNESS = 10
"""The pull towards equal weights counts as about so many queries."""
FITTED_AMONG = 50
LEAST_TRIALS = 15
GOOD = 0.7
"""Of the log likelihood that the best clue gains alone."""
STRONG, WORTH = 0.5, 2
"""A clue with less than this share of the greatest weight must add so much log likelihood."""


class Fusion(NamedTuple):
    """Each has a value for every clue."""

    floors: np.ndarray
    units: np.ndarray
    weights: np.ndarray

    @classmethod
    def measured(cls, wrong: Sequence[Found], every: Sequence[Found]) -> "Fusion":
        """With equal weights, from searches that found only `wrong` photos, and from any others."""
        floors, units = [], []
        for clue in range(wrong[0].scores.shape[1]):
            rivals, seen = (_best(kind, clue) for kind in (wrong, [*wrong, *every]))
            floors.append(np.quantile(rivals, 0.05))
            # A clue that gives every wrong photo the same score is not infinitely sure.
            units.append(max(rivals.std(), np.ptp(seen) / 300) or np.inf)
        return cls(np.array(floors), np.array(units), np.full(len(units), START))

    def standard(self, found: Found) -> np.ndarray:
        """[K, clues], where 0 is no evidence."""
        return np.nan_to_num((found.scores - self.floors) / self.units)

    def by_photo(self, found: Found) -> np.ndarray:
        return self.standard(found) @ self.weights

    def by_individual(self, found: Found, individuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those that were found [I], and each clue's best evidence for them [I, clues]."""
        present, rows = np.unique(individuals[found.photos], return_inverse=True)
        evidence = np.full((len(self.weights), len(present)), -np.inf)
        for best, scores in zip(evidence, self.standard(found).T, strict=True):
            np.maximum.at(best, rows, scores)
        return present, evidence.T

    def ranked(self, found: Found, individuals: np.ndarray) -> tuple[np.ndarray, ...]:
        """The individuals, best first, with the row of each one's best photo, and their scores."""
        present, evidence = self.by_individual(found, individuals)
        by_photo = np.argsort(-self.by_photo(found), kind="stable")
        rows = by_photo[np.unique(individuals[found.photos[by_photo]], return_index=True)[1]]
        order = np.argsort(-(scores := evidence @ self.weights), kind="stable")
        return present[order], rows[order], scores[order]

    def fitted(
        self, trials: Sequence[tuple[Found, int]], individuals: np.ndarray, free: np.ndarray
    ) -> "Fusion":
        return self._replace(weights=self.best_weights(trials, individuals, free)[0])

    def best_weights(
        self, trials: Sequence[tuple[Found, int]], individuals: np.ndarray, free: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """Those under which each trial's own individual is likeliest among the others, and the
        negative log likelihood that is left. A clue that is not `free` gets none."""
        clues = np.zeros((len(trials), 1 + FITTED_AMONG, len(free)))
        absent = np.zeros(clues.shape[:2])
        for at, (found, own) in enumerate(trials):
            present, evidence = self.by_individual(found, individuals)
            others = evidence[present != own]
            others = others[np.argsort(-others.sum(axis=1))[:FITTED_AMONG]]
            clues[at, 0] = evidence[present == own].sum(axis=0)
            clues[at, 1 : 1 + len(others)], absent[at, 1 + len(others) :] = others, -np.inf
        clues = clues[..., free]

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            chances, moved = log_softmax(clues @ weights + absent, axis=1), weights - START
            slope = np.einsum("qi,qic->c", np.exp(chances), clues) - clues[:, 0].sum(axis=0)
            return STIFFNESS * (moved @ moved) / 2 - chances[:, 0].sum(), slope + STIFFNESS * moved

        weights, start = np.zeros(len(free)), np.full(free.sum(), START)
        if free.any():
            weights[free] = minimize(loss, start, jac=True, bounds=[(LEAST, None)] * len(start)).x
        return weights, loss(weights[free])[0] - STIFFNESS * (
            (weights[free] - START) ** 2
        ).sum() / 2


def useful(
    trials: Sequence[tuple[Found, int]], individuals: np.ndarray, search: Search
) -> np.ndarray:
    """Which clues to go on asking: those that beat chance alone, and that add to the others."""
    proposing, describers = search.proposing(), search.describers()
    if len(trials) < LEAST_TRIALS:
        return np.ones(len(proposing), bool)
    kept = np.array([_tells(trials, individuals, *each) for each in enumerate(proposing)])
    if not (kept & proposing).any():
        return np.ones(len(proposing), bool)
    wrong = [found.only(individuals[found.photos] != own) for found, own in trials]
    fusion = Fusion.measured(wrong, [found for found, _ in trials])
    weights, loss = fusion.best_weights(trials, individuals, kept)
    singly = np.eye(len(kept), dtype=bool) & kept
    blind = fusion.best_weights(trials, individuals, np.zeros_like(kept))[1]
    alone = blind - np.array([fusion.best_weights(trials, individuals, e)[1] for e in singly])
    for clue in np.argsort(alone)[:-1].tolist():
        others = kept & (np.arange(len(kept)) != clue)
        siblings = others & (describers == (describers[clue] or ""))
        # Good clues stand in for each other in so few trials, so one that does well alone stays,
        # unless it only scores, and nothing else is left to read its describer.
        costly = describers[clue] and not proposing[clue] and not siblings.any()
        good = alone[clue] >= GOOD * alone.max() and not costly
        # A clue that scores others' proposals needs them, and above all those of its own describer.
        strong = weights >= STRONG * weights.max()
        needed = strong[clue] or (proposing[clue] and (strong & siblings & ~proposing).any())
        if kept[clue] and (others & proposing).any() and not (good or needed):
            without, its_loss = fusion.best_weights(trials, individuals, others)
            if its_loss < loss + WORTH:
                kept, weights, loss = others, without, its_loss
    return kept


def _tells(
    trials: Sequence[tuple[Found, int]], individuals: np.ndarray, clue: int, proposing: bool
) -> bool:
    """Whether it ranks its best right photo clearly higher than the best of as many by lot.

    The other right photos may well show another side.
    """
    gains = []
    for found, own in trials:
        scores, right = found.scores[:, clue], individuals[found.photos] == own
        scored = ~np.isnan(scores) | proposing
        scores, right = np.nan_to_num(scores[scored], nan=-np.inf), right[scored]
        if right.any() and not right.all():
            ranks, above = rankdata(scores) / len(scores), np.arange(len(scores), 0, -1)
            none_so_high = np.cumprod((1 - right.sum() / above).clip(0))
            by_lot = np.sort(ranks)[::-1] @ -np.diff(none_so_high, prepend=1)
            gains.append(ranks[right].max() - by_lot)
    return len(gains) < LEAST_TRIALS or np.mean(gains) > 2.5 * np.std(gains) / np.sqrt(len(gains))


def _best(searches: Sequence[Found], clue: int) -> np.ndarray:
    best = np.concatenate([-np.sort(-each.scores[:, clue])[:RIVALS] for each in searches])
    return np.zeros(1) if np.isnan(best).all() else best[~np.isnan(best)]
