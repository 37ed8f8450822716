"""Recipes whose keys a plugin defines. They extend, merge and validate as the engine's own do."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from frame.config.layers import Overrides, RecipeSource, compose, error_at
from frame.files.yaml_reader import Section
from frame.registry.factory import Resolution
from frame.registry.options import Options, faults_of, without
from frame.registry.plugins import Registry
from frame.registry.sources import Plugins

Form = TypeVar("Form", bound=Options)


def read_recipe(
    form: type[Form], recipe: RecipeSource, overrides: Overrides = (), *, plugins: Plugins = ()
) -> Form:
    """A file, a name or a map, validated with the keys of `form`."""
    registry = Registry(plugins)
    return _validated(form, registry, compose(registry, recipe, overrides))


def form_of(registry: Registry, recipe: RecipeSource, source: Section) -> Any:
    """The class that a plugin offers for this recipe, or None for one of the engine's own.

    `source` is the recipe with its overrides, which may hold the keys of a run.
    """
    marked = [entry for entry in registry.entries("form") if entry.name in source]
    return marked[0].load() if marked and "train" not in compose(registry, recipe) else None


def read_form(
    form: Any, registry: Registry, recipe: RecipeSource, overrides: Overrides, profile: str | None
) -> tuple[Any, Overrides]:
    """The recipe, with the overrides of its own keys, and the overrides that are left for a run."""

    def part(own: bool) -> Overrides:
        listed = [overrides] if isinstance(overrides, str) else overrides
        keys = [k for k in listed if (k.split("=")[0].split(".")[0] in form.model_fields) == own]
        return {key: listed[key] for key in keys} if isinstance(listed, Mapping) else keys

    return _validated(form, registry, compose(registry, recipe, part(True), profile)), part(False)


def _validated(form: type[Form], registry: Registry, source: Section) -> Form:
    try:
        return form.model_validate(without(source, "name"), context=Resolution(registry))
    except ValidationError as error:
        raise error_at(source, faults_of(error)) from None
