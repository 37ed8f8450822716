"""Turning scores into verdicts, at an error rate measured on the named photos."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.stats import iqr

Verdict = Literal["known", "new", "review", "unclear"]

MIN_INDIVIDUALS = 3
DISTINCT = 0.75
"""Of the photos that an error rate needs, the share that must be no near copies of each other."""
LOOK_ALIKES = 15
"""The margin on a lead, in its spreads, is this over the individuals. Few individuals show too few
pairs for the likest to be among them."""
USUAL_LEAD = 3
"""A known photo has a share of the returning animals' median lead: this over the individuals, and a
third at most. A stranger that is like one of a few animals has no rival among them."""
RIVAL_MARGIN = 4
"""In standard errors. Photos of one animal err together, so the evidence counts in individuals."""
HARDER = 4
"""Where a share m of the returning animals is missed, a later survey may miss m + HARDER × m²."""


class Outcomes(NamedTuple):
    """Of one kind of trial."""

    best: np.ndarray
    second: np.ndarray
    """The scores of each trial's first two individuals."""
    individuals: int
    """How many the trials' own photos show."""


@dataclass(frozen=True)
class Thresholds:
    explanation: str
    lead: float = math.inf
    """A sharp photo scores high with all animals, so its lead tells more than its score."""
    rival_above: float = math.inf
    new_below: float = -math.inf

    def verdict(self, best: float, second: float, clear: bool = True) -> Verdict:
        # Two that both score high are look-alikes, or one animal under two names.
        rivalled = second > max(self.rival_above, best / 3)
        leads, low = best - second > self.lead and not rivalled, best < self.new_below
        if leads and not low:
            return "known"
        return "unclear" if not clear else "new" if low and not leads else "review"


def too_few(labels: np.ndarray, error_rate: float, share: float = 1) -> Thresholds | None:
    """Thresholds that leave every photo for review, if photos with these labels give no others.

    They need only be a `share` of those that the rate takes.
    """
    photos, individuals = len(labels), len(set(labels))
    needed = math.ceil(share * trials_needed(error_rate))
    if photos >= needed and individuals >= MIN_INDIVIDUALS:
        return None
    return Thresholds(
        f"Too few named photos to calibrate, so every photo needs review: an error rate of"
        f" {error_rate * 100:g}% takes {needed:,} photos of {MIN_INDIVIDUALS} or more"
        f" individuals, and the catalogue has {photos:,} of {individuals:,}."
        + " Near copies count once."
        * (share < 1)
    )


def fit_thresholds(strangers: Outcomes, returns: Outcomes, error_rate: float) -> Thresholds:
    """From trials whose individual was hidden, and trials in which it could be found."""
    leads, needed = strangers.best - strangers.second, trials_needed(error_rate)
    high_lead, high = (_rarely_exceeded(each, error_rate) for each in (leads, strangers.best))
    lead = high_lead + LOOK_ALIKES * _spread(leads) / strangers.individuals
    if len(returns.best):
        usual = float(np.median(returns.best - returns.second))
        lead = max(lead, usual * min(1 / 3, USUAL_LEAD / strangers.individuals))
    rival_above = high + RIVAL_MARGIN * _spread(strangers.best) / math.sqrt(strangers.individuals)
    new_below = -math.inf
    ending = (
        f". Too few photos to call any new: that takes {needed:,} of animals seen on another date"
        f" or encounter, and the catalogue has {len(returns.best):,}."
    )
    if len(returns.best) >= needed:
        low_lead = -_rarely_exceeded(returns.second - returns.best, error_rate)
        low = -_rarely_exceeded(-returns.best, error_rate)
        # Where the two kinds lie apart, they share the gap.
        lead, rival_above = (
            max(lead, (high_lead + low_lead) / 2),
            max(rival_above, (high + low) / 2),
        )
        low -= _spread(strangers.best) / math.sqrt(returns.individuals)
        # An animal that is missed scores as a stranger does, so only so many of those may be new.
        missed = np.mean(returns.best - returns.second <= high_lead)
        allowed = error_rate / np.clip(missed + HARDER * missed**2, error_rate, 1)
        new_below = min(high, low, -_rarely_exceeded(-strangers.best, min(allowed, 1 - error_rate)))
        ending = f", and new below a score of {new_below:.1f}."
    explanation = (
        f"Calibrated for an error rate of {error_rate * 100:g}% on {len(leads):,} photos of"
        f" {strangers.individuals:,} individuals: known with a lead of {lead:.1f}{ending}"
    )
    return Thresholds(explanation, lead, rival_above, new_below)


def trials_needed(error_rate: float) -> int:
    return math.ceil(1 / error_rate) - 1


def _spread(scores: np.ndarray) -> float:
    """A standard deviation by the quartiles, which a few misnamed photos do not inflate."""
    return float(iqr(scores, scale="normal"))


def _rarely_exceeded(scores: np.ndarray, rate: float) -> float:
    """The conformal bound: one more score exceeds the k-th highest of n with chance k / (n + 1).

    Where even the highest is exceeded too often, an exponential tail reaches beyond it.
    """
    places = rate * (len(scores) + 1)
    beyond = np.std(scores) * max(0, -math.log(places))
    return float(np.sort(scores)[-max(1, math.floor(places))] + beyond)
