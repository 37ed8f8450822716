"""Running a model over a dataset, and scoring it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from frame import distributed
from frame.console import progress_bar
from frame.contracts import Batch, Evaluator
from frame.dataset import Dataset
from frame.factory import Factory
from frame.hardware import choose_workers
from frame.loading import Order, Reader, record
from frame.registry import Registry


def infer(
    model: nn.Module,
    dataset: Dataset,
    rows: Sequence[int] | np.ndarray | None = None,
    *,
    batch_size: int = 32,
    workers: int | None = None,
    registry: Registry | None = None,
) -> Iterator[tuple[dict[str, Tensor], Batch]]:
    """Yield `(outputs, batch)` on the CPU, in order, from the model in evaluation mode and float32.

    A sample that cannot be read is left out, named, and added to `dataset.problems`.
    """
    rows = np.arange(len(dataset)) if rows is None else np.asarray(rows)
    device = next(model.parameters(), torch.empty(0)).device
    world = distributed.world()
    orders = [Order(rows[at : at + batch_size].tolist()) for at in range(0, len(rows), batch_size)]
    # Processes take whole batches in turn, so the numbers are exactly those of one process.
    orders += [Order([])] * (-len(orders) % world)
    mine = orders[distributed.rank() :: world]
    reader = Reader(dataset, registry=registry)
    model.eval()
    with progress_bar("reading", len(mine)) as advance:
        for batch in reader.batches(mine, device, choose_workers(workers, device)):
            with torch.no_grad():
                result = (_on_cpu(model(batch)), _on_cpu(batch)) if batch else None
            yield from filter(None, distributed.collect(result))
            advance()
    for problems in distributed.collect(dataset.problems) if world > 1 else ():
        for problem in set(problems) - set(dataset.problems):
            record(dataset, problem)


def evaluate(
    model: nn.Module,
    dataset: Dataset,
    evaluator: Factory[Evaluator],
    only: str | None = None,
    **loading: Any,
) -> dict[str, dict[str, float]]:
    """The metrics of every split but "train", or of the one named."""
    distributed.share_buffers(model)
    metrics = {}
    for split, rows in dataset.splits().items():
        if split == "train" or only not in (None, split):
            continue
        scorer = evaluator(dataset=dataset, table=dataset.table, split=split)
        for outputs, batch in infer(model, dataset, rows, **loading):
            scorer.update(outputs, batch)
        if scores := scorer.compute():
            metrics[split] = {name: float(value) for name, value in scores.items()}
    return dict(sorted(metrics.items(), key=lambda item: item[0] != "val"))


def _on_cpu(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {key: value.cpu() for key, value in tensors.items()}
