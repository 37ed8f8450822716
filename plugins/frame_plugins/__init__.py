"""The built-in plugins. These hooks give name tables only, and import nothing heavy."""

from collections.abc import Callable, Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path

import frame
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
    protocols,
    samplers,
    selectors,
    steps,
)

FRAME_API = 1
STUDIES = "studies/"

Table = Mapping[str, str | Callable[..., object]]

CHECKS = {
    "head": "frame_wildlife.authoring.checks:check_head",
    "matcher": "frame_wildlife.authoring.checks:check_matcher",
    "locator": "frame_wildlife.authoring.checks:check_locator",
    "describer": "frame_wildlife.authoring.search_checks:check_describer",
    "clue": "frame_wildlife.authoring.search_checks:check_clue",
    "protocol": "frame_wildlife.authoring.search_checks:check_protocol",
}


def _hook(table: Table) -> Callable[[], Table]:
    return hookimpl(lambda: table)


frame_kinds = _hook({kind: f"frame_{kind}s" for kind in (*CHECKS, "page")})
frame_checks = _hook(CHECKS)
frame_datasets = _hook(datasets.DATASETS)
frame_augmentations = _hook(augmentations.AUGMENTATIONS)
frame_selectors = _hook(selectors.SELECTORS)
frame_fusions = _hook(fusions.FUSIONS)
frame_losses = _hook(losses.LOSSES)
frame_backbones = _hook(backbones.BACKBONES)
frame_models = _hook(models.MODELS)
frame_samplers = _hook(samplers.SAMPLERS)
frame_optimizers = _hook(optimizers.OPTIMIZERS)
frame_schedules = _hook(optimizers.SCHEDULES)
frame_evaluators = _hook(evaluators.EVALUATORS)
frame_steps = _hook(steps.STEPS)
frame_matchers = _hook(matchers.MATCHERS)
frame_locators = _hook(locators.LOCATORS)
frame_describers = _hook(describers.DESCRIBERS)
frame_clues = _hook(clues.CLUES)
frame_protocols = _hook(protocols.PROTOCOLS)
frame_heads = _hook(heads.HEADS)
frame_observers = _hook(observers.OBSERVERS)
frame_commands = _hook(commands.COMMANDS)
frame_sources = _hook({"hf-hub": "frame_wildlife.sharing:fetch"})
frame_pages = _hook({"review": "frame_wildlife.review:ReviewPage"})
frame_forms = _hook({"clues": "frame_wildlife.search:Identification"})


@hookimpl
def frame_recipes() -> Mapping[str, Path]:
    return {name: file for name, file in _shipped().items() if not name.startswith(STUDIES)}


@hookimpl
def frame_studies() -> Mapping[str, Path]:
    return {file.stem: file for name, file in _shipped().items() if name.startswith(STUDIES)}


@hookimpl
def frame_not_finite(replay: "frame.Replay") -> str:
    from frame_wildlife.watching import trace_not_finite

    return trace_not_finite(replay)


@cache
def _shipped() -> dict[str, Path]:
    engine = Path(str(files("frame")))
    # A wheel holds the recipes inside `frame`; a checkout has them beside it.
    root = engine / "recipes" if (engine / "recipes").is_dir() else engine.parent / "recipes"
    return {f.relative_to(root).with_suffix("").as_posix(): f for f in root.rglob("*.yaml")}
