"""The hooks that a plugin may implement.

A plugin is a module, named in the entry-point group `frame` or given with `--plugin`. Each table
maps a name to a class or function, or to "module:Name", which is imported only when it is used.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pluggy

API_VERSION = 1
"""A plugin may set `FRAME_API` to the version that it was written for."""

hookspec = pluggy.HookspecMarker("frame")
hookimpl = pluggy.HookimplMarker("frame")

Table = Mapping[str, str | Callable[..., Any]] | None

KINDS = {
    "dataset": "frame_datasets",
    "augmentation": "frame_augmentations",
    "selector": "frame_selectors",
    "fusion": "frame_fusions",
    "loss": "frame_losses",
    "backbone": "frame_backbones",
    "model": "frame_models",
    "sampler": "frame_samplers",
    "optimizer": "frame_optimizers",
    "schedule": "frame_schedules",
    "evaluator": "frame_evaluators",
    "step": "frame_steps",
    "observer": "frame_observers",
    "recipe": "frame_recipes",
    "study": "frame_studies",
    "source": "frame_sources",
    "form": "frame_forms",
    "command": "frame_commands",
}
NO_COMPONENTS = ("recipe", "study", "source", "form", "command")


@hookspec
def frame_datasets() -> Table:
    """Subclasses of `frame.Dataset`."""


@hookspec
def frame_augmentations() -> Table:
    """Components that meet `frame.Augmentation`."""


@hookspec
def frame_selectors() -> Table:
    """Components that meet `frame.Selector`."""


@hookspec
def frame_fusions() -> Table:
    """Components that meet `frame.Fusion`."""


@hookspec
def frame_losses() -> Table:
    """Components that meet `frame.Loss`."""


@hookspec
def frame_backbones() -> Table:
    """Components that meet `frame.Backbone` or `frame.TokenBackbone`."""


@hookspec
def frame_models() -> Table:
    """Components that meet `frame.Model`."""


@hookspec
def frame_samplers() -> Table:
    """Components that meet `frame.Sampler`."""


@hookspec
def frame_optimizers() -> Table:
    """Functions or classes that give a torch optimizer."""


@hookspec
def frame_schedules() -> Table:
    """Components that meet `frame.Schedule`."""


@hookspec
def frame_evaluators() -> Table:
    """Components that meet `frame.Evaluator`."""


@hookspec
def frame_steps() -> Table:
    """Subclasses of `frame.Step`."""


@hookspec
def frame_observers() -> Table:
    """Components that meet `frame.Observer`, for a recipe to switch on under `observers`."""


@hookspec
def frame_recipes() -> Mapping[str, Path] | None:
    """YAML files, by the name that `frame run` and `extends` will know them by."""


@hookspec
def frame_studies() -> Mapping[str, Path] | None:
    """YAML files, by the name that `frame sweep` and `frame search` will know them by."""


@hookspec
def frame_sources() -> Table:
    """Functions that fetch the run `SOURCE:ID`, given its ID, and give its absolute folder."""


@hookspec
def frame_forms() -> Table:
    """Other forms of recipe, by the top-level key that marks each: subclasses of `Options`.

    The method `as_run()` gives the engine's recipe with which `frame run` and a sweep score it.
    """


@hookspec
def frame_commands() -> Table:
    """Subcommands of `frame`, as Typer functions. Import heavy libraries inside the function."""


@hookspec
def frame_kinds() -> Mapping[str, str] | None:
    """New kinds of component, with the name of each one's hook: `{"head": "frame_heads"}`.

    An option typed `Factory[Head]` then takes one, where `Head` has `@frame.contract("head")`.
    """


@hookspec
def frame_checks() -> Table:
    """By kind, the function with which `frame.testing` checks a component of a new kind."""


@hookspec
def frame_not_finite(replay: Any) -> str | None:
    """Say where a loss or gradient stopped being finite, given the `frame.Replay` of its step."""


@hookspec
def frame_event(event: Any) -> None:
    """Observe every run, whatever its recipe. See `frame.Event`."""
