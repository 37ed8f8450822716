"""What one batch shows before any training: inputs that no loss reads, and scoring that fails."""

from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial

import torch

from frame.config.schema import Train
from frame.contracts.components import Around, Augmentation, Batch, Progress
from frame.contracts.errors import FrameError
from frame.contracts.notes import keeping_notes
from frame.registry.options import Fault
from frame.training import distributed
from frame.training.assemble import Assembly, probe
from frame.training.hardware import reseed, seeded
from frame.training.inference import infer
from frame.training.misfits import blaming


def rehearse(parts: Assembly, thorough: bool = False) -> None:
    """Raise for either fault. If `thorough`, the evaluator is tried too, on held-out rows."""
    recipe, writers = parts.recipe, dict[str, str]()

    def record(name: str, augment: Augmentation, batch: Batch) -> Batch:
        result = augment(batch)
        writers.update(dict.fromkeys(result.keys() - batch.keys(), name))
        return result

    with seeded(recipe.seed), keeping_notes(quietly=True), distributed.alone():
        for stage in recipe.plan().values():
            parts.trial_batch(stage, record)
        try:  # A model that a step fits cannot answer yet.
            if writers or not any(stage.step for stage in recipe.plan().values()):
                _score(parts, thorough)
        except FrameError as error:
            lines = [f"this would train, and then fail: {error}"]
            lines += [f"Scoring lacks '{k}', which augment.{n} writes." for k, n in writers.items()]
            raise FrameError("\n".join(lines)) from error
        if faults := list(_idle(parts, writers, thorough)):
            raise recipe.error(faults)


def _idle(parts: Assembly, writers: dict[str, str], thorough: bool) -> Iterator[Fault]:
    added = partial(parts.recipe.is_added, registry=parts.registry, alone=thorough)
    for option, key in getattr(parts.model, "optional_inputs", {}).items():
        if key not in {*parts.shapes, *writers} and added(("model", option)):
            reason = f"no augmentation writes '{key}'; add one under `augment`"
            yield ("model", option), f"would change nothing, since {reason}"
    for name in (name for name in parts.augmentations if added(("augment", name))):
        stages = {k: s for k, s in parts.recipe.plan().items() if name in parts.augments(s)}
        if stages and not any(_matters(parts, name, *each) for each in stages.items()):
            keys = ", ".join(f"'{key}'" for key in writers if writers[key] == name) or "its result"
            yield ("augment", name), f"would change nothing, since no loss depends on {keys}"


def _matters(parts: Assembly, name: str, stage_name: str, stage: Train) -> bool:
    """Whether a loss gets other inputs where all that the augmentation has changed is NaN."""
    changed: set[str] = set()

    def spoil(each: str, augment: Augmentation, batch: Batch) -> Batch:
        result = augment(batch)
        own = {k: v for k, v in result.items() if each == name and v is not batch.get(k)}
        changed.update(own)
        return result | {key: value * torch.nan for key, value in own.items()}

    read = [key for loss in parts.losses(stage) for key in parts.recipe.losses[loss].wiring.inputs]
    with suppress(Exception):  # Whatever fails on a NaN has read it.
        model, augmentations = deepcopy((parts.model, parts.augmentations))  # They may keep it.
        parts = replace(parts, model=model, augmentations=augmentations)
        for at in (Progress(stage_name, 0, 0.0), Progress(stage_name, stage.epochs - 1, 0.999)):
            spoilt, sound = (_probed(parts, stage, at, around) for around in (spoil, None))
            if stage.step or not changed or not all(sound[k].equal(spoilt[k]) for k in read):
                return True
        return False
    return True


def _probed(parts: Assembly, stage: Train, progress: Progress, around: Around | None) -> Batch:
    reseed(0, device=parts.device)
    return probe(parts, stage, progress, around)


def _score(parts: Assembly, thorough: bool) -> None:
    dataset = parts.dataset
    for split, rows in [each for each in dataset.splits().items() if each[0] != "train"][:1]:
        with blaming("scoring", {}, "Check what the model and the evaluator read."):
            some = rows[:8] if thorough else parts.readable
            seen = list(infer(parts.model, dataset, some, workers=0))
            if thorough and seen:
                offered = {"dataset": dataset, "table": dataset.table, "split": split}
                evaluator = parts.recipe.evaluator(**parts.offered | offered)
                evaluator.update(*seen[0])
                with suppress(FrameError):  # So few samples may be too few to score.
                    evaluator.compute()
