"""Why a model says so: what it loses without each variable, and how it answers to each."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

import frame
from frame_wildlife.observations import POSITION, ObservationDataset
from frame_wildlife.suitability.measures import auc

REPEATS, CURVE_POINTS, CURVE_ENDS = 3, 25, 0.01


class Probe:
    """Some sites of a dataset, held in memory, on which the model can be asked again and again."""

    def __init__(self, run: frame.Run, dataset: ObservationDataset, rows: np.ndarray) -> None:
        self.run, self.dataset = run, dataset
        self.size = run.recipe["train"]["eval_batch"]
        read = frame.infer(run.model, dataset, rows, batch_size=self.size, registry=run.registry)
        batches = [batch for _, batch in read]
        self.batch = {key: torch.cat([each[key] for each in batches]) for key in batches[0]}

    def ask(self, batch: frame.Batch) -> dict[str, Tensor]:
        model, found = self.run.model, []
        device = frame.device_of(model)
        for start in range(0, len(batch["context"]), self.size):
            part = {
                key: value[start : start + self.size].to(device) for key, value in batch.items()
            }
            with torch.no_grad():
                found.append(model(part))
        return {key: torch.cat([each[key] for each in found]).cpu() for key in found[0]}


def permutation_importance(probe: Probe, rng: np.random.Generator) -> pd.DataFrame:
    """Each species' fall in AUC when one variable is shuffled among the sites, and its spread.

    The position is shuffled as a whole, as are a category's columns, and the imagery.
    """
    batch, encoder, facts = probe.batch, probe.dataset.encoder, probe.run.facts
    groups = {name: encoder.columns_of(name) for name in encoder.variables}
    others = {at for columns in groups.values() for at in columns}
    groups["(position)"] = sorted(set(range(batch["context"].shape[1])) - others)
    whole, rows = _aucs(probe, batch), []
    for name in [*groups, *["(imagery)"] * bool(facts["image_keys"])]:
        falls = []
        for _ in range(REPEATS):
            order, changed = rng.permutation(len(batch["context"])), dict(batch)
            if name in groups:
                changed["context"] = batch["context"].clone()
                changed["context"][:, groups[name]] = batch["context"][order][:, groups[name]]
            else:
                changed |= {key: batch[key][order] for key in facts["image_keys"]}
            falls.append(whole - _aucs(probe, changed))
        found = {"importance": np.mean(falls, 0), "sd": np.std(falls, 0, ddof=1)}
        rows.append(pd.DataFrame({"species": facts["labels"], "variable": name, **found}))
    table = pd.concat(rows).dropna()
    return table.sort_values(["species", "importance"], ascending=[True, False])


def response_curves(probe: Probe) -> pd.DataFrame:
    """Partial dependence: the mean suitability of the sites, with one variable set to each value.

    A number runs from its 1st to its 99th percentile in training. A site with another value has
    another climate, so it is not at home.
    """
    encoder, labels, table = probe.dataset.encoder, probe.run.facts["labels"], probe.dataset.table
    sites = table.iloc[probe.batch["index"].numpy()][[*POSITION, *encoder.variables]]
    curves = []
    for name in encoder.variables:
        values = encoder.levels.get(name) or _steps(table[name][table["split"] == "train"])
        context = np.vstack([encoder.encode(sites.assign(**{name: value})) for value in values])
        batch = {key: torch.cat([each] * len(values)) for key, each in probe.batch.items()}
        if "at_home" in batch:
            batch["at_home"] = torch.zeros_like(batch["at_home"])
        outputs = probe.ask(batch | {"context": torch.tensor(context)})
        means = {
            column: outputs[key].unflatten(0, (len(values), -1)).mean(1).T.flatten().numpy()
            for column, key in (("suitability", "probability"), ("spread", "spread"))
            if key in outputs
        }
        index = pd.MultiIndex.from_product([labels, [name], values])
        curves.append(pd.DataFrame(means, index.set_names(["species", "variable", "value"])))
    if not curves:
        return pd.DataFrame(columns=["species", "variable", "value", "suitability"])
    return pd.concat([each.reset_index().astype({"value": object}) for each in curves])


def _steps(column: pd.Series) -> list[float]:
    known = column.dropna()
    if known.nunique() <= CURVE_POINTS:  # Perhaps classes, between which there is nothing.
        return sorted(known.unique().tolist())
    low, high = known.quantile([CURVE_ENDS, 1 - CURVE_ENDS])
    return np.linspace(low, high, CURVE_POINTS).tolist()


def _aucs(probe: Probe, batch: frame.Batch) -> np.ndarray:
    outputs = probe.ask(batch)
    in_folds = "held_out" in outputs and bool((batch["fold"] >= 0).all())
    scores = outputs["held_out" if in_folds else "probability"].numpy()
    sides = [(batch[key].numpy() > 0) & (scores >= 0) for key in ("present", "absent")]
    return np.array(
        [
            auc(own[yes], own[no]) if yes.any() and no.any() else np.nan
            for own, yes, no in zip(scores.T, sides[0].T, sides[1].T, strict=True)
        ]
    )
