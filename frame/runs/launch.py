"""A run from start to end."""

import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import pandas as pd

from frame.config.layers import Overrides, RecipeSource, with_budget
from frame.config.opening import tell_problems
from frame.config.schema import Recipe, load_recipe, load_sized
from frame.contracts.components import Evaluator, Event
from frame.contracts.dataset import Dataset
from frame.contracts.errors import FrameError
from frame.contracts.notes import keeping_notes, note
from frame.contracts.progress import watched
from frame.files import run_files as names
from frame.files.tables import write_table
from frame.files.tensors import save_tensors
from frame.files.writing import write_json, write_text
from frame.registry.plugins import Registry
from frame.registry.sources import Plugins
from frame.runs import changes
from frame.runs import folder as files
from frame.runs.initial import start_from, warn_of_seen_classes
from frame.runs.observing import Observers, OnDemand
from frame.runs.spawning import spawn
from frame.runs.timekeeping import Timekeeper
from frame.runs.trained import NOTHING_SCORED, Run
from frame.training import distributed, hardware
from frame.training.assemble import Assembly, assemble
from frame.training.loop import Trainer
from frame.training.rehearsal import rehearse
from frame.training.stage import StageRunner


def run(
    recipe: RecipeSource,
    overrides: Overrides = (),
    *,
    data: str | Path | None = None,
    profile: str | None = None,
    out: str | Path | None = None,
    resume: bool = False,
    nproc: int = 1,
    budget: str | None = None,
    plugins: Plugins = (),
) -> Run:
    """Train and score a recipe, as `frame run` does. It is a name, a file or a dict.

    `overrides` is a list of "key=value", or a map from dotted keys to values. A `budget` such as
    "1h" sets the epochs so that the run takes that long.
    """
    registry, started = Registry(plugins), time.monotonic()
    asked = (registry, recipe, with_budget(overrides, budget), profile, data)
    settings, traits = load_recipe(*asked), None
    folder = files.choose(settings.name, out, resume)
    if names.is_run_folder(folder):
        if (folder / names.RECIPE).exists():  # It keeps its size on another machine.
            traits = files.read_recipe(folder).get("sized_for")
            settings = load_recipe(*asked, traits)
        _refuse(folder, "recipe", changes.stored_recipe_changes(folder, settings.dump(), registry))
    if nproc > 1:
        if None in (settings.sized_for or {}).values():
            settings, _ = load_sized(*asked, traits)
        spawn(nproc, settings.dump(), registry, folder, resume)
        return Run(folder, registry)
    device = hardware.choose_device(settings.train.device)
    with distributed.joined(device), keeping_notes() as notes, hardware.advice_on_memory():
        folder = distributed.collect(folder)[0]
        settings, dataset = load_sized(*asked, traits)
        _tell_of_data(settings, dataset)
        parts = assemble(settings, registry, dataset, device, names.is_run_folder(folder))
        if not names.is_run_folder(folder):
            rehearse(parts)
        keeper = Timekeeper(parts, folder, started)
        parts = keeper.parts
        if settings.init and not any(
            (folder / n).exists() for n in (names.CHECKPOINT, names.METRICS)
        ):
            start_from(settings.init, parts.model, settings.model, parts.offered)
            warn_of_seen_classes(settings.init, parts.dataset)
        _try_stages(parts)
        observe, first = Observers(parts), distributed.rank() == 0
        with files.claimed(folder, resume) if first else nullcontext():
            finished = distributed.anyone(first and _begin(parts, folder))
            _require_alike(parts, folder)
            evaluators = {} if finished else _train(parts, folder, notes, observe, keeper)
            if finished:
                note(f"{folder} is already finished.")
            distributed.collect(None)  # The others wait until the first has written the run.
            trained = Run(folder, registry, None if finished else parts.model)
            if first and not (finished and files.is_complete(folder)):
                _complete(trained, parts.dataset, evaluators, observe)
    if not trained.metrics and parts.dataset.splits().keys() - {"train"}:
        raise FrameError(f"{NOTHING_SCORED} The trained model is in {folder}.")
    return trained


def _tell_of_data(recipe: Recipe, dataset: Dataset) -> None:
    tell_problems(dataset)
    counts = ", ".join(f"{len(rows):,} {split}" for split, rows in dataset.splits().items())
    note(f"Data: {recipe.data.name}, with {counts or 'no'} samples.")
    if recipe.sized_for:
        traits = ", ".join(f"{k} {v}" for k, v in recipe.sized_for.items() if v is not None)
        note(f"Sized for {traits}: {', '.join(recipe.chosen()) or 'no key changes'}.")


def _try_stages(parts: Assembly) -> None:
    """A fault in a late stage is found now, and not after hours of the earlier ones."""
    for number, (name, settings) in enumerate(parts.recipe.plan().items()):
        with distributed.alone(), StageRunner(parts, number, name, settings):
            pass


def _begin(parts: Assembly, folder: Path) -> bool:
    """Describe the run in its folder, unless it is finished. Says whether it is."""
    contents = changes.contents_of(parts.dataset)
    if names.is_run_folder(folder):
        _refuse(folder, "data", changes.data_changes(folder, parts.dataset, contents))
        for change in changes.code_changes(folder, parts.registry):
            note(f"Since this run began, {change}.")
    if not (finished := (folder / names.METRICS).exists()):
        files.begin(folder, parts, contents)
    return finished


def _require_alike(parts: Assembly, folder: Path) -> None:
    """Machines that differed in these would train on, each in its own way."""
    if distributed.world() > 1:
        # Listing the folders makes a network file system look afresh.
        there = any(folder.absolute().parent.glob("*")) and folder / names.CARD in folder.glob("*")
        seen = (there, (folder / names.CHECKPOINT).exists(), parts.dataset.fingerprint())
        (first, recipe), *others = distributed.collect((seen, parts.recipe.dump()))
        if any(own != first or changes.recipe_changes(recipe, its) for own, its in others):
            raise FrameError(f"all machines need the same recipe and data, and must share {folder}")


def _refuse(folder: Path, what: str, differences: list[str]) -> None:
    if differences:
        lines = (f"  {each}" for each in differences)
        raise FrameError("\n".join([f"cannot resume {folder}: the {what} has changed", *lines]))


def _train(
    parts: Assembly, folder: Path, notes: list[str], observe: Observers, keeper: Timekeeper
) -> dict[str, Evaluator]:
    first = distributed.rank() == 0

    def on_step(values: dict[str, Any]) -> None:
        observe(Event("step", folder, OnDemand(values)))

    def on_epoch(history: list[dict[str, Any]]) -> None:
        if first:
            row = history[-1]
            write_table(pd.DataFrame(history), folder / names.HISTORY)
            if not watched():
                note(f"{row['stage']} epoch {row['epoch']}: loss {row.get('loss', 0):.4f}")
            observe(Event("epoch", folder, row))

    precision = hardware.choose_precision(parts.recipe.train.precision, parts.device)
    note(f"Training on {distributed.world()} × {parts.device.type} in {precision}, into {folder}")
    observe(Event("started", folder, parts.recipe.dump(), dataset=parts.dataset))
    trainer = Trainer(parts, folder / names.CHECKPOINT, on_step, on_epoch, keeper.length)
    try:
        trainer.train(files.read_checkpoint(folder))
        metrics = trainer.score()
    except BaseException as error:
        observe(Event("stopped", folder, {"failed": isinstance(error, Exception)}))
        raise
    if first:
        history = pd.DataFrame(trainer.at.history or {"stage": [], "epoch": [], "seconds": []})
        write_table(history, folder / names.HISTORY)
        save_tensors(parts.model.state_dict(), folder / names.WEIGHTS)
        files.write_problems(parts.dataset.problems, folder / names.SKIPPED)
        write_text(folder / names.NOTES, "\n".join(notes) + "\n")
        write_json(folder / names.METRICS, metrics)  # It marks the training as finished.
    return trainer.evaluators


def _complete(
    trained: Run, dataset: Dataset, evaluators: dict[str, Evaluator], observe: Observers
) -> None:
    """Let the observers write their reports. A run that is killed here does so on resuming."""
    folder = trained.folder
    (folder / names.CHECKPOINT).unlink(missing_ok=True)
    foreign = {file.name for file in folder.iterdir() if not names.belongs_to_run(file)}
    observe(Event("finished", folder, trained.metrics, trained, dataset, evaluators))
    files.seal(folder, foreign)
