"""Finding where a value that is not finite begins, while its step is taken again."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, distributed
from torch.utils._pytree import tree_leaves, tree_map_only

import frame

DIVERGED = 1e3
"""No sound training gives a weight of this size."""
SAMPLES_SHOWN = 8
ENTRANCES = ("forward", "embed", "encode")


class Finding(NamedTuple):
    moment: int
    """Counts the checks, and so is alike in all processes."""
    where: str
    rows: list[int]
    """Of the table. Empty where the value is not one for each sample, as a loss is not."""


def trace_not_finite(replay: frame.Replay) -> str:
    """Name the first component whose output or gradient is not finite, and the samples.

    It leaves its watch on the model, which is of no more use.
    """
    tracer = _Tracer(replay)
    weights = [each.detach().abs().max() for each in replay.objective.parameters() if each.numel()]
    replay.take(tracer.augment)
    findings = sorted(_of_all_processes(tracer.findings))
    if findings:
        said = (
            f"It began in {findings[0].where}, {_samples(findings, tracer.rows, replay.dataset)}."
        )
    else:
        said = "When the step was taken again, each component gave finite values."
    if not (largest := float(torch.stack(weights).max())) < DIVERGED:
        return (
            f"{said} A weight has reached {largest:.0e}, so the training has diverged: lower"
            " train.optimizer.lr, or set train.clip_norm=1."
        )
    return said + " It was in fp16, which can overflow; try train.precision=fp32." * tracer.in_fp16


class _Tracer:
    def __init__(self, replay: frame.Replay) -> None:
        self.augmentations = replay.recipe["augment"]
        self.findings: list[Finding] = []
        self.rows, self.in_fp16 = torch.empty(0), False
        self._callers, self._moment = ["the data"], 0
        owners: dict[Tensor, str] = {}
        for path, module in replay.objective.named_modules():
            if component := vars(module).get("frame_name"):
                name = f"the {component} ({path})"
                owners |= {each: name for each in module.parameters() if each.requires_grad}
                for method in (method for method in ENTRANCES if hasattr(module, method)):
                    setattr(module, method, partial(self._call, name, getattr(module, method)))
        for parameter, name in owners.items():
            parameter.register_hook(partial(self._check, f"the gradient of {name}", by_row=False))

    def augment(
        self, key: str, augmentation: frame.Augmentation, batch: frame.Batch
    ) -> frame.Batch:
        name = f"the augmentation '{self.augmentations[key]['use']}' (augment.{key})"
        return self._call(name, augmentation, batch)

    def _call(self, name: str, function: Callable[..., Any], *inputs: Any, **options: Any) -> Any:
        """What is wrong in an input, or in the gradient of an output, comes from the caller."""
        caller = self._callers[-1]
        if inputs and isinstance(inputs[0], dict):
            self.rows = inputs[0].get("index", self.rows)
        self._check(caller, inputs, gated=True)
        self._callers.append(name)
        outputs = function(*self._watched(name, inputs), **options)
        self._callers.pop()
        self._check(f"the output of {name}", outputs, gated=isinstance(outputs, frame.Selection))
        return self._watched(caller, outputs)

    def _watched(self, reader: str, values: Any) -> Any:
        """Views, so that the gradient which this reader hands back is told from any other's."""

        def view(value: Tensor) -> Tensor:
            if (value := value.view_as(value)).requires_grad:
                value.register_hook(partial(self._check, f"the gradient of {reader}"))
            return value

        return tree_map_only(Tensor, view, values)

    def _check(self, where: str, values: Any, gated: bool = False, by_row: bool = True) -> None:
        """A gate [B, K] marks padding by minus infinity, which is then no fault."""
        self._moment += 1
        for value in tree_leaves(values):
            if not isinstance(value, Tensor) or value.is_sparse:
                continue
            self.in_fp16 |= value.dtype == torch.float16
            bad = ~value.isfinite()
            if gated and value.ndim == 2 and where != "the data":
                bad &= ~value.isneginf()
            if bad.any():
                rows = self.rows.to(bad.device)  # A single number, where it is of one sample.
                told = by_row and value.shape[: rows.ndim] == rows.shape
                found = rows[bad.reshape(*rows.shape, -1).any(-1)].tolist() if told else []
                self.findings.append(Finding(self._moment, where, found))


def _samples(findings: list[Finding], batch: Tensor, dataset: frame.Dataset) -> str:
    """The first place that tells samples apart does so: for a loss, that is its gradient."""
    telling = next((each.where for each in findings if each.rows), None)
    rows = {row for each in findings if each.where == telling for row in each.rows}
    listed = sorted(rows or set(_of_all_processes(batch.flatten().tolist())))
    names = dataset.names().iloc[listed, 0].astype(str).tolist()
    more = f" and {len(names) - SAMPLES_SHOWN} more" * (len(names) > SAMPLES_SHOWN)
    which = f"for the sample{'s' * (len(names) > 1)}" if rows else "in the batch of"
    return f"{which} {', '.join(names[:SAMPLES_SHOWN])}{more}"


def _of_all_processes(own: list[Any]) -> list[Any]:
    if not distributed.is_initialized():
        return own
    lists: list[Any] = [None] * distributed.get_world_size()
    distributed.all_gather_object(lists, own)
    return [item for each in lists for item in each]
