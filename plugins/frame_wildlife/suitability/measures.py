"""How well one species' scores tell its presences from its absences or background sites."""

import numpy as np
from scipy.stats import spearmanr

BOYCE_WINDOWS, BOYCE_WIDTH = 100, 0.1


def auc(present: np.ndarray, absent: np.ndarray) -> float:
    """The chance that a presence outscores an absence. A tie counts half."""
    ordered = np.sort(absent)
    below = ordered.searchsorted(present, "left") + ordered.searchsorted(present, "right")
    return float(below.mean() / (2 * len(absent)))


def best_threshold(present: np.ndarray, absent: np.ndarray) -> tuple[float, float]:
    """The threshold with the highest sensitivity + specificity - 1, and that skill."""
    cuts = np.sort(present)
    missed = cuts.searchsorted(cuts, "left") / len(present)
    skill = np.sort(absent).searchsorted(cuts, "left") / len(absent) - missed
    return float(cuts[skill.argmax()]), float(skill.max())


def tss(present: np.ndarray, absent: np.ndarray) -> float:
    """The true skill statistic, at the threshold that suits these very sites best."""
    return best_threshold(present, absent)[1]


def boyce(present: np.ndarray, absent: np.ndarray) -> float:
    """The continuous Boyce index (Hirzel et al. 2006), with the windows of R's ecospat.

    In each window of scores, the share of the presences is divided by the share of all sites. The
    index is that ratio's rank correlation with the score, or NaN where the ratio never changes.
    """
    present, sites = np.sort(present).astype(float), np.sort(np.r_[present, absent]).astype(float)
    starts, ends = boyce_windows(sites[0], sites[-1])
    found, expected = (
        each.searchsorted(ends, "right") - each.searchsorted(starts) for each in (present, sites)
    )
    ratios = found[expected > 0] / expected[expected > 0]
    ratios = ratios[np.diff(ratios, append=np.inf) != 0]  # A run of equal ones counts once.
    return float(spearmanr(ratios, np.arange(len(ratios)))[0]) if len(ratios) > 1 else np.nan


def boyce_windows(low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
    width = BOYCE_WIDTH * (high - low)
    starts = np.linspace(low, high - width, BOYCE_WINDOWS)
    return starts, np.r_[starts[:-1] + width, high]


MEASURES = {"auc": auc, "tss": tss, "boyce": boyce}
