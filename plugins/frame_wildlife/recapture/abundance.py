"""How many animals there are in a closed population, from the histories of those that were seen.

Animal i is seen on occasion t with the chance 1 - exp(-rate[t] * gain[i]). Each occasion has its
own rate, so a broken trap or a wet week needs no model. The gains follow a gamma distribution with
a mean of 1. With no spread this is Otis's model M(t), and with some it is M(th), where some animals
are seen far more readily than others. A small study seldom tells which holds, so the likelihoods of
several spreads are averaged.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, roots_genlaguerre

SPREADS = {0.0: 0.75, 0.25: 0.075, 0.5: 0.075, 0.75: 0.05, 1.0: 0.05}
"""Coefficients of variation of the gains, with the weight of each before any data."""
NODES = 24
SIZES, FARTHEST = 150, 50
"""So many sizes are tried, up to so many times the animals seen."""


class Abundance(NamedTuple):
    """The median, and the shortest interval that holds the size with a chance of 95%."""

    estimate: int
    low: int
    high: int


def abundance(histories: np.ndarray, spreads: dict[float, float] = SPREADS) -> Abundance | None:
    """For 0s and 1s [animals, occasions]. With no recapture there is no estimate."""
    seen = len(histories)
    if histories.sum() <= seen:
        return None
    histories = histories[:, histories.any(axis=0)].astype(float)
    sizes = np.unique(np.geomspace(seen, FARTHEST * seen, SIZES).round())
    logs = np.array([_log_likelihood(histories, sizes, spread) for spread in spreads])
    likelihood = np.array(list(spreads.values())) @ np.exp(logs - logs.max())
    every = np.arange(seen, FARTHEST * seen + 1)
    belief = np.interp(every, sizes, likelihood) / every  # No scale is preferred beforehand.
    belief /= belief.sum()
    likeliest = np.argsort(-belief)
    held = every[likeliest[: np.searchsorted(np.cumsum(belief[likeliest]), 0.95) + 1]]
    median = every[np.searchsorted(np.cumsum(belief), 0.5)]
    return Abundance(int(median), int(held.min()), int(held.max()))


def _log_likelihood(histories: np.ndarray, sizes: np.ndarray, spread: float) -> np.ndarray:
    """For each size, at the rates under which each occasion's expected catch is the real one."""
    seen, gains, weights = len(histories), np.ones(1), np.ones(1)
    missed = (1 - histories.sum(axis=0) / sizes[:, None]).clip(1e-9)  # [sizes, occasions]
    rates = -np.log(missed)
    if spread:
        shape = spread**-2
        gains, weights = roots_genlaguerre(NODES, shape - 1)
        gains, weights = gains / shape, weights / weights.sum()
        rates = shape * (missed ** (-1 / shape) - 1)

    logs = []
    for size, rate in zip(sizes, rates, strict=True):
        hazards = rate[:, None] * gains  # [occasions, gains]
        each = histories @ np.log(-np.expm1(-hazards)) - (1 - histories) @ hazards
        never = _log_mean(-hazards.sum(axis=0), weights)
        ways = gammaln(size + 1) - gammaln(size - seen + 1)
        logs.append(ways + _log_mean(each, weights).sum() + (size - seen) * never)
    return np.array(logs)


def _log_mean(logs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    top = logs.max(axis=-1, keepdims=True)
    return np.log(np.exp(logs - top) @ weights) + top[..., 0]
