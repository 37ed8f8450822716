"""Whether a score is good: its interval, the floor and the untrained model beside it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from frame_wildlife.reports.bootstrap import interval
from frame_wildlife.reports.scoring import Scored

MEANINGS = {
    "mAP": "mean average precision: how near the top all of a photo's matches are",
    "rank1": "share of photos whose first match is the same individual",
    "rank5": "share of photos with the same individual among the first five",
    "mINP": "precision at the hardest match",
    "embedding_mAP": "mAP by the embedding alone; likewise the other embedding_ scores",
    "matched_mAP": "mAP with matched points, before re-ranking; likewise the other matched_ scores",
    "across_encounters_mAP": "mAP without the matches from a photo's own encounter; and so on",
    "across_clips_mAP": "mAP without the matches from a photo's own clip; and so on",
    "across_bursts_mAP": "mAP without the matches that are near copies of the photo; and so on",
    "single_camera_mAP": "ATRW's official mAP for flanks that one camera saw; and so on",
    "cross_camera_mAP": "ATRW's official mAP for flanks that several cameras saw; and so on",
    "among_cross_camera_mAP": "mAP among those flanks alone, with neighbouring frames counted",
    "open_set_score": "AnimalCLEF's score: the geometric mean of the two below",
    "open_set_known": "share of known animals' photos that are rightly named, by individual",
    "open_set_new": "share of strangers' photos that are called new, by individual",
    "top1": "share of samples whose first class is the recorded one",
    "top5": "share with the recorded class among the first five",
    "top30": "share with the recorded class among the first thirty",
    "top30_error": "1 − top30, so lower is better",
    "precision": "share of a class's first guesses that are right, averaged over classes",
    "recall": "share of a class's samples that are guessed first, averaged over classes",
    "auc": "chance that a presence outscores an absence or background site, averaged over species",
    "tss": "sensitivity + specificity − 1 at the best threshold",
    "boyce": "continuous Boyce index, from −1 to 1: whether presences grow denser with the score",
    "species": "species with enough records to judge",
    "f1": "agreement of each site's predicted and true species, averaged over sites",
    "site_precision": "share of a site's predicted species that are there",
    "site_recall": "share of a site's species that are predicted",
    "set_size": "species predicted for a site",
    "commonest_f1": "f1 of naming the commonest species everywhere, which a model must beat",
}
HELD_OUT = {
    "cv": "Each block of land is scored by models that never saw it. This tests today's map.",
    "region": "Each quarter of a species' area is scored from its environment alone, by models that"
    " learnt from the other three. This tests transfer to another region.",
    "warm": "The warmest fifth of a species' records, with all warmer sites, is scored from its"
    " environment alone, by models that learnt from the cooler ones. This tests transfer to a"
    " warmer climate. Position does well here only because cooler records lie next door.",
}
LEAD = 0.02  # Within this of position alone, a score says nothing for the variables.
CHANCE = {"auc": 0.5, "boyce": 0.0}
PLURALS = {"identity": "identities", "block": "spatial blocks", "sample": "samples"}


class Verdict(NamedTuple):
    text: str
    good: bool


@dataclass
class ScoreTable:
    split: str
    about: str
    header: list[str]
    rows: list[list[str]]
    verdicts: list[Verdict] = field(default_factory=list)


def score_table(
    split: str,
    metrics: Mapping[str, float],
    scored: Scored | None,
    untrained: Mapping[str, float],
    untrained_scored: Scored | None,
) -> ScoreTable:
    # A name such as `auc/oak` is one class's share of a score.
    metrics = {name: value for name, value in metrics.items() if "/" not in name}
    floor, floor_name = scored.breakdown[2:4] if scored else (CHANCE, "chance")
    bounds = _bounds(scored) if scored else {}
    # An evaluator may give a score's interval and its rival as scores of their own.
    rivals = {
        name: metrics.pop(f"position_{name}")
        for name in [*metrics]
        if f"position_{name}" in metrics
    }
    for name in [name for name in metrics if {f"{name}_low", f"{name}_high"} <= metrics.keys()]:
        bounds[name] = [metrics.pop(f"{name}_low"), metrics.pop(f"{name}_high")]
    columns = {
        "this run": _texts(metrics),
        "95% interval": {name: "{:.3f} to {:.3f}".format(*bounds[name]) for name in bounds},
        "position alone": _texts(rivals),
        "untrained": _texts(untrained),
        f"floor: {floor_name}": _texts(floor),
    }
    columns = {head: cells for head, cells in columns.items() if cells.keys() & metrics}
    rows = [[name, *(cells.get(name, "") for cells in columns.values())] for name in metrics]
    about = _about(scored) if scored else HELD_OUT.get(split, "")
    table = ScoreTable(split, about, ["metric", *columns], rows)
    # At the warm end, cooler records lie next door, so position has a help that 2070 will not give.
    if "auc" in rivals and split != "warm":
        table.verdicts.append(_against_position(metrics["auc"], rivals["auc"]))
    if scored and (name := scored.breakdown.samples.columns[0]) in metrics:
        table.verdicts += _against_floor(name, scored)
        table.verdicts += _against_untrained(name, scored, untrained_scored)
        table.verdicts += _never_right(scored)
    return table


def _bounds(scored: Scored) -> dict[str, list[float]]:
    """A share's interval ends at 0 and 1."""
    samples = scored.breakdown.samples
    return {
        name: list(ends.clip(0, 1) if samples[name].between(0, 1).all() else ends)
        for name, ends in interval(samples, scored.groups).dropna().iterrows()
    }


def _texts(scores: Mapping[str, float]) -> dict[str, str]:
    counts = {k for k, v in scores.items() if k == "species" or (v > 1 and v % 1 == 0)}
    return {k: f"{v:,.0f}" if k in counts else f"{v:.3f}" for k, v in scores.items()}


def _about(scored: Scored) -> str:
    labels, groups = set(scored.names.labels[scored.rows]), scored.groups
    trained = labels & set(scored.names.labels[scored.names.dataset.splits().get("train", [])])
    samples, kinds = ("queries", "individuals") if scored.matches else ("samples", "classes")
    drawn = f"Intervals draw the {groups.nunique():,} {PLURALS[str(groups.name)]} again."
    return (
        f"{len(scored.rows):,} {samples} of {len(labels):,} {kinds}, of which training saw"
        f" {len(trained):,}. {drawn if groups.nunique() > 1 else ''}"
    )


def _against_position(score: float, rival: float) -> Verdict:
    known = f"A model that knows only where the training records lie has an AUC of {rival:.3f}"
    if score > rival + LEAD:
        return Verdict(f"{known}, so the variables add to that.", True)
    return Verdict(f"{known}, so this score does not show that the variables matter.", False)


def _against_floor(name: str, scored: Scored) -> Iterator[Verdict]:
    samples, _, floors, floor_name, by_sample = scored.breakdown
    if name in floors:
        score, floor = samples[name].mean(), floors[name]
        clear = _gain(scored, name, floor if by_sample is None else by_sample[name])[1] > 0
        relation = "above" if clear else "not clearly above" if score > floor else "no better than"
        text = f"{name} {score:.3f} is {relation} the floor of {floor:.3f} ({floor_name})."
        yield Verdict(text, clear)


def _against_untrained(name: str, scored: Scored, untrained: Scored | None) -> Iterator[Verdict]:
    if untrained is None:
        return
    gain, low, high = _gain(scored, name, untrained.breakdown.samples[name])
    if not math.isnan(low):
        effect = "raised" if low > 0 else "lowered" if high < 0 else "did not clearly change"
        reach = f"{gain:+.3f}, with a 95% interval from {low:+.3f} to {high:+.3f}"
        yield Verdict(f"Training {effect} it: {reach}.", low > 0)


def _gain(scored: Scored, name: str, other: pd.Series | float) -> tuple[float, float, float]:
    """The mean gain over `other`, sample by sample, and its interval."""
    gains = (scored.breakdown.samples[name] - other).dropna().to_frame(name)
    low, high = interval(gains, scored.groups[gains.index]).loc[name]
    return gains[name].mean(), low, high


def _never_right(scored: Scored) -> Iterator[Verdict]:
    best = scored.first_right.groupby(scored.names.labels[scored.first_right.index]).min()
    if never := (best > 1).sum():
        kinds = "individuals" if scored.matches else "classes"
        text = f"For {never:,} of the {len(best):,} {kinds}, the first answer is never right."
        yield Verdict(text, never < len(best) / 2)
