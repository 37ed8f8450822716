"""The built-in plugins. These hooks give name tables only, and import nothing heavy."""

from collections.abc import Callable, Mapping
from importlib.resources import files
from pathlib import Path

from frame import hookimpl
from frame_plugins import (
    augmentations,
    backbones,
    clues,
    commands,
    datasets,
    describers,
    evaluators,
    fusions,
    heads,
    locators,
    losses,
    matchers,
    models,
    observers,
    optimizers,
    samplers,
    selectors,
    steps,
)

FRAME_API = 1

Table = Mapping[str, str | Callable[..., object]]

CHECKED_KINDS = ("head", "matcher", "locator", "describer", "clue")


@hookimpl
def frame_kinds() -> Table:
    return {kind: f"frame_{kind}s" for kind in (*CHECKED_KINDS, "page")}


@hookimpl
def frame_checks() -> Table:
    return {kind: f"frame_wildlife.authoring:check_{kind}" for kind in CHECKED_KINDS}


@hookimpl
def frame_datasets() -> Table:
    return datasets.DATASETS


@hookimpl
def frame_augmentations() -> Table:
    return augmentations.AUGMENTATIONS


@hookimpl
def frame_selectors() -> Table:
    return selectors.SELECTORS


@hookimpl
def frame_fusions() -> Table:
    return fusions.FUSIONS


@hookimpl
def frame_losses() -> Table:
    return losses.LOSSES


@hookimpl
def frame_backbones() -> Table:
    return backbones.BACKBONES


@hookimpl
def frame_models() -> Table:
    return models.MODELS


@hookimpl
def frame_samplers() -> Table:
    return samplers.SAMPLERS


@hookimpl
def frame_optimizers() -> Table:
    return optimizers.OPTIMIZERS


@hookimpl
def frame_evaluators() -> Table:
    return evaluators.EVALUATORS


@hookimpl
def frame_steps() -> Table:
    return steps.STEPS


@hookimpl
def frame_matchers() -> Table:
    return matchers.MATCHERS


@hookimpl
def frame_locators() -> Table:
    return locators.LOCATORS


@hookimpl
def frame_describers() -> Table:
    return describers.DESCRIBERS


@hookimpl
def frame_clues() -> Table:
    return clues.CLUES


@hookimpl
def frame_pages() -> Table:
    return {"review": "frame_wildlife.review:ReviewPage"}


@hookimpl
def frame_forms() -> Table:
    return {"clues": "frame_wildlife.search:Identification"}


@hookimpl
def frame_heads() -> Table:
    return heads.HEADS


@hookimpl
def frame_schedules() -> Table:
    return optimizers.SCHEDULES


@hookimpl
def frame_observers() -> Table:
    return observers.OBSERVERS


@hookimpl
def frame_commands() -> Table:
    return commands.COMMANDS


@hookimpl
def frame_recipes() -> Mapping[str, Path]:
    engine = Path(str(files("frame")))
    # A wheel holds the recipes inside `frame`; a checkout has them beside it.
    root = engine / "recipes" if (engine / "recipes").is_dir() else engine.parent / "recipes"
    names = {
        file.relative_to(root).with_suffix("").as_posix(): file for file in root.rglob("*.yaml")
    }
    return {name: file for name, file in names.items() if not name.startswith("studies/")}
