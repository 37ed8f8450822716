"""A run's methods in the order of the ODMAP protocol (Zurell et al. 2020), with a paragraph."""

import json
from importlib.metadata import version
from typing import Any

import pandas as pd
import yaml

import frame
from frame_wildlife.observations import POSITION, ObservationDataset
from frame_wildlife.rasters.products import CITATIONS
from frame_wildlife.reports.card import settings
from frame_wildlife.reports.pages import render
from frame_wildlife.reports.redaction import Redactor
from frame_wildlife.reports.views import purpose
from frame_wildlife.suitability.collinearity import TOGETHER
from frame_wildlife.suitability.explanation import reads_position_everywhere
from frame_wildlife.suitability.species_pages import HEADINGS, TESTS
from frame_wildlife.suitability.verdicts import Standard
from frame_wildlife.tables.splits import KM_PER_DEGREE

FILE = "odmap.md"
LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "rasterio")
IN_WORDS = {
    "kernel_logistic": "kernel logistic regression",
    "joint_forest": "a multi-species random forest",
    "niche_network": "a neural network",
    "quadratic_logistic": "quadratic logistic regression",
    "envelope": "an environmental envelope",
    "balanced_forest": "a down-sampled random forest",
    "maxent": "Maxent (as implemented in elapid)",
}


def write_odmap(
    run: frame.Run,
    dataset: ObservationDataset,
    species: pd.DataFrame,
    groups: list[list[str]],
    standard: Standard,
) -> None:
    """`species` is the table of scores and verdicts. The file is made to be passed on."""
    recipe, facts, table = yaml.safe_load(run.shareable_recipe), run.facts, dataset.table
    members = recipe["model"].get("members") or {"model": recipe["model"]}
    layers = [_variable(dataset, name) for name in dataset.encoder.variables]
    products = dict.fromkeys(each["product"] for each in layers if each["product"])
    years = table.get("date", pd.Series(dtype=str)).str[:4].dropna()
    stored = json.loads((run.folder / "model.json").read_text("utf-8"))["versions"]
    values = {
        "facts": facts,
        "data": recipe["data"],
        "model": recipe["model"],
        "seed": recipe["seed"],
        "simulated": dataset.simulated,
        "placed": reads_position_everywhere(run),
        "species": species[["species", "presences", "verdict", "reason"]].to_dict("records"),
        "verdicts": species["verdict"].value_counts().to_dict(),
        "standard": standard,
        "roles": table["role"][table["split"] == "train"].value_counts().to_dict(),
        "surveyed": int(((table["role"] == "survey") & (table["split"] == "test")).sum()),
        "blocks": table["block"].nunique() if "block" in table else 0,
        "years": sorted({min(known), max(known)}) if (known := set(years) - {""}) else [],
        "extent": {name: facts["context_statistics"][name] for name in POSITION},
        "dropped": dataset.dropped.most_common(),
        "variables": layers,
        "products": list(products),
        "groups": [group for group in groups if len(group) > 1],
        "together": TOGETHER,
        "members": {name: IN_WORDS.get(each["use"], each["use"]) for name, each in members.items()},
        "purposes": {name: purpose(run, "model", each["use"]) for name, each in members.items()},
        "settings": settings({key: recipe[key] for key in ("model", "losses", "train")}),
        "scores": [
            (TESTS.get(split, split), HEADINGS[key], _with_interval(scores, key))
            for split, scores in run.metrics.items()
            for key in HEADINGS
            if key in scores
        ],
        "draws": recipe["evaluator"].get("draws", 0),
        "versions": stored | {name: version(name) for name in LIBRARIES},
        "citations": [*dataset.citations(), *dict.fromkeys(CITATIONS[each] for each in products)],
        "records_cited": bool(dataset.citations()),
    }
    values = Redactor.of_run(run, dataset).throughout(values)
    frame.write_text(run.folder / FILE, render("suitability/odmap.md", **values))


def _variable(dataset: ObservationDataset, name: str) -> dict[str, Any]:
    known, rasters = dataset.encoder.statistics[name], dataset.rasters
    found = {"name": name, "product": "", "cell": "", "crs": ""}
    if rasters and name in dataset.mapped:
        layer = rasters.layer(name)
        found["product"] = rasters.product(name)
        found["cell"] = f"{layer.pixel_degrees() * KM_PER_DEGREE:.3g} km"
        found["crs"] = ":".join(layer.tiles[0].raster.crs.to_authority() or ["its own"])
    span = f"{known['min']:g} to {known['max']:g}" if "min" in known else ""
    return found | {"range": span or f"{len(known['levels'])} classes"}


def _with_interval(scores: dict[str, float], key: str) -> dict[str, str]:
    ends = [f"{scores[name]:.2f}" for name in (f"{key}_low", f"{key}_high") if name in scores]
    rival = scores.get(f"position_{key}")
    return {
        "score": f"{scores[key]:.2f}",
        "interval": " to ".join(ends),
        "position": "" if rival is None else f"{rival:.2f}",
        "species": f"{scores['species']:,.0f}",
    }
