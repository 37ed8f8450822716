"""From single runs to means over seeds, and paired differences from the first row."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from statistics import fmean, stdev
from typing import Any, Literal, NamedTuple

import pandas as pd
from scipy.special import stdtrit

import frame
from frame_plugins.studies.study import Study
from frame_plugins.studies.trials import Trial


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


@dataclass
class Row:
    """One line of a table: the seeds of one variant at one point of the grid."""

    trial: Trial
    finished: list[Outcome] = field(default_factory=list)
    scores: dict[str, dict[int, float]] = field(default_factory=dict)
    """By metric, and then by seed."""

    def score(self, metric: str) -> Estimate:
        return estimate(list(self.scores.get(metric, {}).values()))

    def difference(self, other: "Row", metric: str) -> Estimate:
        """Over the seeds that both finished."""
        ours, theirs = self.scores.get(metric, {}), other.scores.get(metric, {})
        return estimate([ours[seed] - theirs[seed] for seed in ours if seed in theirs])

    def cost(self, name: Literal["parameters", "seconds"]) -> float:
        return estimate([getattr(outcome, name) for outcome in self.finished]).mean


class Results:
    def __init__(self, study: Study, outcomes: list[Outcome]) -> None:
        self.study, self.outcomes = study, outcomes
        self.failed = [each for each in outcomes if each.status == "failed"]
        self.waiting = sum(each.status == "waiting" for each in outcomes)
        tables: dict[str, dict[str, Row]] = {}
        for outcome in outcomes:
            trial = outcome.trial
            row = tables.setdefault(trial.data_name, {}).setdefault(trial.label, Row(trial))
            row.finished += [outcome] * (outcome.status == "finished")
            for metric, value in self._metrics(outcome).items():
                row.scores.setdefault(metric, {})[trial.seed] = value
        self.tables = {name: list(rows.values()) for name, rows in tables.items()}
        """The rows for each data set. The others are compared with the first."""
        self.metrics = list(dict.fromkeys(m for each in outcomes for m in self._metrics(each)))
        chosen = (m for pattern in study.metrics for m in self.metrics if _matches(m, pattern))
        tested = [metric for metric in self.metrics if not metric.startswith("val")]
        self.shown = list(dict.fromkeys(chosen)) or tested or self.metrics

    def remarks(self) -> list[str]:
        """What a reader must know before trusting the tables."""
        lines = [f"Failed: {each.trial}: {each.error}" for each in self.failed]
        if self.waiting:
            lines.append(f"Incomplete: {self.waiting} of {len(self.outcomes)} runs are to come.")
        for pattern in [*self.study.metrics, *self.study.means.values()]:
            if self.metrics and not any(_matches(metric, pattern) for metric in self.metrics):
                lines.append(f"No run has '{pattern}'; {frame.suggest(pattern, self.metrics)}")
        return lines

    def runs(self) -> pd.DataFrame:
        """A row for each run that has finished or failed."""
        rows = [
            {
                **_names(each.trial),
                **self._metrics(each),
                **{key: getattr(each, key) for key in _FACTS},
                "seed": each.trial.seed,
            }
            for each in self.outcomes
            if each.status != "waiting"
        ]
        names = list(_names(self.outcomes[0].trial))
        columns = ["variant", "seed", *self.metrics, *names[1:], *_FACTS]
        return pd.DataFrame(rows, columns=columns).astype({"parameters": "Int64"})

    def summary(self) -> pd.DataFrame:
        """A row for each variant and metric, unrounded."""
        names = list(_names(self.outcomes[0].trial))
        statistics = ["runs", "mean", "sd", "difference", "difference_low", "difference_high"]
        lines = []
        for rows in self.tables.values():
            for row in rows:
                for metric, values in row.scores.items():
                    score = row.score(metric)
                    gap = estimate([]) if row is rows[0] else row.difference(rows[0], metric)
                    numbers = (len(values), score.mean, score.sd, gap.mean, gap.low, gap.high)
                    costs = (row.cost("parameters"), row.cost("seconds"))
                    lines.append([*_names(row.trial).values(), metric, *numbers, *costs])
        return pd.DataFrame(lines, columns=[*names, "metric", *statistics, "parameters", "seconds"])

    def _metrics(self, outcome: Outcome) -> dict[str, float]:
        metrics = dict(outcome.metrics)
        for name, pattern in self.study.means.items():
            if values := [v for metric, v in outcome.metrics.items() if _matches(metric, pattern)]:
                metrics[name] = fmean(values)
        return metrics


_FACTS = ("parameters", "seconds", "status", "folder", "error")


def _names(trial: Trial) -> dict[str, Any]:
    data = {"data_set": trial.data_name} if trial.data_name else {}
    return {"variant": trial.label, **data, **trial.point}


def _matches(metric: str, pattern: str) -> bool:
    return metric == pattern or fnmatchcase(metric, pattern)
