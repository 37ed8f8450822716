"""Building a recipe's components around its data, and checking that they fit together."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial, reduce
from typing import Any, cast

import numpy as np
import pandas as pd
import torch
from torch import nn

from frame.config.schema import Recipe, Train
from frame.contracts.components import (
    Around,
    Augmentation,
    Batch,
    Paced,
    Progress,
    Sampler,
    runs_in_loader,
)
from frame.contracts.dataset import Dataset, Unreadable
from frame.contracts.errors import FrameError, suggest
from frame.contracts.notes import note
from frame.registry.options import Fault
from frame.registry.plugins import Registry
from frame.training import distributed
from frame.training.hardware import reseed
from frame.training.idle import idle_settings
from frame.training.loading import Order, Reader
from frame.training.misfits import Shapes, blaming
from frame.training.objective import Objective


@dataclass
class Assembly:
    recipe: Recipe
    registry: Registry
    dataset: Dataset
    device: torch.device
    shapes: dict[str, list[int]]
    offered: dict[str, Any]
    augmentations: dict[str, Augmentation]
    model: nn.Module
    rows: np.ndarray
    """The training rows."""
    readable: list[int]
    """A few of them, for trials."""
    objective: Objective = None  # type: ignore[assignment]

    def losses(self, stage: Train) -> list[str]:
        names = self.recipe.losses if stage.losses is None else stage.losses
        return [name for name in names if self.recipe.losses[name].wiring.weight > 0]

    def targets(self) -> np.ndarray:
        """The class number of each training row, or -1 where it has no label."""
        table = self.dataset.table
        labels = table.get(self.dataset.label_column, pd.Series(0, table.index)).iloc[self.rows]
        return pd.factorize(labels.mask(labels == ""))[0]

    def sampler(self, stage: Train) -> Sampler | None:
        table = self.dataset.table.iloc[self.rows].reset_index(drop=True)
        offered = self.offered | {"table": table, "targets": self.targets()}
        return stage.sampler(**offered) if stage.sampler else None

    def augments(self, stage: Train) -> list[str]:
        return list(self.augmentations) if stage.augment is None else stage.augment

    def pipeline(self, stage: Train, around: Around | None = None) -> tuple[Reader, Any]:
        """The stage's reader, which augments samples, and the function that augments batches."""
        per_sample, per_batch = list[Augmentation](), list[Augmentation]()
        for name in self.augments(stage):
            each = self.augmentations[name]
            place = per_sample if runs_in_loader(each) else per_batch
            place.append(partial(around, name, each) if around else each)

        def augment(batch: Batch) -> Batch:
            return reduce(lambda batch, each: each(batch), per_batch, batch)

        whole = partial(distributed.on_whole_batch, augment) if per_batch else augment
        return Reader(self.dataset, per_sample, self.registry), whole

    def trial_batch(self, stage: Train, around: Around | None = None) -> Batch:
        reader, augment = self.pipeline(stage, around)
        order = Order(self.readable, (self.recipe.seed,))
        with blaming("an augmentation", {}, "Check the keys under `augment`."), distributed.alone():
            return augment(next(reader.batches([order], self.device)))


def offer(facts: dict[str, Any], shapes: Any, seed: int, registry: Registry) -> dict[str, Any]:
    own = {"shapes": Shapes(shapes), "seed": seed, "registry": registry, "restoring": False}
    return {**facts, **own}


def assemble(
    recipe: Recipe,
    registry: Registry,
    dataset: Dataset,
    device: torch.device,
    resuming: bool = False,
) -> Assembly:
    """A run that is `resuming` can no longer change its recipe, so an idle setting is let be."""
    rows = _training_rows(dataset)
    readable = _readable(dataset, rows)
    shapes = {key: list(value.shape) for key, value in dataset[readable[0]].items()}
    offered = offer(dataset.facts, shapes, recipe.seed, registry) | {"resuming": resuming}
    # An evaluator that does not fit the data says so now, and not after the training.
    recipe.evaluator(**offered, dataset=dataset, table=dataset.table, split="train")
    reseed(recipe.seed)
    model = cast(nn.Module, recipe.model(**offered)).to(device)
    augmentations = {name: each(**offered) for name, each in recipe.augment.items()}
    for each in augmentations.values():
        if isinstance(each, nn.Module) and not runs_in_loader(each):
            each.to(device)
    built = (shapes, offered, augmentations, model, rows, readable)
    parts = Assembly(recipe, registry, dataset, device, *built)

    losses: dict[str, nn.Module] = {}
    faults: list[Fault] = [] if resuming else list(idle_settings(recipe, registry, dataset))
    if recipe.train.best and "val" not in dataset.splits():
        text = "is chosen on the split 'val', and the data has none; hold one out with data.val=0.2"
        faults.append((("train", "best"), text))
    for stage_name, stage in recipe.plan().items():
        keys = ("stages", stage_name) if recipe.stages else ("train",)
        if stage.step and not stage.epochs and not parts.losses(stage):
            continue
        if not (stage.sampler and stage.optimizer):
            faults.append((keys, "has epochs, and so needs a sampler and an optimizer"))
        if not parts.losses(stage):
            faults.append((keys, "has no loss with a weight above 0"))
        values = probe(parts, stage, Progress(stage_name, 0, 0.0))
        for name in (name for name in parts.losses(stage) if name not in losses):
            term = recipe.losses[name]
            if missing := [key for key in term.wiring.inputs if key not in values]:
                text = f"no '{missing[0]}' in the batch or the model's outputs"
                faults.append(
                    (("losses", name, "inputs"), f"{text}; {suggest(missing[0], values)}")
                )
            else:
                width = values[term.wiring.inputs[0]].shape[-1]
                losses[name] = _as_module(term.loss(**{**offered, "width": width}))
                if misfit := _misfit(losses[name], term.wiring.inputs):
                    faults.append((("losses", name, "inputs"), f"'{term.loss.name}' {misfit}"))
    wiring = {name: recipe.losses[name].wiring for name in losses}
    parts.objective = Objective(model, losses, wiring).to(device)
    if faults := faults + list(_idle_patterns(parts)):
        raise recipe.error(list(dict.fromkeys(faults)))
    if unapplied := recipe.unapplied(registry):
        note(f"The profile's {', '.join(unapplied)} do not apply to the components that you chose.")
    return parts


def progress_setters(*owners: object) -> list[Callable[[Progress], None]]:
    every = (m for o in owners for m in (o.modules() if isinstance(o, nn.Module) else [o]))
    return [each.set_progress for each in every if isinstance(each, Paced)]


def _training_rows(dataset: Dataset) -> np.ndarray:
    skipped = sum(problem.skipped and not problem.filtered for problem in dataset.problems)
    if skipped > len(dataset):
        raise FrameError(
            f"most of the data is unusable: {skipped:,} samples of {skipped + len(dataset):,}."
            " `frame check` lists them all."
        )
    rows = dataset.splits().get("train", np.empty(0))
    if not len(rows):
        raise FrameError("the data has no usable row in the split 'train'")
    return rows


def _readable(dataset: Dataset, rows: np.ndarray, count: int = 4) -> list[int]:
    found: list[int] = []
    for row in rows[:1000]:
        try:
            dataset[int(row)]
        except Unreadable as error:
            last = error
            continue
        found.append(int(row))
        if len(found) == count:
            break
    if not found:
        raise FrameError(f"the first training samples cannot be read, such as {last}")
    return (found * count)[:count]


@torch.no_grad()
def probe(parts: Assembly, stage: Train, progress: Progress, around: Around | None = None) -> Batch:
    """What a stage's losses could read, from a trial that leaves the model as it was."""
    batch = parts.trial_batch(stage, around)
    for set_progress in progress_setters(parts.model):
        set_progress(progress)
    saved = {key: buffer.clone() for key, buffer in parts.model.named_buffers()}
    try:
        with blaming("the model", batch, "Check that `data` and `augment` give what it reads."):
            return {**batch, **parts.model.train()(batch)}
    finally:
        for key, buffer in parts.model.named_buffers():
            buffer.copy_(saved[key])


def _misfit(loss: nn.Module, inputs: list[str]) -> str | None:
    signature = inspect.signature(loss.forward)
    try:
        signature.bind(*inputs)
    except TypeError:
        return f"takes [{', '.join(signature.parameters)}], and is given [{', '.join(inputs)}]"
    return None


def _idle_patterns(parts: Assembly) -> Iterator[Fault]:
    names = [name for name, _ in parts.objective.named_parameters()]
    stages = [(("stages", name), stage) for name, stage in parts.recipe.stages.items()]
    for keys, stage in [(("train",), parts.recipe.train), *stages]:
        for pattern in stage.freeze or ():
            if not any(fnmatchcase(name, pattern) for name in names):
                tops = {".".join(name.split(".")[:2]) + ".*" for name in names}
                yield (
                    (*keys, "freeze"),
                    f"no parameter matches '{pattern}'; {suggest(pattern, tops)}",
                )


class _Function(nn.Module):
    def __init__(self, function: Callable[..., torch.Tensor]) -> None:
        super().__init__()
        self.forward, self.frame_name = function, "loss"


def _as_module(loss: Any) -> nn.Module:
    return loss if isinstance(loss, nn.Module) else _Function(loss)
