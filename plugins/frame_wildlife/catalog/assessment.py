"""How well a catalogue identifies its own animals, each photo with its encounter hidden."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

import frame
from frame_wildlife.search.answers import Answer
from frame_wildlife.search.trials import Known

THRESHOLDS = 50


class Assessment(NamedTuple):
    summary: pd.DataFrame
    """A row for each model: Rank-1 with its 95% interval, and top-5."""
    thresholds: pd.DataFrame
    """For each model and score, the shares of false matches above it and of missed ones below."""
    suspects: pd.DataFrame
    """Likely mistakes in the names, the likeliest first."""


def encounters_to_hide(known: Known) -> dict[str, int]:
    """A number for each photo's encounter with its animal, if they leave anything to assess."""
    encounters = {each.photo: int(known.burst(row)[0]) for row, each in enumerate(known.named)}
    if len(known.names) < 2 or len(set(encounters.values())) == len(known.names):
        raise frame.FrameError(
            "there is nothing to assess yet: that takes two individuals, and one that was seen in"
            " two encounters"
        )
    return encounters


def trials_of(answers: Sequence[Answer], encounters: Mapping[str, int]) -> pd.DataFrame:
    """A row for each photo, with the score of its own individual and of the best other one.

    `returns` says that its individual has another encounter, in which it could be found.
    """
    met = defaultdict(set)
    for each in answers:
        met[each.sighting.identity].add(encounters[each.sighting.photo])
    rows = []
    for each in answers:
        sighting, names = each.sighting, [candidate.identity for candidate in each.candidates]
        place = names.index(sighting.identity) if sighting.identity in names else None
        other = next((c for c in each.candidates if c.identity != sighting.identity), None)
        rows.append(
            {
                "photo": sighting.photo,
                "path": sighting.path,
                "identity": sighting.identity,
                "side": sighting.side or "",
                "encounter": encounters[sighting.photo],
                "returns": len(met[sighting.identity]) > 1,
                "rank": np.inf if place is None else place + 1,
                "own": -np.inf if place is None else each.candidates[place].score,
                "other": other.score if other else -np.inf,
                "other_identity": other.identity if other else "",
                "other_photo": other.photo if other else "",
            }
        )
    return pd.DataFrame(rows)


def unseen_by(trials: pd.DataFrame, trained_on: Collection[str]) -> pd.Series:
    """Which trials can judge a candidate fairly: a model knows the animals that it learnt."""
    unseen = ~trials["identity"].isin(list(trained_on))
    if not (unseen & trials["returns"]).any():
        frame.note(
            "The candidate was trained on every individual that can be judged, which flatters it;"
            " train with data.split_by=identity, so that some are held out."
        )
        return pd.Series(True, trials.index)
    if not unseen.all():
        frame.note(
            f"Both models are judged on the {trials['identity'][unseen].nunique():,} individuals"
            " that the candidate was not trained on."
        )
    return unseen


def summarise(trials: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The trials of each model, on the same photos. `gain` is a Rank-1 less the first model's."""
    rows, first = [], None
    for model, table in trials.items():
        asked = table[table["returns"]]
        right = (asked["rank"] == 1).astype(float)
        row = {"model": model, "photos": len(asked), "individuals": asked["identity"].nunique()}
        row |= _columns("rank1", right.mean(), share_interval(right, asked["identity"]))
        row["top5"] = (asked["rank"] <= 5).mean()
        if first is None:
            first = right
        else:
            gains = right - first
            row |= _columns("gain", gains.mean(), gain_interval(gains, asked["identity"]))
        rows.append(row)
    return pd.DataFrame(rows).round(3)


def _columns(name: str, mean: float, interval: tuple[float, float]) -> dict[str, float]:
    return {name: mean, f"{name}_low": interval[0], f"{name}_high": interval[1]}


def share_interval(right: pd.Series, individuals: pd.Series) -> tuple[float, float]:
    """Korn and Graubard's 95% interval: an exact one, on as many photos as these are worth.

    The photos of one animal err together. Two imagined animals, one always right and one always
    wrong, keep a few that happen to be alike from passing for proof that all are.
    """
    variance, freedom = _variance(right, individuals, (0, 1))
    share, padded = right.mean(), (right.mean() * (freedom + 1) + 1) / (freedom + 3)
    worth = padded * (1 - padded) / variance * (1.96 / stats.t.ppf(0.975, freedom + 2)) ** 2
    hits, misses = share * min(worth, len(right)), (1 - share) * min(worth, len(right))
    low = stats.beta.ppf(0.025, hits, misses + 1) if hits else 0
    return low, stats.beta.ppf(0.975, hits + 1, misses) if misses else 1


def gain_interval(gains: pd.Series, individuals: pd.Series) -> tuple[float, float]:
    """Student's 95% interval over individuals, with two imagined ones that disagree."""
    variance, freedom = _variance(gains, individuals, (-0.5, 0.5))
    reach = stats.t.ppf(0.975, max(1, freedom)) * np.sqrt(variance)
    return max(-1, gains.mean() - reach), min(1, gains.mean() + reach)


def _variance(
    values: pd.Series, individuals: pd.Series, imagined: tuple[float, float]
) -> tuple[float, int]:
    """Of the mean, with individuals as the units, and its degrees of freedom."""
    sums, counts = values.groupby(individuals).agg(["sum", "count"]).to_numpy().T
    sums, counts = (
        np.r_[sums, np.multiply(imagined, counts.mean())],
        np.r_[counts, [counts.mean()] * 2],
    )
    residuals = sums - counts * sums.sum() / counts.sum()
    return (residuals**2).sum() / counts.sum() ** 2 * len(sums) / (len(sums) - 1), len(sums) - 3


def error_rates(trials: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Above a threshold, another individual is a false match. At or below it, its own is missed."""
    rows = []
    for model, table in trials.items():
        own, other = table["own"][table["returns"]].to_numpy(), table["other"].to_numpy()
        scores = np.concatenate([own, other])
        steps = np.quantile(scores[np.isfinite(scores)], np.linspace(0, 1, THRESHOLDS + 1))
        rows += [
            (model, threshold, (other > threshold).mean(), (own <= threshold).mean())
            for threshold in np.unique(steps.round(3))
        ]
    columns = ["model", "threshold", "false_matches", "missed_matches"]
    return pd.DataFrame(rows, columns=columns).round(3)
