"""A suitability run's tables for each species, and their section in its report."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from matplotlib.figure import Figure
from torch import nn

import frame
from frame_wildlife.observations import ObservationDataset
from frame_wildlife.suitability import thresholds
from frame_wildlife.suitability.explanation import Probe, permutation_importance, response_curves
from frame_wildlife.suitability.figures import curves_figure, importance_figure
from frame_wildlife.suitability.measures import MEASURES

CURVE_SITES = 100
IMAGERY_COST = 12  # So many times fewer sites are asked where each has images.
HEAT_SPECIES, HEAT_VARIABLES, CURVE_SPECIES, CURVE_VARIABLES = 60, 30, 8, 6
LIMITS = [
    "Suitability ranks places for one species. From presences and background, it is not the"
    " probability of presence, and it does not compare between species.",
    "Against background sites, even a perfect model has an AUC below 1, since the species lives"
    " at some of them. An independent survey is the better test.",
    "Variables that vary together, and position, share their importance and flatten each other's"
    " curves. Neither shows a cause.",
]


def write_summary(run: frame.Run, dataset: frame.Dataset, sites: int) -> None:
    """Write the tables into the run's folder. Importance takes about `sites` sites, or none."""
    if not isinstance(dataset, ObservationDataset) or "presences" not in run.facts:
        raise frame.FrameError("a summary of suitability needs observations with data.background")
    splits = dataset.splits()
    # Never the survey, which must stay a test of the thresholds too.
    split = next(name for name in ("cv", "val", "train") if name in splits)
    rows = _one_a_site(dataset, splits[split])
    frame.write_table(_scores(run), run.folder / "species.csv")
    frame.write_table(_thresholds(run, dataset, splits), run.folder / thresholds.FILE)
    section = {
        "title": "Habitat suitability",
        "text": f"Background: {run.facts['background']}.",
        "figures": _explain(run, dataset, rows, split, sites) if sites else [],
        "tables": [{"file": "species.csv", "caption": "Each species' scores."}],
        "limits": LIMITS,
    }
    frame.write_text(run.folder / "sections" / "suitability.json", json.dumps(section, indent=2))


def _one_a_site(dataset: frame.Dataset, rows: np.ndarray) -> np.ndarray:
    return rows[~dataset.table["site"].iloc[rows].duplicated().to_numpy()]


def _scores(run: frame.Run) -> pd.DataFrame:
    labels = run.facts["labels"]
    table = pd.DataFrame({"species": labels, "presences": np.array(run.facts["presences"], int)})
    for split, scores in run.metrics.items():
        for measure in MEASURES:
            table[f"{split}_{measure}"] = [scores.get(f"{measure}/{name}") for name in labels]
    unjudged = table.filter(regex="_auc$").isna().rename(columns=lambda c: c.removesuffix("_auc"))
    where = [" and ".join(unjudged.columns[row]) for row in unjudged.to_numpy()]
    return table.assign(note=[each and f"too few records to judge in {each}" for each in where])


def _thresholds(
    run: frame.Run, dataset: ObservationDataset, splits: dict[str, np.ndarray]
) -> pd.DataFrame:
    """On the training sites, by the models that did not learn from them where there are such."""
    rows, size = _one_a_site(dataset, splits["train"]), run.recipe["train"]["eval_batch"]
    table = _thresholds_of(run, run.model, dataset, rows, size)
    if "home" not in run.facts:
        return table
    away = _thresholds_of(run, _Away(run.model), dataset, rows, size)
    return table.merge(away, on="species", suffixes=("", thresholds.AWAY))


class _Away(nn.Module):
    """The model as it answers for another climate or region."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, batch: frame.Batch) -> frame.Batch:
        return self.model({**batch, "at_home": torch.zeros_like(batch["at_home"])})


def _thresholds_of(
    run: frame.Run, model: nn.Module, dataset: ObservationDataset, rows: np.ndarray, size: int
) -> pd.DataFrame:
    found = []
    for outputs, batch in frame.infer(model, dataset, rows, batch_size=size, registry=run.registry):
        scores = outputs.get("held_out", outputs["probability"])
        scores = scores.where(scores >= 0, outputs["probability"])
        found.append((scores, batch["present"] > 0, batch["absent"] > 0))
    arrays = (torch.cat(each).numpy() for each in zip(*found, strict=True))
    return thresholds.find_thresholds(run.facts["labels"], *arrays)


def _explain(
    run: frame.Run, dataset: ObservationDataset, rows: np.ndarray, split: str, sites: int
) -> list[dict[str, str]]:
    rng = np.random.default_rng(run.recipe["seed"])
    cost = IMAGERY_COST if run.facts["image_keys"] else 1
    rows = rng.permutation(rows)
    importance = permutation_importance(
        Probe(run, dataset, _with_every_species(dataset, rows, -(-sites // cost))), rng
    )
    curves = response_curves(Probe(run, dataset, rows[: CURVE_SITES // cost]))
    frame.write_table(importance, run.folder / "importance.csv")
    frame.write_table(curves, run.folder / "response_curves.csv")
    if importance.empty:
        return []

    counts = pd.Series(run.facts["presences"], run.facts["labels"])
    species = counts.sort_values(ascending=False, kind="stable").index.tolist()
    means = importance.groupby("variable")["importance"].mean()
    variables = means.sort_values(ascending=False).index.tolist()
    figures = [
        _saved(
            importance_figure(importance, species[:HEAT_SPECIES], variables[:HEAT_VARIABLES]),
            run.folder,
            "importance",
            f"Permutation importance: the fall in AUC on {split} sites when a variable is shuffled."
            " The most recorded species come first. All are in importance.csv.",
        )
    ]
    if shown := [name for name in variables if name in dataset.encoder.variables]:
        chosen = species[:CURVE_SPECIES], shown[:CURVE_VARIABLES]
        caption = (
            "Response curves: the mean suitability of sites with one variable set to each value,"
            " and the ensemble's spread. All species and variables are in response_curves.csv."
        )
        figure = curves_figure(curves, *chosen, dataset.encoder.levels)
        figures.append(_saved(figure, run.folder, "response_curves", caption))
    return figures


def _with_every_species(dataset: ObservationDataset, rows: np.ndarray, count: int) -> np.ndarray:
    """The first half of `count` rows, and as many more shared among the species' presences."""
    if len(rows) <= count:
        return rows
    present = dataset.tabular(rows)["present"].numpy() > 0
    each = max(1, count // 2 // present.shape[1])
    chosen = (present & (present.cumsum(0) <= each)).sum(1) > 0
    chosen[: count // 2] = True
    return rows[chosen]


def _saved(figure: Figure, folder: Path, name: str, caption: str) -> dict[str, str]:
    file = f"sections/{name}.png"
    with frame.atomic(folder / file) as scratch:
        figure.savefig(scratch, format="png", dpi=110)
    return {"file": file, "caption": caption}
