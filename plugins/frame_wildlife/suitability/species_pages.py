"""Each species' page in the report, in the form that any observer's section may take."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from frame_wildlife.suitability.measures import MEASURES
from frame_wildlife.suitability.thresholds import AWAY, MEANINGS
from frame_wildlife.suitability.verdicts import FOR_TODAY, FOR_TRANSFER, UNUSABLE

CURVES_SHOWN = 24
TESTS = {
    "cv": "held-out blocks",
    "region": "held-out regions",
    "warm": "the warm end",
    "val": "val",
    "test": "test",
}
HEADINGS = {"auc": "AUC", "tss": "TSS", "boyce": "Boyce"}
LABELS = {
    FOR_TRANSFER: ("good", "Good for today and for transfer"),
    FOR_TODAY: ("fair", "Good for today; not to be used for transfer"),
    UNUSABLE: ("poor", "Not to be used"),
}

Part = dict[str, Any]


def species_page(
    scores: Mapping[str, Any],
    thresholds: Mapping[str, Any],
    importance: pd.DataFrame,
    curves: pd.DataFrame,
    class_names: Mapping[str, Mapping[int, str]],
) -> Part:
    """From this species' rows of the run's tables. `class_names` has every categorical variable."""
    status, label = LABELS[scores["verdict"]]
    tests = [split for split in TESTS if f"{split}_auc" in scores]
    order = [*importance["variable"]] if len(importance) else [*curves["variable"].unique()]
    by_variable = dict(iter(curves.groupby("variable")))
    shown = [name for name in order if name in by_variable][:CURVES_SHOWN]
    return {
        "title": scores["species"],
        "status": status,
        "label": label,
        "text": scores["reason"],
        "summary": {
            "presences": f"{scores['presences']:,}",
            **{f"AUC, {split}": _number(scores[f"{split}_auc"]) for split in tests},
        },
        "tables": [
            *[_scores(scores, tests)] * bool(tests),
            *([_variables(importance)] if len(importance) else []),
            _thresholds(thresholds),
        ],
        "curves": [_curve(name, by_variable[name], class_names.get(name)) for name in shown],
        "about_curves": "Response curves: the suitability of the species' own sites, with one"
        " variable set to each value that the training data has. The band is the spread of the"
        " ensemble. Nine in ten of the species' records lie in the unshaded part, and a class"
        " with no record is pale.",
    }


def _scores(scores: Mapping[str, Any], tests: list[str]) -> Part:
    rows = []
    for split in tests:
        if pd.isna(scores[f"{split}_auc"]):
            rows.append([TESTS[split], "too few records", "", ""])
        for key in MEASURES if pd.notna(scores[f"{split}_auc"]) else ():
            low, high = (_number(scores.get(f"{split}_{key}_{end}")) for end in ("low", "high"))
            own, rival = (_number(scores.get(f"{split}_{of}{key}")) for of in ("", "position_"))
            rows.append(
                [f"{HEADINGS[key]}, {TESTS[split]}", own, low and f"{low} to {high}", rival]
            )
    return {
        "caption": "Scores",
        "header": ["", "score", "95% interval", "position alone"],
        "rows": rows,
    }


def _variables(importance: pd.DataFrame) -> Part:
    rows = []
    for group, own in importance.groupby("group", sort=False):
        together = "{:.3f} ± {:.3f}".format(*own[["group_importance", "group_sd"]].iloc[0])
        rows.append([group, together])
        if len(own) > 1:
            each = own[["variable", "importance", "sd"]].itertuples(index=False)
            rows += [[f"↳ {name} alone", f"{fall:.3f} ± {sd:.3f}"] for name, fall, sd in each]
    caption = "Variables. Those that vary together are shuffled together, and then each alone."
    return {"caption": caption, "header": ["shuffled", "fall in AUC"], "rows": rows}


def _thresholds(thresholds: Mapping[str, Any]) -> Part:
    answers = {"today": "", "transfer": AWAY} if f"p10{AWAY}" in thresholds else {"score": ""}
    rows = [
        [f"{rule}: {meaning}", *(_number(thresholds[rule + end]) for end in answers.values())]
        for rule, meaning in MEANINGS.items()
    ]
    return {"caption": "Thresholds", "header": ["rule", *answers], "rows": rows}


def _curve(name: str, curve: pd.DataFrame, classes: Mapping[int, str] | None) -> Part:
    values = curve["value"].tolist()
    return {
        "title": name,
        "x": values if classes is None else [classes.get(each, str(each)) for each in values],
        "y": curve["suitability"].round(3).tolist(),
        "spread": curve.get("spread", 0 * curve["suitability"]).round(3).tolist(),
        "supported": curve["among_records"].tolist(),
    }


def _number(value: Any) -> str:
    return "" if value is None or pd.isna(value) else f"{value:.2f}"
