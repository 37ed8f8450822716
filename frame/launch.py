"""A run from start to end."""

import sys
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import pandas as pd

from frame import distributed, hardware
from frame import folder as files
from frame.assemble import Assembly, assemble
from frame.checkpoint import save_tensors
from frame.contracts import Event
from frame.dataset import Dataset
from frame.engine import Trainer
from frame.files import write_table, write_text
from frame.notes import keeping_notes, note
from frame.opening import open_dataset, tell_problems
from frame.recipe import Overrides
from frame.registry import Registry
from frame.schema import Recipe, load_recipe
from frame.spawning import spawn
from frame.stage import StageRunner
from frame.trained import Run


def run(
    recipe: str | Path,
    overrides: Overrides = (),
    *,
    data: str | Path | None = None,
    profile: str | None = None,
    out: str | Path | None = None,
    resume: bool = False,
    nproc: int = 1,
    plugins: Iterable[str | Path] = (),
) -> Run:
    """Train and score a recipe, as `frame run` does.

    `overrides` is a list of "key=value", or a map from dotted keys to values.
    """
    registry = Registry(plugins)
    settings = load_recipe(registry, recipe, overrides, profile, data)
    folder = files.choose(settings.name, out, resume)
    if (folder / files.RECIPE).exists():
        files.require_same_recipe(folder, settings.dump())
    if nproc > 1:
        spawn(nproc, recipe, overrides, registry, resume, data=data, profile=profile, out=folder)
        return Run(folder, registry)
    device = hardware.choose_device(settings.train.device)
    with distributed.joined(device), keeping_notes() as notes, hardware.advice_on_memory():
        folder = distributed.collect(folder)[0]
        parts = assemble(settings, registry, _training_data(settings, registry), device)
        _try_stages(parts)
        first = distributed.rank() == 0
        with files.claimed(folder, resume) if first else nullcontext():
            if first:
                files.begin(folder, parts)
            if distributed.anyone((folder / files.METRICS).exists()):
                note(f"{folder} is already finished.")
                return Run(folder, registry)
            _train(parts, folder, notes)
    return Run(folder, registry, parts.model)


def _training_data(recipe: Recipe, registry: Registry) -> Dataset:
    dataset = open_dataset(recipe.data, registry, "train", recipe.seed)
    tell_problems(dataset)
    counts = ", ".join(f"{len(rows):,} {split}" for split, rows in dataset.splits().items())
    note(f"Data: {recipe.data.name}, with {counts or 'no'} samples.")
    return dataset


def _try_stages(parts: Assembly) -> None:
    """A fault in a late stage is found now, and not after hours of the earlier ones."""
    for number, (name, settings) in enumerate(parts.recipe.plan().items()):
        with distributed.alone(), StageRunner(parts, number, name, settings):
            pass


def _train(parts: Assembly, folder: Path, notes: list[str]) -> None:
    first = distributed.rank() == 0
    observers = {name: each(**parts.offered) for name, each in parts.recipe.observers.items()}
    hooks = [
        (name, lambda e, hook=hook: hook(event=e)) for name, hook in parts.registry.listeners()
    ]

    def emit(event: Event) -> None:
        for name, observe in (*observers.items(), *hooks):
            try:
                observe(event)
            except Exception as error:
                note(f"The observer '{name}' failed, and the run goes on: {error!r}")

    def on_epoch(history: list[dict[str, Any]]) -> None:
        if first:
            row = history[-1]
            write_table(pd.DataFrame(history), folder / files.HISTORY)
            if not sys.stderr.isatty():
                note(f"{row['stage']} epoch {row['epoch']}: loss {row.get('loss', 0):.4f}")
            emit(Event("epoch", folder, row))

    precision = hardware.choose_precision(parts.recipe.train.precision, parts.device)
    note(f"Training on {distributed.world()} × {parts.device.type} in {precision}, into {folder}")
    trainer = Trainer(parts, folder / files.CHECKPOINT, on_epoch)
    trainer.train()
    metrics = trainer.score()
    if first:
        history = pd.DataFrame(trainer.at.history or {"stage": [], "epoch": [], "seconds": []})
        write_table(history, folder / files.HISTORY)
        save_tensors(parts.model.state_dict(), folder / files.WEIGHTS)
        files.write_problems(parts.dataset.problems, folder / files.SKIPPED)
        write_text(folder / files.NOTES, "\n".join(notes) + "\n")
        files.write_json(folder / files.METRICS, metrics)  # Last: it marks the run as finished.
        (folder / files.CHECKPOINT).unlink(missing_ok=True)
        trained = Run(folder, parts.registry, parts.model)
        with distributed.alone():
            emit(Event("finished", folder, metrics, trained, parts.dataset))
