"""`frame check`: a recipe, all of its data and one batch, with no run."""

from pathlib import Path

import pandas as pd

from frame.config.layers import Overrides, RecipeSource
from frame.config.schema import Recipe, load_sized
from frame.contracts.components import Replay
from frame.contracts.dataset import Dataset, Problem, Unreadable
from frame.contracts.errors import FrameError, suggest
from frame.contracts.progress import track
from frame.files.outputs import check_output
from frame.registry.plugins import Registry
from frame.registry.sources import Plugins
from frame.runs.folder import PROBLEM_COLUMNS, write_problems
from frame.runs.initial import start_from
from frame.training import hardware
from frame.training.assemble import Assembly, assemble
from frame.training.rehearsal import rehearse
from frame.training.stage import StageRunner

CLASSES_SHOWN = 60


def check(
    recipe: RecipeSource,
    overrides: Overrides = (),
    *,
    data: str | Path | None = None,
    profile: str | None = None,
    out: str | Path | None = None,
    plugins: Plugins = (),
    overwrite: bool = False,
) -> list[Problem]:
    """Print and return the data's problems, then try a step of each stage, and scoring.

    `out` gets the problems as CSV. Raises `FrameError` where the recipe could not train.
    """
    registry = Registry(plugins)
    settings, dataset = load_sized(registry, recipe, overrides, profile, data)
    if out is not None:
        inputs = [*settings.files(), *registry.files, *dataset.input_files()]
        header = ",".join(PROBLEM_COLUMNS).encode() + rb"\r?\n"
        check_output(out, header, inputs=inputs, overwrite=overwrite)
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
        parts, tried = _assembled(settings, registry, dataset), []
        for number, (name, each) in enumerate(settings.plan().items()):
            if not parts.losses(each):
                continue
            with StageRunner(parts, number, name, each) as stage:
                stage.step(0, 0, next(stage.batches(0)))
                stage.require_finite(0)
            tried.append((name, f"{each.epochs} epochs of {stage.steps_per_epoch} steps"))
        rehearse(parts, thorough=True)  # After the steps, which tell where a NaN begins.
    for name, length in tried:
        print(f"Stage '{name}' works: {length}.")
    return problems


def first_step(
    recipe: RecipeSource,
    overrides: Overrides = (),
    *,
    data: str | Path | None = None,
    profile: str | None = None,
    stage: str | None = None,
    plugins: Plugins = (),
) -> Replay:
    """The step with which `frame run` would begin the named `stage`, or else the first."""
    settings, dataset = load_sized(registry := Registry(plugins), recipe, overrides, profile, data)
    parts = _assembled(settings, registry, dataset)
    plan = {name: each for name, each in settings.plan().items() if parts.losses(each)}
    if (stage := stage or next(iter(plan), "train")) not in plan:
        raise FrameError(f"no stage '{stage}' trains on batches; {suggest(stage, plan)}")
    return StageRunner(parts, [*settings.plan()].index(stage), stage, plan[stage]).replay(0, 0)


def _assembled(settings: Recipe, registry: Registry, dataset: Dataset) -> Assembly:
    parts = assemble(settings, registry, dataset, hardware.choose_device(settings.train.device))
    if settings.init:
        start_from(settings.init, parts.model, settings.model, parts.offered)
    return parts


def _unreadable(dataset: Dataset) -> list[Problem]:
    problems = []
    for row in track(range(len(dataset)), "reading"):
        try:
            dataset[row]
        except Unreadable as error:
            problems.append(error.problem)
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
