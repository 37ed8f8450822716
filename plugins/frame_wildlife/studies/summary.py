"""From single runs to means over seeds or folds, paired differences, and the best row."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from statistics import fmean, stdev
from typing import Any, Literal, NamedTuple

import pandas as pd
from scipy.special import stdtrit

import frame
from frame_wildlife.studies.exhibits import Appendix
from frame_wildlife.studies.study import FACTS, FOLD, LOWER_IS_BETTER, Study
from frame_wildlife.studies.trials import Trial

SIMULATED = "Simulated data: these scores say nothing about real animals or places."
SMOKE = "Smoke size: tiny models trained for a few steps, which only show that the study runs."


@dataclass(frozen=True)
class Outcome:
    trial: Trial
    status: Literal["finished", "failed", "waiting"]
    metrics: Mapping[str, float] = field(default_factory=dict)
    parameters: int | None = None
    seconds: float | None = None
    folder: str = ""
    error: str = ""


class Estimate(NamedTuple):
    """A mean, with the sample's standard deviation and Student's 95% interval. NaN is unknown."""

    mean: float
    sd: float
    low: float
    high: float


def estimate(values: list[float]) -> Estimate:
    if len(values) < 2 or not all(map(math.isfinite, values)):
        return Estimate(fmean(values) if values else math.nan, math.nan, math.nan, math.nan)
    mean, sd = fmean(values), stdev(values)
    reach = float(stdtrit(len(values) - 1, 0.975)) * sd / math.sqrt(len(values))
    return Estimate(mean, sd, mean - reach, mean + reach)


@dataclass(eq=False)
class Row:
    """One line of a table: the seeds and folds of one variant at one point of the grid."""

    trial: Trial
    planned: int = 0
    finished: list[Outcome] = field(default_factory=list)
    scores: dict[str, dict[tuple[str, int], float]] = field(default_factory=dict)
    """By metric, and then by fold and seed."""

    def values(self, metric: str) -> list[float]:
        return _replicates(self.scores.get(metric, {}))

    def score(self, metric: str) -> Estimate:
        return estimate(self.values(metric))

    def difference(self, other: "Row", metric: str) -> Estimate:
        """Over the runs that both finished."""
        ours, theirs = self.scores.get(metric, {}), other.scores.get(metric, {})
        return estimate(
            _replicates({run: ours[run] - theirs[run] for run in ours if run in theirs})
        )

    def cost(self, name: Literal["parameters", "seconds"]) -> float:
        return estimate([getattr(outcome, name) for outcome in self.finished]).mean


class Results:
    def __init__(
        self,
        study: Study,
        outcomes: list[Outcome],
        simulated: bool = False,
        appendix: Appendix | None = None,
    ) -> None:
        self.appendix = appendix or Appendix([], [])
        self.study, self.outcomes, self.simulated = study, outcomes, simulated
        self.profile = outcomes[0].trial.profile
        self.unit = "fold" if FOLD in study.grid else "seed"
        """What the spreads and intervals are taken over."""
        self.failed = [each for each in outcomes if each.status == "failed"]
        self.waiting = sum(each.status == "waiting" for each in outcomes)
        tables: dict[str, dict[str, Row]] = {}
        for outcome in outcomes:
            trial = outcome.trial
            row = tables.setdefault(trial.data_name, {}).setdefault(trial.label, Row(trial))
            row.planned += 1
            row.finished += [outcome] * (outcome.status == "finished")
            for metric, value in self._metrics(outcome).items():
                row.scores.setdefault(metric, {})[trial.fold, trial.seed] = value
        self.tables = {name: list(rows.values()) for name, rows in tables.items()}
        """The rows for each data set. The others are compared with the first."""
        self.metrics = list(dict.fromkeys(m for each in outcomes for m in self._metrics(each)))
        chosen = (m for pattern in study.metrics for m in self.metrics if _matches(m, pattern))
        # A name such as `test.auc/oak` is one class's share of a score.
        overall = [metric for metric in self.metrics if "/" not in metric.partition(".")[2]]
        tested = [metric for metric in overall if not metric.startswith("val")]
        self.shown = list(dict.fromkeys(chosen)) or tested or overall

    def best(self, rows: list[Row], metric: str) -> list[Row]:
        """The rows with the best mean, unless there is nothing to choose between."""
        scored = [row for row in rows if math.isfinite(row.score(metric).mean)]
        means = [self._sign(metric) * row.score(metric).mean for row in scored]
        highest = max(means, default=0)
        best = [row for row, mean in zip(scored, means, strict=True) if mean == highest]
        return best if len(best) < len(scored) else []

    def conclusion(self, rows: list[Row]) -> str:
        """The best row by the first metric. Its lead is real if it holds over each other row."""
        scored = [
            row for row in rows if self.shown and math.isfinite(row.score(self.shown[0]).mean)
        ]
        if len(scored) < 2:
            return ""
        metric, sign = self.shown[0], self._sign(self.shown[0])
        if len(best := self.best(rows, metric)) != 1:
            return f"No variant leads by {metric}: the best are level."
        gaps = [(best[0].difference(row, metric), row) for row in scored if row is not best[0]]
        found = f"Best by {metric}{' so far' * bool(self.waiting)}: '{best[0].trial.label}'."
        if any(math.isnan(gap.sd) for gap, _ in gaps):
            return (
                f"{found} Whether its lead is real is unknown: that takes two {self.unit}s or more."
            )
        gaps.sort(key=lambda each: -sign * each[1].score(metric).mean)
        doubts = [(gap, row) for gap, row in gaps if min(sign * gap.low, sign * gap.high) <= 0]
        (gap, second), verdict = gaps[0], "may be chance" if doubts else "is real"
        text = f"{found} Its lead {verdict}: against '{second.trial.label}', the runner-up, it is"
        text += f" {self._in_words(gap)}."
        for gap, row in doubts[:1]:
            if row is not second:
                text += f" The doubt is over '{row.trial.label}': {self._in_words(gap)}."
        return text

    def warnings(self) -> list[str]:
        """Why these figures are no results, for every form of the table."""
        smoke = "smoke" in (self.profile or "").split(",")
        return [SIMULATED] * self.simulated + [SMOKE] * smoke

    def remarks(self) -> list[str]:
        """What a reader must know before trusting the tables."""
        lines = [f"Failed: {each.trial}: {each.error}" for each in self.failed]
        if self.waiting:
            lines.append(f"Incomplete: {self.waiting} of {len(self.outcomes)} runs are to come.")
        lower = [each for each in self.study.lower_is_better if each not in LOWER_IS_BETTER]
        for pattern in [*self.study.metrics, *self.study.means.values(), *lower]:
            if self.metrics and not any(_matches(metric, pattern) for metric in self.metrics):
                lines.append(f"No run has '{pattern}'; {frame.suggest(pattern, self.metrics)}")
        return lines

    def runs(self) -> pd.DataFrame:
        """A row for each run that has finished or failed."""
        rows = [
            {
                **_names(each.trial),
                **self._metrics(each),
                **{key: getattr(each, key) for key in FACTS},
                "seed": each.trial.seed,
                "warning": " ".join(self.warnings()),
            }
            for each in self.outcomes
            if each.status != "waiting"
        ]
        names = list(_names(self.outcomes[0].trial))
        warning = ["warning"] * bool(self.warnings())
        columns = ["variant", "seed", *self.metrics, *names[1:], *FACTS, *warning]
        return pd.DataFrame(rows, columns=columns).astype({"parameters": "Int64"})

    def summary(self) -> pd.DataFrame:
        """A row for each variant and metric, unrounded."""
        names = [name for name in _names(self.outcomes[0].trial) if name != FOLD]
        statistics = ["runs", "mean", "sd", "difference", "difference_low", "difference_high"]
        others = ["parameters", "seconds", "low", "high", "best", "warning"]
        lines = []
        for rows in self.tables.values():
            leaders = {metric: self.best(rows, metric) for metric in self.metrics}
            for row in rows:
                for metric, values in row.scores.items():
                    score = row.score(metric)
                    gap = estimate([]) if row is rows[0] else row.difference(rows[0], metric)
                    numbers = (len(values), score.mean, score.sd, gap.mean, gap.low, gap.high)
                    costs = (row.cost("parameters"), row.cost("seconds"))
                    best = row in leaders[metric]
                    rest = (*costs, score.low, score.high, best, " ".join(self.warnings()))
                    lines.append([*map(_names(row.trial).get, names), metric, *numbers, *rest])
        return pd.DataFrame(lines, columns=[*names, "metric", *statistics, *others])

    def _in_words(self, gap: Estimate) -> str:
        return (
            f"{gap.mean:+.4f}, with a 95% interval over {self.unit}s from {gap.low:+.4f} to"
            f" {gap.high:+.4f}"
        )

    def _sign(self, metric: str) -> int:
        return -1 if any(_matches(metric, each) for each in self.study.lower_is_better) else 1

    def _metrics(self, outcome: Outcome) -> dict[str, float]:
        metrics = dict(outcome.metrics)
        for name, pattern in self.study.means.items():
            if values := [v for metric, v in outcome.metrics.items() if _matches(metric, pattern)]:
                metrics[name] = fmean(values)
        return metrics


def _replicates(scores: Mapping[tuple[str, int], float]) -> list[float]:
    """A value for each seed, or with folds, each fold's mean over its seeds."""
    units: dict[str | int, list[float]] = {}
    for (fold, seed), value in scores.items():
        units.setdefault(fold or seed, []).append(value)
    return [fmean(values) for values in units.values()]


def _names(trial: Trial) -> dict[str, Any]:
    data = {"data_set": trial.data_name} if trial.data_name else {}
    return {"variant": trial.label, **data, **trial.point}


def _matches(metric: str, pattern: str) -> bool:
    return metric == pattern or fnmatchcase(metric, pattern)
