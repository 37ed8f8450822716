"""A suitability run's tables for each species, and their section in its report."""

import json
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

import frame
from frame_wildlife.observations import POSITION, ObservationDataset
from frame_wildlife.observations.coarsening import SHARED_KM, square_centres
from frame_wildlife.suitability import thresholds, verdicts
from frame_wildlife.suitability.asking import presences, with_every_species
from frame_wildlife.suitability.collinearity import TOGETHER, correlations, groups_of
from frame_wildlife.suitability.explanation import (
    permutation_importance,
    reads_position_everywhere,
    response_curves,
)
from frame_wildlife.suitability.figures import importance_figure
from frame_wildlife.suitability.odmap import write_odmap
from frame_wildlife.suitability.record_maps import RecordMaps
from frame_wildlife.suitability.species_pages import species_page

SQUARES = "squares.csv"
CURVE_SITES, CURVE_SITES_EACH = 600, 30
SITES_OF_A_SPECIES = 60
IMAGERY_COST = 12  # So many times fewer sites are asked where each has images.
LIMITS = [
    "Suitability ranks places for one species. From presences and background, it is not the"
    " probability of presence, and it does not compare between species.",
    "Against background sites, even a perfect model has an AUC below 1, since the species lives"
    " at some of them. An independent survey is the better test.",
    "Importances and curves describe the model, and show no cause.",
]


def write_summary(
    run: frame.Run,
    dataset: frame.Dataset,
    sites: int,
    standard: verdicts.Standard = verdicts.Standard(),  # noqa: B008 - a tuple never changes
) -> None:
    """Write the tables into the run's folder. Importance takes about `sites` sites, or none."""
    if not isinstance(dataset, ObservationDataset) or "presences" not in run.facts:
        raise frame.FrameError("a summary of suitability needs observations with data.background")
    rng = np.random.default_rng(run.recipe["seed"])
    # Never the survey, which must stay a test of the thresholds too.
    training = rng.permutation(dataset.one_a_site(dataset.splits()["train"]))
    own = presences(dataset, training)
    correlation = correlations(dataset.table[dataset.encoder.quantities].iloc[training])
    groups = [*groups_of(correlation), *([name] for name in dataset.encoder.levels)]

    tables = {verdicts.FILE: _scores(run, dataset, standard), SQUARES: _squares(dataset, own)}
    tables |= thresholds.threshold_tables(run, dataset, training, own)
    tables["dropped.csv"] = pd.DataFrame(dataset.dropped.most_common(), columns=["reason", "rows"])
    tables["correlations.csv"] = correlation.rename_axis("").reset_index()
    if sites:
        tables |= _explanations(run, dataset, training, own, groups, sites)
    for name, table in tables.items():
        frame.write_table(table, run.folder / name)
    write_odmap(run, dataset, tables[verdicts.FILE], groups, standard)

    counts = Counter(tables[verdicts.FILE]["verdict"])
    told = ", ".join(f"{count:,} {verdict}" for verdict, count in counts.most_common())
    frame.note(f"Verdicts: {told}. report.html and species.csv give each one's reason.")
    together = "; ".join(", ".join(group) for group in groups if len(group) > 1)
    section = {
        "title": "Species",
        "text": f"Verdicts: {told}. Transfer means another climate or region. Presences are set"
        f" against {run.facts['background']}."
        + f" These variables vary together, with correlations of {TOGETHER} or more: {together}."
        * bool(together),
        "pages": _pages(run, dataset, tables, training),
        "figures": _overview(run, tables.get("importance.csv")),
        "tables": [{"file": "dropped.csv", "caption": "Rows that were left out."}]
        * bool(dataset.dropped),
        "limits": LIMITS,
    }
    frame.write_text(run.folder / "sections" / "suitability.json", json.dumps(section))


def _scores(
    run: frame.Run, dataset: ObservationDataset, standard: verdicts.Standard
) -> pd.DataFrame:
    labels, metrics, columns = run.facts["labels"], run.metrics, {}
    for split in (split for split in dataset.splits() if split != "train"):
        scores = metrics.get(split, {})
        for key in dict.fromkeys(["auc", *(key.partition("/")[0] for key in scores if "/" in key)]):
            columns[f"{split}_{key}"] = [scores.get(f"{key}/{name}", np.nan) for name in labels]
    table = pd.DataFrame({"species": labels, "presences": np.array(run.facts["presences"], int)})
    scored = table.join(pd.DataFrame(columns, table.index))
    surveyed = "survey" in set(dataset.table["role"][dataset.table["split"] == "test"])
    given = standard, surveyed, reads_position_everywhere(run)
    judged = pd.DataFrame([verdicts.judge(row, *given) for row in scored.to_dict("records")])
    unjudged = scored.filter(regex="^[a-z]+_auc$").isna().rename(columns=lambda c: c[:-4])
    where = [" and ".join(unjudged.columns[row]) for row in unjudged.to_numpy(bool)]
    notes = [each and f"too few records to judge in {each}" for each in where]
    return scored.assign(note=notes).join(judged)


def _squares(dataset: ObservationDataset, own: list[np.ndarray]) -> pd.DataFrame:
    """The squares of 10 km in which each species was found."""
    latitude, longitude = dataset.table[POSITION].to_numpy(float)[np.concatenate(own)].T
    table = pd.DataFrame(square_centres(latitude, longitude, SHARED_KM).T, columns=POSITION)
    table.insert(0, "species", np.repeat(dataset.facts["labels"], [*map(len, own)]))
    return table.drop_duplicates().sort_values(["species", *POSITION])


def _explanations(
    run: frame.Run,
    dataset: ObservationDataset,
    training: np.ndarray,
    own: list[np.ndarray],
    groups: list[list[str]],
    sites: int,
) -> dict[str, pd.DataFrame]:
    rows, found, splits = training, own, dataset.splits()
    if "cv" not in splits and "val" in splits:
        rows = np.random.default_rng(0).permutation(dataset.one_a_site(splits["val"]))
        found = presences(dataset, rows)
    if run.facts["image_keys"]:
        rows = with_every_species(rows, found, -(-sites // IMAGERY_COST))
        basis = [training[: 100 // IMAGERY_COST]] * len(own)
    else:
        rows = with_every_species(rows, found, max(sites, SITES_OF_A_SPECIES * len(own)))
        basis = [some[: np.clip(CURVE_SITES // len(own), 3, CURVE_SITES_EACH)] for some in own]
    return {
        "importance.csv": permutation_importance(run, dataset, rows, groups),
        "response_curves.csv": response_curves(run, dataset, own, basis),
    }


def _pages(
    run: frame.Run,
    dataset: ObservationDataset,
    tables: dict[str, pd.DataFrame],
    training: np.ndarray,
) -> list[dict[str, Any]]:
    def by_species(name: str) -> dict[Any, pd.DataFrame]:
        return dict(iter(tables[name].groupby("species"))) if name in tables else {}

    importance, curves, squares = map(
        by_species, ("importance.csv", "response_curves.csv", SQUARES)
    )
    rasters, nothing = dataset.rasters, pd.DataFrame(columns=["variable", *POSITION])
    classes = {
        name: rasters.class_names(name) if rasters and name in dataset.mapped else {}
        for name in dataset.encoder.levels
    }
    maps, pages = RecordMaps(run, dataset, training), []
    caption = (
        f"Suitability today{'' if maps.from_layers else ' at the training sites'}, {maps.extent()}."
        f" A dot is a cell of {maps.km:,.0f} km that holds records, and no exact site."
    )
    rows = (tables[name].to_dict("records") for name in (verdicts.FILE, thresholds.FILE))
    for number, (scores, cuts) in enumerate(zip(*rows, strict=True)):
        name, file = scores["species"], f"sections/species/{number + 1}.png"
        warning = "NOT TO BE USED" * (scores["verdict"] == verdicts.UNUSABLE)
        with frame.atomic(run.folder / file) as scratch:
            maps.picture(number, squares.get(name, nothing), warning).save(scratch, "PNG")
        page = species_page(
            scores, cuts, importance.get(name, nothing), curves.get(name, nothing), classes
        )
        pages.append(page | {"figures": [{"file": file, "caption": caption}]})
    return pages


def _overview(run: frame.Run, importance: pd.DataFrame | None) -> list[dict[str, str]]:
    if importance is None or importance["species"].nunique() < 2:
        return []
    with frame.atomic(run.folder / (file := "sections/importance.png")) as scratch:
        figure = importance_figure(
            importance, pd.Series(run.facts["presences"], run.facts["labels"])
        )
        figure.savefig(scratch, format="png", dpi=110)
    caption = (
        "Permutation importance: the fall in AUC when a variable, or a group of them, is shuffled."
        " The most recorded species come first. All are in importance.csv."
    )
    return [{"file": file, "caption": caption}]
