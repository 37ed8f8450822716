"""Running a model over a dataset, and scoring it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from frame.contracts.components import Batch, Evaluator
from frame.contracts.dataset import Dataset
from frame.contracts.progress import track
from frame.registry.factory import Factory
from frame.registry.plugins import Registry
from frame.training import distributed
from frame.training.hardware import choose_workers, device_of
from frame.training.loading import Order, Reader, record


def infer(
    model: nn.Module,
    dataset: Dataset,
    rows: Sequence[int] | np.ndarray | None = None,
    *,
    batch_size: int = 32,
    workers: int | None = None,
    registry: Registry | None = None,
) -> Iterator[tuple[dict[str, Tensor], Batch]]:
    """Yield `(outputs, batch)` on the CPU, in order, from the model in evaluation mode.

    A sample that cannot be read is left out, named, and added to `dataset.problems`.
    """
    rows = np.arange(len(dataset)) if rows is None else np.asarray(rows)
    device = device_of(model)
    world = distributed.world()
    orders = [Order(rows[at : at + batch_size].tolist()) for at in range(0, len(rows), batch_size)]
    # Processes take whole batches in turn, so the numbers are exactly those of one process.
    orders += [Order([])] * (-len(orders) % world)
    mine = orders[distributed.rank() :: world]
    reader = Reader(dataset, registry=registry)
    model.eval()
    with track(label="reading", total=len(mine)) as bar:
        for batch in reader.batches(mine, device, choose_workers(workers, device)):
            with torch.no_grad():
                result = (_on_cpu(model(batch)), _on_cpu(batch)) if batch else None
            yield from filter(None, distributed.collect(result))
            bar.update()
    for problems in distributed.collect(dataset.problems) if world > 1 else ():
        for problem in set(problems) - set(dataset.problems):
            record(dataset, problem)


def evaluate(
    model: nn.Module,
    dataset: Dataset,
    evaluator: Factory[Evaluator],
    only: str | None = None,
    kept: dict[str, Evaluator] | None = None,
    **loading: Any,
) -> dict[str, dict[str, float]]:
    """The metrics of every split but "train", or of the one named. `kept` gets the evaluators."""
    distributed.share_buffers(model)
    metrics = {}
    for split, rows in dataset.splits().items():
        if split == "train" or only not in (None, split):
            continue
        scorer = evaluator(dataset=dataset, table=dataset.table, split=split)
        for outputs, batch in infer(model, dataset, rows, **loading):
            scorer.update(outputs, batch)
        if kept is not None:
            kept[split] = scorer
        if scores := scorer.compute():
            metrics[split] = {name: float(value) for name, value in scores.items()}
    return dict(sorted(metrics.items(), key=lambda item: item[0] != "val"))


def _on_cpu(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {key: value.cpu() for key, value in tensors.items()}
