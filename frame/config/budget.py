"""A recipe's `budget`: how long its run is to take."""

import re
from collections.abc import Mapping
from copy import deepcopy
from functools import reduce
from typing import Any

import pandas as pd
from pydantic import NonNegativeInt, PositiveInt, field_validator

from frame.contracts.errors import FrameError
from frame.registry.options import Options

Revisions = dict[str, list[tuple[NonNegativeInt, PositiveInt]]]


def seconds_in(time: str) -> float:
    """Of a time such as 90s, 20m or 1h30m."""
    if re.fullmatch(r"(\d{1,4}(\.\d+)? ?(h|m|min|s) ?){1,3}", time):
        return pd.Timedelta(time).total_seconds()
    raise FrameError(f"expected a time such as 90s, 20m or 1h30m, and not '{time}'")


class Sizes(Options):
    """The `values` of a dotted `key` that a budget chooses among. A larger one costs more time."""

    key: str
    values: list[PositiveInt]


class Budget(Options):
    time: str = ""
    """Without it there is no budget, so a recipe can hold `sizes` for when one is given."""
    sizes: Sizes | None = None
    asked_size: PositiveInt | None = None
    """The recipe's own, where another of the `sizes` was chosen."""
    asked_epochs: dict[str, NonNegativeInt] | None = None
    """Each stage's, before they were fitted to the time. A recipe that has them runs as it is."""
    revised: Revisions | None = None
    """As the machine's speed changed: after so many epochs, a stage was given so many in all."""

    @field_validator("time")
    @classmethod
    def _is_a_time(cls, time: str) -> str:
        try:
            seconds_in(time)
        except FrameError as error:
            raise ValueError(str(error)) from error
        return time


def size_of(recipe: Mapping[str, Any]) -> Any:
    """The value of the key that its `budget.sizes` names, or None."""
    node: Any = recipe
    for key in recipe["budget"]["sizes"]["key"].split("."):
        node = node.get(key) if isinstance(node, Mapping) else None
    return node


def resized(recipe: Mapping[str, Any], size: int) -> dict[str, Any]:
    changed = deepcopy(dict(recipe))
    *groups, name = recipe["budget"]["sizes"]["key"].split(".")
    reduce(lambda node, group: node[group], groups, changed)[name] = size
    return changed


def as_asked(saved: Mapping[str, Any]) -> dict[str, Any]:
    """A run's recipe, as it was before any fitting to its budget."""
    recipe = deepcopy(dict(saved))
    if size := recipe.get("budget", {}).pop("asked_size", None):
        recipe = resized(recipe, size)
    recipe.get("budget", {}).pop("revised", None)
    for name, epochs in recipe.get("budget", {}).pop("asked_epochs", {}).items():
        recipe.get("stages", {}).get(name, recipe["train"])["epochs"] = epochs
    return recipe
