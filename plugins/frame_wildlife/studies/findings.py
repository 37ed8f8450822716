"""What a search's trials show: the winner, and which keys mattered."""

import json
import math
from collections.abc import Iterator
from typing import Any

import optuna
import pandas as pd
from matplotlib.figure import Figure
from optuna.trial import FrozenTrial, TrialState

from frame_wildlife.reports.charts import short, styled, svg
from frame_wildlife.reports.redaction import Redactor
from frame_wildlife.studies.contests import Contest
from frame_wildlife.studies.exhibits import Appendix, Cell, Plot, Table

FEW_TRIALS = 5
"""For each key. With fewer, the shares are mostly chance."""
MARKERS = {"finished": ("o", "C0"), "stopped early": ("x", "0.55")}


def winner(contest: Contest, trials: int) -> FrozenTrial | None:
    """The earliest of the best that were trained to their end."""
    finished = [each for each in _ended(contest, trials) if _status(each) == "finished"]
    return max(finished, key=lambda each: each.values[0], default=None)


def table(contests: list[Contest], trials: int) -> pd.DataFrame:
    """A row for each trial that has ended. A stopped trial has the score of its last epoch."""
    rows = []
    for contest in contests:
        best = winner(contest, trials)
        for trial in _ended(contest, trials):
            name = trial.user_attrs.get("score")
            rows.append(
                {
                    "variant": contest.label,
                    "trial": trial.number + 1,
                    "status": _status(trial),
                    "score": name and f"val.{name}",
                    "value": _score(contest, trial),
                    "epochs": len(trial.intermediate_values) or None,
                    "best": best is not None and trial.number == best.number,
                    **{key: _shown(text) for key, text in contest.values(trial).items()},
                    "error": trial.user_attrs.get("error", ""),
                }
            )
    keys = dict.fromkeys(key for contest in contests for key in contest.space)
    columns = ["variant", "trial", "status", "score", "value", "epochs", "best", *keys, "error"]
    return pd.DataFrame(rows, columns=columns).astype({"epochs": "Int64"})


def appendix(contests: list[Contest], trials: int) -> Appendix:
    plots = [_plot(contest, _ended(contest, trials)) for contest in contests]
    return Appendix(list(_tables(contests, trials)), plots)


def importances(contest: Contest, ended: list[FrozenTrial]) -> dict[str, float]:
    """Each key's share of the variance of the score, by fANOVA. Empty where there is none.

    Trials that were stopped or that failed count too, or else a key that ruins a run would seem
    not to matter.
    """
    drawn = [each for each in ended if each.params.keys() == contest.space.keys()]
    values = [each.values[0] if _is_scored(each) else math.nan for each in drawn]
    if len(known := {value for value in values if not math.isnan(value)}) < 2:
        return {}
    study = optuna.create_study(direction="maximize")
    for trial, value in zip(drawn, values, strict=True):
        asked: dict[str, Any] = {"params": trial.params, "distributions": trial.distributions}
        study.add_trial(
            optuna.create_trial(value=min(known) if math.isnan(value) else value, **asked)
        )
    fanova = optuna.importance.FanovaImportanceEvaluator(n_trees=32, seed=0)
    return optuna.importance.get_param_importances(study, evaluator=fanova)


def _tables(contests: list[Contest], trials: int) -> Iterator[Table]:
    counts, keys, few = [], [], False
    for contest in contests:
        ended, best = _ended(contest, trials), winner(contest, trials)
        assert best is not None
        states = [_status(each) for each in ended]
        numbers = (len(states), states.count("stopped early"), states.count("failed"))
        score = f"val.{best.user_attrs['score']} {_score(contest, best):.4f}"
        counts.append([contest.label, *map(str, numbers), score])
        shares, chosen = importances(contest, ended), contest.values(best)
        few |= len(ended) < FEW_TRIALS * len(chosen)
        for key in sorted(chosen, key=lambda key: -shares.get(key, 0)):
            share = f"{shares[key]:.0%}" if shares else "n/a"
            keys.append(
                [contest.label, key, _searched(contest, key), str(_shown(chosen[key])), share]
            )
    yield Table(
        "The search, on val alone",
        ["variant", "trials", "stopped early", "failed", "best"],
        [[*map(Cell, row)] for row in counts],
        "The best of many trials flatters val, so judge the winners by test. Their seeds all have"
        " the split of the search.",
    )
    yield Table(
        "Which keys mattered",
        ["variant", "key", "searched", "chosen", "importance"],
        [[*map(Cell, row)] for row in keys],
        "Importance is a key's share of the variation in score that the keys explain (fANOVA)."
        + " With so few trials, it is only a rough guide." * few,
    )


def _plot(contest: Contest, ended: list[FrozenTrial]) -> Plot:
    scored, sources, redactor = list(filter(_is_scored, ended)), {}, Redactor()
    with styled():
        for key, axis in contest.space.items():
            axes = (figure := Figure((3.2, 2.4))).add_subplot()
            for status, (marker, colour) in MARKERS.items():
                own = [each for each in scored if _status(each) == status]
                values = [each.params[key] for each in own]
                xs = values if axis.range else [axis.choices.index(each) for each in values]
                axes.plot(xs, [_score(contest, each) for each in own], marker, color=colour)
            if not axis.range:
                names = [short(redactor.name(str(_shown(each)))) for each in axis.choices]
                axes.set_xticks(range(len(names)), names, rotation=90 * (len("".join(names)) > 28))
                axes.set_xlim(-0.5, len(names) - 0.5)
            elif axis.range.log:
                axes.set_xscale("log")
                axes.xaxis.set_major_formatter("{x:g}")
                axes.xaxis.set_minor_formatter("{x:g}" * (axis.range.high < 10 * axis.range.low))
            axes.set(xlabel=key, ylabel=f"val.{scored[0].user_attrs['score']}")
            sources[key] = svg(figure)
    caption = f"The trials of '{contest.label}'. A cross is the last score of one that was stopped."
    return Plot(caption, sources)


def _ended(contest: Contest, trials: int) -> list[FrozenTrial]:
    """An earlier command may have asked for more trials than this one."""
    return [each for each in contest.trials()[:trials] if each.state.is_finished()]


def _status(trial: FrozenTrial) -> str:
    if "error" in trial.user_attrs:
        return "failed"
    return "finished" if trial.state == TrialState.COMPLETE else "stopped early"


def _is_scored(trial: FrozenTrial) -> bool:
    return _status(trial) != "failed" and bool(trial.values)


def _score(contest: Contest, trial: FrozenTrial) -> float:
    return (
        contest.sign(trial.user_attrs["score"]) * trial.values[0] if _is_scored(trial) else math.nan
    )


def _searched(contest: Contest, key: str) -> str:
    if span := contest.space[key].range:
        return f"{span.low:g} to {span.high:g}" + " (log)" * span.log
    return ", ".join(str(_shown(each)) for each in contest.space[key].choices)


def _shown(text: str) -> str | float:
    value = json.loads(text)
    return value if type(value) in (str, int, float) else text
