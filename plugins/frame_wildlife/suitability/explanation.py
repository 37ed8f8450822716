"""Why a model says so: what it loses without each variable, and how it answers to each.

Both are of the answer from the environment alone, where a run has one. Position would otherwise
take the credit of any variable that changes smoothly over the land.
"""

import numpy as np
import pandas as pd
import torch

import frame
from frame_wildlife.observations import POSITION, ObservationDataset
from frame_wildlife.suitability.asking import ask, away, read, without
from frame_wildlife.suitability.measures import auc

REPEATS, CURVE_POINTS, CURVE_ENDS, RECORD_ENDS = 3, 25, 0.005, 0.05
PLACE, PICTURES = "(position)", "(imagery)"


def reads_position_everywhere(run: frame.Run) -> bool:
    return "home" not in run.facts and run.recipe["model"].get("position", True)


def permutation_importance(
    run: frame.Run, dataset: ObservationDataset, rows: np.ndarray, groups: list[list[str]]
) -> pd.DataFrame:
    """Each species' fall in AUC when a variable is shuffled among the sites, and when its group is.

    The position is shuffled as a whole, as are a category's columns, and the imagery.
    """
    batch, encoder, facts = away(read(run, dataset, rows)), dataset.encoder, run.facts
    rng, whole = np.random.default_rng(run.recipe["seed"]), _aucs(run, batch)
    columns = {name: encoder.columns_of(name) for name in encoder.variables}
    columns[PLACE] = [at for name in POSITION for at in encoder.columns_of(name)]

    def falls(names: list[str]) -> tuple[np.ndarray, np.ndarray]:
        found = []
        for _ in range(REPEATS):
            order, changed = rng.permutation(len(batch["context"])), dict(batch)
            if names == [PICTURES]:
                changed |= {key: batch[key][order] for key in facts["image_keys"]}
            else:
                own = [at for name in names for at in columns[name]]
                changed["context"] = batch["context"].clone()
                changed["context"][:, own] = batch["context"][order][:, own]
            found.append(whole - _aucs(run, changed))
        return np.mean(found, 0), np.std(found, 0, ddof=1)

    others = [PLACE] * reads_position_everywhere(run) + [PICTURES] * bool(facts["image_keys"])
    tables = []
    for group in [*groups, *([name] for name in others)]:
        together = falls(group)
        for name in group:
            mean, sd = falls([name]) if len(group) > 1 else together
            own = {"variable": name, "importance": mean, "sd": sd, "group": " + ".join(group)}
            own |= {"group_importance": together[0], "group_sd": together[1]}
            tables.append(pd.DataFrame({"species": facts["labels"], **own}))
    order = ["species", "group_importance", "importance"]
    return pd.concat(tables).dropna().sort_values(order, ascending=[True, False, False])


def response_curves(
    run: frame.Run, dataset: ObservationDataset, own: list[np.ndarray], basis: list[np.ndarray]
) -> pd.DataFrame:
    """The mean suitability of each species' `basis` rows, with one variable set to each value.

    A number runs over all but the ends of its training range. `among_records` marks the values that
    the middle 90% of the species' `own` rows span, or the classes that have one of them.
    """
    encoder, labels, table = dataset.encoder, run.facts["labels"], dataset.table
    batch = away(without(read(run, dataset, np.unique(np.concatenate(basis))), "fold"))
    rows = batch["index"].numpy()
    shares = np.stack([np.isin(rows, each) for each in basis], 1)  # [sites, species]
    shares = shares / shares.sum(0).clip(1)
    sites, curves = table.iloc[rows][[*POSITION, *encoder.variables]], []
    for name in encoder.variables:
        values = encoder.levels.get(name) or _steps(table[name][table["split"] == "train"])
        context = np.vstack([encoder.encode(sites.assign(**{name: value})) for value in values])
        asked = {key: torch.cat([each] * len(values)) for key, each in batch.items()}
        outputs = ask(run, asked | {"context": torch.tensor(context)}, "probability", "spread")
        means = {
            column: (outputs[key].unflatten(0, (len(values), -1)).numpy() * shares).sum(1).T.ravel()
            for column, key in (("suitability", "probability"), ("spread", "spread"))
            if key in outputs
        }
        among = [_among(table[name].iloc[each], values, name in encoder.levels) for each in own]
        index = pd.MultiIndex.from_product([labels, [name], values])
        index = index.set_names(["species", "variable", "value"])
        curves.append(pd.DataFrame(means | {"among_records": np.ravel(among)}, index))
    if not curves:
        return pd.DataFrame(columns=["species", "variable", "value", "suitability"])
    return pd.concat([each.reset_index().astype({"value": object}) for each in curves])


def _steps(column: pd.Series) -> list[float]:
    known = column.dropna()
    if known.nunique() <= CURVE_POINTS:  # Perhaps classes, between which there is nothing.
        return sorted(known.unique().tolist())
    low, high = known.quantile([CURVE_ENDS, 1 - CURVE_ENDS])
    if high == low:
        low, high = known.min(), known.max()
    return np.linspace(low, high, CURVE_POINTS).tolist()


def _among(records: pd.Series, values: list, classes: bool) -> np.ndarray:
    if classes:
        known = {str(each).casefold().removesuffix(".0") for each in records.unique()}
        return np.array([str(value).casefold() in known for value in values])
    ends = records.quantile([RECORD_ENDS, 1 - RECORD_ENDS]).to_numpy(float)
    first, last = np.abs(np.subtract.outer(ends, values)).argmin(1)
    places = np.arange(len(values))
    return (first <= places) & (places <= last) & np.isfinite(ends).all()


def _aucs(run: frame.Run, batch: frame.Batch) -> np.ndarray:
    """By the models that held each site out, for the species that those know."""
    outputs = ask(run, batch, "probability", "held_out")
    found = []
    for at, sides in enumerate(zip(batch["present"].T > 0, batch["absent"].T > 0, strict=True)):
        found.append(np.nan)
        for scores in (
            outputs[key][:, at] for key in ("held_out", "probability") if key in outputs
        ):
            present, absent = (scores[side & (scores >= 0)].numpy() for side in sides)
            if len(present) and len(absent):
                found[-1] = auc(present, absent)
                break
    return np.array(found)
