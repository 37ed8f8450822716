"""Whether a species' map may be used for today, and for another climate or region, and why."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import frame

FILE = "species.csv"
FOR_TODAY, FOR_TRANSFER, UNUSABLE = "good for today", "good for transfer", "not to be used"
CHANCE = 0.5
LEAD = 0.02  # Within this of position alone, a score says nothing for the variables.
CLUSTERED = 0.05


class Standard(NamedTuple):
    """What a species must reach."""

    auc: float = 0.7
    presences: int = 10


class Verdict(NamedTuple):
    verdict: str
    """The most that the model is good for."""
    today: str
    transfer: str
    reason: str


class _Score(NamedTuple):
    auc: float
    low: float
    high: float
    position: float

    def __str__(self) -> str:
        interval = "" if np.isnan(self.low) else f" ({self.low:.2f} to {self.high:.2f})"
        return f"{self.auc:.2f}{interval}"


def judge(
    scores: Mapping[str, Any], standard: Standard, surveyed: bool, placed: bool = False
) -> Verdict:
    """From a row of `species.csv`.

    `surveyed` says that its split `test` is a survey. A `placed` model reads position everywhere.
    """
    today, reason = _today(scores, standard, surveyed)
    if not today:
        return Verdict(UNUSABLE, UNUSABLE, UNUSABLE, reason)
    if placed:
        transfer, more = False, "It reads position everywhere, which says nothing of another place."
    else:
        transfer, more = _transfer(scores, standard)
    if transfer:
        return Verdict(FOR_TRANSFER, FOR_TODAY, FOR_TRANSFER, f"{reason} {more}")
    return Verdict(FOR_TODAY, FOR_TODAY, UNUSABLE, f"{reason} {more}")


def read_verdicts(run: frame.Run) -> dict[str, Verdict]:
    """By species. There are none in a run of an earlier release, or one made with no summary."""
    file = run.folder / FILE
    if not file.exists():
        return {}
    try:
        table = pd.read_csv(file, converters={"species": frame.unguard}, index_col=False)
        rows = table[["species", *Verdict._fields]] if "verdict" in table else table[:0]
    except (ValueError, KeyError) as error:
        raise frame.FrameError(f"{file} is damaged; restore it, or remove it") from error
    return {name: Verdict(*rest) for name, *rest in rows.itertuples(index=False)}


def _today(scores: Mapping[str, Any], standard: Standard, surveyed: bool) -> tuple[bool, str]:
    if (count := scores["presences"]) < standard.presences:
        return False, f"It has too few presences: {count}, where {standard.presences} are needed."
    for split in [*["test"] * surveyed, "cv", "test", "val", "region"]:
        if score := _score(scores, split):
            where = "On the survey" if surveyed and split == "test" else "On held-out blocks"
            where = "In held-out regions" if split == "region" else where
            if fault := _fault(score, standard, f"{split}_auc_low" in scores):
                return False, f"{where} its AUC is {score}, {fault}."
            reason = f"{where} its AUC is {score}"
            if score.position >= score.auc - LEAD:
                reason += f", though position alone reaches {score.position:.2f}"
            return True, f"{reason}."
    return False, (
        "It could not be tested, since its presences lie in too few blocks. A run of this species"
        " alone, or a lower data.block_km, may test it."
    )


def _transfer(scores: Mapping[str, Any], standard: Standard) -> tuple[bool, str]:
    if "region_auc" not in scores:
        return (
            False,
            "Transfer was not tested, which takes variables, data.folds and data.transfer.",
        )
    if not (region := _score(scores, "region")):
        return False, "Transfer could not be tested, since too few of its presences were held out."
    reason = f"In held-out regions its AUC is {region}"
    if fault := _fault(region, standard, "region_auc_low" in scores):
        return False, f"{reason}, {fault}."
    if region.position >= region.auc:
        return False, (
            f"{reason}, and position alone reaches {region.position:.2f}, so nothing shows that the"
            " variables set its range."
        )
    # A few clusters may share a climate by chance. They then leave most of that climate empty.
    if (blocks := _score(scores, "cv")) and blocks.position > region.auc + CLUSTERED:
        return False, (
            f"{reason}, well below the {blocks.position:.2f} of position alone on held-out blocks,"
            " so its records cluster in a way that the variables do not explain."
        )
    reason += "" if np.isnan(region.position) else f", against {region.position:.2f} by position"
    if not (warm := _score(scores, "warm")):
        return True, f"{reason}. The warm end could not be tested."
    if warm.auc <= CHANCE and not warm.high >= standard.auc:
        return False, f"{reason}, but at the warm end it is {warm}, which is no better than chance."
    weak = ", so be careful with warming" * (warm.auc < standard.auc)
    return True, f"{reason}. At the warm end it is {warm}{weak}."


def _fault(score: _Score, standard: Standard, has_interval: bool) -> str:
    if score.auc < standard.auc:
        return f"which is below {standard.auc:g}"
    if has_interval and np.isnan(score.low):
        return "but that rests on one block"
    return "which may be chance" * bool(score.low <= CHANCE)


def _score(scores: Mapping[str, Any], split: str) -> _Score | None:
    keys = ("auc", "auc_low", "auc_high", "position_auc")
    found = _Score(*(float(scores.get(f"{split}_{key}", np.nan)) for key in keys))
    return None if np.isnan(found.auc) else found
