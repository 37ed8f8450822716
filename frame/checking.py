"""`frame check`: a recipe, all of its data and one batch, with no run."""

import math
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from frame import hardware
from frame.assemble import assemble
from frame.console import progress_bar
from frame.dataset import Dataset, Problem, Unreadable
from frame.errors import FrameError
from frame.folder import write_problems
from frame.opening import open_dataset
from frame.recipe import Overrides
from frame.registry import Registry
from frame.schema import load_recipe
from frame.stage import StageRunner

CLASSES_SHOWN = 60


def check(
    recipe: str | Path,
    overrides: Overrides = (),
    *,
    data: str | Path | None = None,
    profile: str | None = None,
    out: str | Path | None = None,
    plugins: Iterable[str | Path] = (),
) -> list[Problem]:
    """Print and return the data's problems, then try one step of each stage, keeping nothing.

    `out` gets the problems as CSV. Raises `FrameError` where the recipe could not train.
    """
    registry = Registry(plugins)
    settings = load_recipe(registry, recipe, overrides, profile, data)
    dataset = open_dataset(settings.data, registry, "train", settings.seed)
    dataset.problems = [*dataset.problems, *_unreadable(dataset)]
    problems = list(dict.fromkeys([*dataset.problems, *dataset.audit()]))
    for problem in problems:
        print(f"{problem} ({'skipped' if problem.skipped else 'kept'})")
    print(_counts(dataset))
    skipped = sum(problem.skipped for problem in problems)
    print(f"{settings.data.name}: {len(dataset):,} samples read, {skipped:,} skipped,", end=" ")
    print(f"{len(problems) - skipped:,} warnings.")
    if out is not None:
        write_problems(problems, Path(out), even_if_none=True)

    with hardware.advice_on_memory():
        parts = assemble(settings, registry, dataset, hardware.choose_device(settings.train.device))
        for number, (name, each) in enumerate(settings.plan().items()):
            with StageRunner(parts, number, name, each) as stage:
                loss = sum(stage.step(0, 0, next(stage.batches(0))).values())
            if not math.isfinite(loss):
                raise FrameError(f"the loss of the first batch of the stage '{name}' is not finite")
            print(f"Stage '{name}' works: {each.epochs} epochs of {stage.steps_per_epoch} steps.")
    return problems


def _unreadable(dataset: Dataset) -> list[Problem]:
    problems = []
    with progress_bar("reading", len(dataset)) as advance:
        for row in range(len(dataset)):
            try:
                dataset[row]
            except Unreadable as error:
                problems.append(error.problem)
            advance()
    return problems


def _counts(dataset: Dataset) -> str:
    table = dataset.table
    if dataset.label_column not in table or table.empty:
        return table["split"].value_counts().to_string()
    labels = table[dataset.label_column]
    counts = pd.crosstab(labels.replace("", "(no label)"), table["split"].replace("", "unused"))
    ranked = counts.loc[counts.sum(axis=1).sort_values(ascending=False, kind="stable").index]
    total = counts.sum().to_frame(f"all {labels[labels != ''].nunique():,} classes").T
    return pd.concat([ranked.head(CLASSES_SHOWN), total]).to_string()
