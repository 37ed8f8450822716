"""The model card: what a run's model was made from, how it was judged, and where that ends."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

import frame
from frame_wildlife.reports.contracts import Pretrained
from frame_wildlife.reports.scoring import Names, Scored

FEW_GROUPS, FEW_SAMPLES = 20, 5
ROLES = {
    "presence": "presences",
    "absence": "absences",
    "survey": "surveyed sites",
    "background": "background points",
}


def data_name(data: Mapping[str, Any]) -> str:
    """Of a recipe's `data`: a file goes by its name, and a folder has none."""
    if "path" not in data:
        return data["use"]
    path = Path(data["path"])
    return f"{path.name if path.is_file() else 'a set of files'}, read as {data['use']}"


def training(run: frame.Run, history: pd.DataFrame, parameters: int) -> str:
    """The model's size, and how it was made."""
    # A forest or a kernel keeps what it fitted in buffers, and may have no parameter at all.
    fitted = sum(buffer.numel() for buffer in run.model.buffers())
    sizes = [f"{parameters:,} parameters"] * bool(parameters)
    sizes += [f"{fitted:,} fitted values"] * (fitted > parameters)
    epochs, best = len(history), run.recipe["train"].get("best")
    made = f"trained for {epochs} epoch{'s' * (epochs != 1)}" if epochs else "made with no epochs"
    kept = f" Its weights are those with the best {best} on 'val'." if best and epochs else ""
    size = f"has {' and '.join(sizes)}, and " * bool(sizes)
    return f"{size}was {made}, with seed {run.recipe['seed']}.{kept}"


def starting_weights(run: frame.Run) -> list[str]:
    found = [each.provenance for each in run.model.modules() if isinstance(each, Pretrained)]
    if run.recipe.get("init"):
        found.append("an earlier run, under the terms in its own model card")
    return list(dict.fromkeys(found))


def splits(names: Names) -> pd.DataFrame:
    """What each split holds. Points of the background are counted apart from the records."""
    dataset, counts = names.dataset, {}
    for split in dataset.splits():
        rows = names.own_rows(split)
        if _has_background(dataset):
            counts[split] = dataset.table["role"].iloc[rows].map(ROLES).value_counts().to_dict()
        else:
            labels = len(set(names.labels[rows]) - {""})
            counts[split] = {"samples": len(rows), f"distinct {dataset.label_column}": labels}
    table = pd.DataFrame.from_dict(counts, "index").fillna(0).astype(int)
    return table.filter(ROLES.values()) if _has_background(dataset) else table


def contents(run: frame.Run, names: Names) -> str:
    """What the model was trained and scored on, in a phrase."""
    if not _has_background(names.dataset):
        counts = (f"{count:,} {split}" for split, count in splits(names)["samples"].items())
        return f"{', '.join(counts)} samples"
    roles = names.dataset.table["role"].value_counts()
    found = []
    if "presence" in roles:
        found.append(f"{roles['presence']:,} presences, against {run.facts['background']}")
    if "survey" in roles:
        found.append(f"{roles['survey']:,} surveyed sites")
    return "; and ".join(found)


def protocol(run: frame.Run) -> dict[str, Any]:
    """The settings of the data and the scores, as they took effect."""
    recipe, facts = yaml.safe_load(run.shareable_recipe), run.facts
    found = settings({key: recipe[key] for key in ("data", "evaluator")})
    # A table's own split overrules the shares, and the table of splits has the real counts.
    idle = ["val", "test", "cache_mb", "path", *["transfer"] * ("presences" not in facts)]
    if facts.get("image_keys") == []:
        idle += ["size", "patch", "imagery"]
    if "presences" in facts:
        idle += [] if facts.get("trials") else ["transfer"]
        found |= {"data.background": facts["background"], "data.folds": facts["folds"]}
    if "presences" in facts or "data.background" not in found:
        idle.append("background_points")
    if not found.get("data.folds"):
        idle += ["folds", "fold"]
    return {key: value for key, value in found.items() if key.removeprefix("data.") not in idle}


def _has_background(dataset: frame.Dataset) -> bool:
    return "presences" in dataset.facts and "role" in dataset.table


def settings(spec: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested keys as dotted ones."""
    flat: dict[str, Any] = {}
    for key, value in spec.items():
        nested = isinstance(value, Mapping) and value
        flat |= settings(value, f"{prefix}{key}.") if nested else {f"{prefix}{key}": value}
    return flat


def limits(run: frame.Run, names: Names, scored: Scored | None) -> Iterator[str]:
    others = "places and years" if "context_columns" in run.facts else "places, seasons and cameras"
    yield f"The scores hold for data like this. Other {others} are untested."
    yield "This is one seed. Another gives other weights, and may draw another split."
    if run.recipe["train"].get("best"):
        yield "The weights were chosen on 'val', so its scores are too good."
    if scored is None:
        return
    if (groups := scored.groups.nunique()) < FEW_GROUPS:
        kinds = "individuals" if scored.matches else "independent groups"
        yield f"The scores on '{scored.split}' rest on few {kinds}: {groups}."
    if scored.matches:
        yield (
            "Only photos with a true match are scored. A larger catalogue is harder, and these"
            " scores do not say how well a new animal is told from a known one."
        )
        yield from _shared_encounters(scored)
        return
    counts = pd.Series(names.labels[names.dataset.splits().get("train", [])]).value_counts()
    counts = counts.drop("", errors="ignore")
    yield f"The model always answers with one of its {len(counts):,} classes, whatever it is shown."
    if rare := (counts < FEW_SAMPLES).sum():
        yield f"Classes with fewer than {FEW_SAMPLES} training samples: {rare:,}."


def _shared_encounters(scored: Scored) -> Iterator[str]:
    table, answers = scored.names.dataset.table, scored.breakdown.answers
    if "encounter" in table:
        hits, encounter = answers[answers["right"] & (answers["rank"] == 1)], table["encounter"]
        own, found = (encounter.fillna("").to_numpy()[hits[key]] for key in ("row", "match"))
        if same := ((own == found) & (own != "")).sum():
            yield (
                f"{same:,} of the {len(hits):,} right first matches are from the query's own"
                " encounter, whose background gives them away. `frame eval` with"
                " evaluator.exclude_same=encounter leaves those out."
            )
