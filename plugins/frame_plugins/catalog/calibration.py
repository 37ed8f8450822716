"""Turning scores into verdicts, at an error rate measured on the catalogue's own photos.

A named photo is searched for twice. With its individual hidden it is a stranger, and shows how high
a wrong match can score. With only its own encounter hidden, it shows how low a true one can.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from frame_plugins.catalog.progress import track
from frame_plugins.catalog.search import Candidate, Gallery
from frame_plugins.catalog.store import Sighting

Verdict = Literal["known", "new", "review"]

MIN_INDIVIDUALS = 3
TRIALS = 200
MARGIN = 4
"""In standard errors of the mean: about two of a 95th percentile."""


@dataclass(frozen=True)
class Thresholds:
    explanation: str
    known_above: float = math.inf
    new_below: float = -math.inf

    def verdict(self, ranked: Sequence[Candidate]) -> Verdict:
        passing = sum(candidate.score > self.known_above for candidate in ranked)
        if passing == 1:  # Two that pass are look-alikes, or one animal under two names.
            return "known"
        return "new" if ranked[0].score < self.new_below else "review"


def calibrate(gallery: Gallery, sightings: Sequence[Sighting], error_rate: float) -> Thresholds:
    """`sightings` describes the gallery's photos, in the same order."""
    needed = trials_needed(error_rate)
    if len(sightings) < needed or len(gallery.names) < MIN_INDIVIDUALS:
        return Thresholds(
            f"Too few named photos to calibrate, so every photo needs review: an error rate of"
            f" {error_rate * 100:g}% takes {needed:,} photos of {MIN_INDIVIDUALS} or more"
            f" individuals, and the catalogue has {len(sightings):,} of {len(gallery.names):,}."
        )
    encounters, _ = pd.factorize(np.array([_encounter(each) for each in sightings], object))
    rows = _evenly_by_individual(gallery)[: max(TRIALS, 4 * needed)]
    strangers, returns = [], []
    for row in track(rows, "Calibrating"):
        photo, vector = gallery.photos[row], gallery.vectors[row]
        own = gallery.individuals == gallery.individuals[row]
        together = own & (encounters == encounters[row])
        strangers.append(gallery.rank(photo, vector, hidden=own)[0].score)
        if together.sum() < own.sum():
            returns.append(gallery.rank(photo, vector, hidden=together)[0].score)
    return fit_thresholds(strangers, returns, len(set(gallery.individuals[rows])), error_rate)


def fit_thresholds(
    strangers: Sequence[float], returns: Sequence[float], individuals: int, error_rate: float
) -> Thresholds:
    """From the best scores of photos whose individual was absent, and of those where it was not."""
    high = _rarely_exceeded(np.array(strangers), error_rate)
    # Photos of one animal err together, so the evidence counts in individuals. Without this margin,
    # catalogues of 8 zebras or cows let 8% of strangers through when asked for 5%.
    known_above = high + MARGIN * float(np.std(strangers)) / math.sqrt(individuals)
    basis = (
        f"Calibrated for an error rate of {error_rate * 100:g}% on {len(strangers):,} photos of"
        f" {individuals:,} individuals"
    )
    if len(returns) < (needed := trials_needed(error_rate)):
        return Thresholds(
            f"{basis}: known above a score of {known_above:.1f}. Too few photos to call any new:"
            f" that takes {needed:,} of animals seen on another date or encounter, and the"
            f" catalogue has {len(returns):,}.",
            known_above,
        )
    low = -_rarely_exceeded(-np.array(returns), error_rate)
    known_above = max(known_above, (high + low) / 2)  # Where the two lie apart, share the gap.
    new_below = min(high, low)
    return Thresholds(
        f"{basis}: known above a score of {known_above:.1f}, and new below {new_below:.1f}.",
        known_above,
        new_below,
    )


def trials_needed(error_rate: float) -> int:
    return math.ceil(1 / error_rate) - 1


def _rarely_exceeded(scores: np.ndarray, rate: float) -> float:
    """The conformal bound: one more score exceeds the k-th highest of n with chance k / (n + 1)."""
    return float(np.sort(scores)[-max(1, math.floor(rate * (len(scores) + 1)))])


def _encounter(sighting: Sighting) -> str:
    """Photos taken together are nearly copies, and would make a true match look easy."""
    return sighting.details.get("encounter") or sighting.details.get("date") or sighting.photo


def _evenly_by_individual(gallery: Gallery) -> np.ndarray:
    """Rows, taking individuals in turn. Digests order them at random, and alike on every run."""
    table = pd.DataFrame({"photo": gallery.photos, "individual": gallery.individuals})
    turns = table.sort_values("photo").groupby("individual").cumcount()
    return turns.sort_values(kind="stable").index.to_numpy()
