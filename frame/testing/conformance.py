"""From a component's name or class to the checks of its kind."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

from frame.config.layers import Overrides, RecipeSource
from frame.config.schema import Recipe, load_recipe
from frame.contracts.errors import FrameError
from frame.contracts.hookspecs import NO_COMPONENTS
from frame.registry.entries import Entry, Plugin
from frame.registry.factory import Factory, validate_component
from frame.registry.plugins import Registry
from frame.registry.sources import Plugins
from frame.testing import data_kinds, tensor_kinds, training_kinds
from frame.testing.promises import BrokenPromise
from frame.testing.subject import Subject, components, random_setting, recipe_setting

CHECKS: dict[str, Callable[[Subject], None]] = {
    "dataset": data_kinds.check_dataset,
    "sampler": data_kinds.check_sampler,
    "augmentation": tensor_kinds.check_augmentation,
    "selector": tensor_kinds.check_selector,
    "fusion": tensor_kinds.check_fusion,
    "loss": tensor_kinds.check_loss,
    "backbone": tensor_kinds.check_backbone,
    "model": tensor_kinds.check_model,
    "optimizer": training_kinds.check_optimizer,
    "schedule": training_kinds.check_schedule,
    "evaluator": training_kinds.check_evaluator,
    "step": training_kinds.check_step,
    "observer": training_kinds.check_observer,
}


def assert_conforms(
    kind: str,
    component: str | Callable[..., Any],
    options: Mapping[str, Any] | None = None,
    *,
    inputs: Sequence[str] | None = None,
    offered: Mapping[str, Any] | None = None,
    recipe: RecipeSource | None = None,
    overrides: Overrides = (),
    profile: str | None = None,
    plugins: Plugins = (),
) -> None:
    """Raise `BrokenPromise` unless the component, a name or a class, keeps its kind's contract.

    It is built with `options`, as a recipe would write them, and tried on small random tensors.
    `inputs` names what a loss reads, and `offered` replaces values that its parent would offer.

    With `recipe` (and `overrides` and `profile`) it meets that recipe's data and model instead,
    and by default has the options and inputs that the recipe gives it.
    """
    registry = Registry(plugins)
    if kind in NO_COMPONENTS:
        raise FrameError(f"a {kind} is no component, and has no contract to check")
    registry.entries(kind)
    entry = registry.find(kind, component) if isinstance(component, str) else None
    settings = None if recipe is None else load_recipe(registry, recipe, overrides, profile)
    factory, wired = _use_in(settings, kind, entry.load() if entry else component)
    if factory is None or options is not None:
        entry = entry or _register(registry, kind, component)
        factory = validate_component(registry, kind, {**(options or {}), "use": entry.qualified})
    check = _check_of(kind, registry)
    with torch.random.fork_rng([]), torch.enable_grad():
        setting = recipe_setting(settings, registry) if settings else random_setting(registry)
        subject = Subject(factory, setting, inputs or wired, offered or {})
        try:
            check(subject)
        except BrokenPromise as broken:
            broken.who = f"the {kind} '{factory.entry.name}'"
            raise


def _check_of(kind: str, registry: Registry) -> Callable[[Subject], object]:
    """The engine's own kinds keep its checks, whatever a plugin brings."""
    if kind in CHECKS:
        return CHECKS[kind]
    return registry.checks[kind].load() if kind in registry.checks else tensor_kinds.check_module


def _register(registry: Registry, kind: str, component: Any) -> Entry:
    entry = Entry(kind, component.__name__, Plugin("test", None, component.__module__), component)
    registry._entries.append(entry)
    return entry


def _use_in(
    recipe: Recipe | None, kind: str, target: Any
) -> tuple[Factory[Any] | None, list[str] | None]:
    uses = (
        use
        for use in components(recipe)
        if use[0].entry.kind == kind and use[0].entry.load() is target
    )
    return next(uses, (None, None))
