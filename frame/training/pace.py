"""Measuring how fast a recipe runs, and fitting its epochs into a time."""

import math
import time
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from frame.config.schema import Train
from frame.contracts.errors import FrameError
from frame.contracts.notes import keeping_notes
from frame.training import distributed
from frame.training.assemble import Assembly
from frame.training.inference import infer
from frame.training.stage import StageRunner

MEASURING, LONGEST_MEASURING = 0.03, 120
"""The share of a budget, and the most seconds, for timing steps."""
SCORED = 96
OBSERVING, LONGEST_OBSERVING = 0.05, 20
OVERRUN = 0.1
SLACK = 0.02
"""The share of a budget by which a run may be early or late before its epochs are revised."""


class TooShort(FrameError):
    pass


class Timetable(NamedTuple):
    """For each stage, its `epochs` and the seconds that one `costs`. Training ends when `due`."""

    epochs: dict[str, int]
    costs: dict[str, float]
    due: float
    slack: float = 0.0

    def revised(self, stage: str, done: int, epochs: int) -> int:
        """The stage's `epochs`, or others if these would end well before or after its time."""
        stages, cost = list(self.costs), self.costs[stage]
        later = sum(self.epochs[n] * self.costs[n] for n in stages[stages.index(stage) + 1 :])
        spare = self.due - later - time.monotonic() - (epochs - done) * cost
        if abs(spare) < max(cost, self.slack):
            return epochs
        return max(done + 1, epochs + round(spare / cost))

    def __str__(self) -> str:
        if not self.costs:
            return "The recipe has no epochs, so the budget changes nothing."
        lengths = (
            f"{self.epochs[name]:,} epochs of {_shown(cost)} in '{name}'"
            for name, cost in self.costs.items()
        )
        return f"The budget allows {', '.join(lengths)}."


def timetable_within(parts: Assembly, seconds: float, started: float) -> Timetable:
    """With the stages in the recipe's proportions, for a run that ends `seconds` after `started`.

    It takes real steps, so the `parts` are spoilt for training.
    """
    plan = parts.recipe.plan()
    trained = {name: each for name, each in plan.items() if each.epochs}
    if not trained:
        return Timetable(dict.fromkeys(plan, 0), {}, started)
    allowed = min(LONGEST_MEASURING, MEASURING * seconds) / len(trained)
    with keeping_notes(quietly=True):
        scoring = _scoring_seconds(parts)
        costs = {name: _epoch_seconds(parts, name, each, allowed) for name, each in trained.items()}
    for name, each in trained.items():
        if every := each.validate_every or bool(each.best):
            costs[name] += scoring.get("val", 0) / every

    offered = parts.offered | {"dataset": parts.dataset}
    observers = [each(**offered) for each in parts.recipe.observers.values()]
    passes = 1 + sum(getattr(each, "rescores", False) for each in observers)
    closing = passes * sum(scoring.values())
    closing += min(LONGEST_OBSERVING, OBSERVING * seconds) * bool(observers)
    spent, costs = distributed.collect((time.monotonic() - started + closing, costs))[0]
    if (least := spent + sum(costs.values())) > (1 + OVERRUN) * seconds:
        raise TooShort(
            f"budget.time: one epoch and the scoring take about {_shown(least)} here; give more"
            " time, or lower data.size or train.sampler.batches"
        )
    factor = (seconds - spent) / sum(costs[name] * trained[name].epochs for name in trained)
    epochs = {name: e.epochs and max(1, round(factor * e.epochs)) for name, e in plan.items()}
    return Timetable(epochs, costs, started + seconds - closing, SLACK * seconds)


def _epoch_seconds(parts: Assembly, name: str, settings: Train, allowed: float) -> float:
    with StageRunner(parts, list(parts.recipe.plan()).index(name), name, settings) as stage:
        parts.objective.train()
        ends = [time.monotonic()]
        for batches in chain.from_iterable(map(stage.batches, count())):
            losses = stage.step(0, 0, batches)
            float(sum(losses.values()))  # It waits for the device.
            ends.append(time.monotonic())
            if distributed.anyone(len(ends) > 3 and ends[-1] - ends[0] > allowed):
                break
    # The first ten steps or so also fill caches, choose kernels and claim their memory.
    steps = np.diff(ends)
    return float(steps[len(steps) // 2 :].mean()) * stage.steps_per_epoch


def _scoring_seconds(parts: Assembly) -> dict[str, float]:
    """Of each held-out split, from a part of it."""
    seconds, settings = {}, parts.recipe.train
    for split, rows in parts.dataset.splits().items():
        if split != "train" and settings.score_only in (None, split):
            offered = {"dataset": parts.dataset, "table": parts.dataset.table, "split": split}
            evaluator, some = parts.recipe.evaluator(**parts.offered | offered), rows[:SCORED]
            start, size = time.monotonic(), settings.eval_batch
            for each in infer(parts.model, parts.dataset, some, batch_size=size, workers=0):
                evaluator.update(*each)
            evaluator.compute()
            seconds[split] = (time.monotonic() - start) * len(rows) / len(some)
    return seconds


def _shown(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds < 100 else f"{math.ceil(seconds / 60):,} min"
