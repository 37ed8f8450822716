"""Asking a trained model about sites of its own data, again and again."""

from collections.abc import Iterator

import numpy as np
import torch

import frame
from frame_wildlife.observations import ObservationDataset


def batches(run: frame.Run, dataset: ObservationDataset, rows: np.ndarray) -> Iterator[frame.Batch]:
    """With no mark of the tests of transfer, whose models would be asked for nothing."""
    size = run.recipe["train"]["eval_batch"]
    if run.facts["image_keys"]:
        read = frame.infer(run.model, dataset, rows, batch_size=size, registry=run.registry)
        found = (batch for _, batch in read)
    else:
        parts = (rows[start : start + size] for start in range(0, len(rows), size))
        found = (dataset.tabular(part) | {"index": torch.tensor(part)} for part in parts)
    return (without(batch, "in_trials") for batch in found)


def read(run: frame.Run, dataset: ObservationDataset, rows: np.ndarray) -> frame.Batch:
    return _joined(list(batches(run, dataset, rows)))


@torch.no_grad()
def ask(run: frame.Run, batch: frame.Batch, *wanted: str) -> frame.Batch:
    """Those of the `wanted` outputs that the model gives."""
    size, device, found = run.recipe["train"]["eval_batch"], frame.device_of(run.model), []
    for start in range(0, len(batch["context"]), size):
        outputs = run.model({k: v[start : start + size].to(device) for k, v in batch.items()})
        found.append({key: outputs[key].cpu() for key in wanted if key in outputs})
    return _joined(found)


def away(batch: frame.Batch) -> frame.Batch:
    """As if in another climate or region, where the model answers from the environment alone."""
    return batch | {"at_home": 0 * batch["at_home"]} if "at_home" in batch else batch


def without(batch: frame.Batch, *keys: str) -> frame.Batch:
    return {key: value for key, value in batch.items() if key not in keys}


def presences(dataset: ObservationDataset, rows: np.ndarray) -> list[np.ndarray]:
    """For each species, those of the rows where it is present, in their order."""
    parts = np.array_split(rows, len(rows) // 20_000 + 1)
    present = np.concatenate([dataset.tabular(part)["present"].numpy() > 0 for part in parts])
    return [rows[column] for column in present.T]


def with_every_species(rows: np.ndarray, own: list[np.ndarray], count: int) -> np.ndarray:
    """The first half of `count` rows, and as many more shared among the species' `own`."""
    if len(rows) <= count:
        return rows
    each = max(1, count // 2 // len(own))
    return np.unique(np.concatenate([rows[: count // 2], *(some[:each] for some in own)]))


def _joined(parts: list[frame.Batch]) -> frame.Batch:
    return {key: torch.cat([each[key] for each in parts]) for key in parts[0]}
