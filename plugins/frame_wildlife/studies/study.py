"""Reading a study: its variants, grid and seeds, each setting with the place that it came from."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field, StrictInt, ValidationError

import frame
from frame_wildlife.studies.space import Axis, Range

Seed = Annotated[StrictInt, Field(ge=0, lt=2**32)]
Name = Annotated[str, Field(min_length=1)]
FOLD = "data.fold"
FACTS = ("parameters", "seconds", "status", "folder", "error")
"""The columns of results.csv that follow a run's scores."""
LOWER_IS_BETTER = ["*error*", "*loss*"]


class _Keys(frame.Options):
    """`overrides` and each variant hold dotted keys, and `profiles` with those of one profile."""

    format: Annotated[int, Field(ge=1, le=1)] = 1
    title: str | None = None
    recipe: Name | dict[str, Any] | None = None
    seeds: Annotated[list[Seed], Field(min_length=1)] = Field(default=[0])
    overrides: dict[str, Any] | None = None
    variants: dict[Name, dict[str, Any] | None] | None = None
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] | None = None
    metrics: list[Name] = Field(default=[])
    means: dict[Name, Name] = Field(default={})
    lower_is_better: list[Name] = Field(default=LOWER_IS_BETTER)
    search: dict[Name, Any] | None = None
    choose_by: Name | None = None
    stop_early: bool = True


class Setting(NamedTuple):
    key: str
    text: str
    """The value, as it would be typed after `key=`."""
    place: str
    profile: str | None = None
    """The only profile under which it applies."""


class Variant(NamedTuple):
    name: str
    recipe: str | dict[str, Any]
    settings: list[Setting]
    place: str
    space: Mapping[str, Axis] = {}
    """The keys that `frame search` chooses."""


@dataclass(frozen=True)
class Study:
    file: Path | None
    title: str
    seeds: list[int]
    shared: list[Setting]
    variants: list[Variant]
    grid: dict[str, list[Setting]]
    metrics: list[str]
    means: dict[str, str]
    lower_is_better: list[str]
    several: bool
    """Whether it has several variants, however it is narrowed."""
    choose_by: str | None = None
    stop_early: bool = True

    @property
    def source(self) -> str:
        return str(self.file or "study")

    def narrowed(self, seeds: Sequence[int], names: Sequence[str]) -> "Study":
        """The study with other seeds, or only the named variants, where any are given."""
        known = {variant.name: variant for variant in self.variants}
        for name in names:
            if name not in known:
                raise frame.FrameError(
                    f"--variant: {self.source} has no '{name}'; {frame.suggest(name, known)}"
                )
        variants = [known[name] for name in dict.fromkeys(names)] or self.variants
        return replace(self, seeds=list(dict.fromkeys(seeds)) or self.seeds, variants=variants)


def read_study(study: str | Path | Mapping[str, Any], plugins: frame.Plugins = ()) -> Study:
    """From a file, the name of a plugin's study, or a map with a file's keys."""
    file = None if isinstance(study, Mapping) else _locate(study, plugins)
    source: Any = frame.read_yaml(file) if file else json.loads(as_text(study))
    whole, folder = str(file or "study"), file.parent if file else Path()
    try:
        keys = _Keys.model_validate(source)
    except ValidationError as error:
        raise frame.FrameError(
            "\n".join(_fault(whole, source, e) for e in error.errors())
        ) from None
    if len(set(keys.seeds)) < len(keys.seeds):
        raise frame.FrameError(f"{_place(source, 'seeds')}: seeds: a seed is listed twice")

    variants = []
    for name, body in (source.get("variants") or {"base": None}).items():
        place = _place(source["variants"], name) if keys.variants else whole
        recipe = (body or {}).get("recipe", keys.recipe)
        if not isinstance(recipe, str | dict):
            raise frame.FrameError(
                f"{place}: recipe: expected one recipe's path or name, for the study or the variant"
            )
        if isinstance(recipe, str) and (folder / recipe).is_file():
            recipe = str(folder / recipe)
        settings = _settings(folder, body, skip=("recipe", "search"))
        space = {k: axis for k, axis in (_space(source) | _space(body or {})).items() if axis}
        variants.append(Variant(name, recipe, settings, place, space))

    grid = {}
    for key, values in (keys.grid or {}).items():
        place = _place(source["grid"], key)
        grid[key] = [_setting(folder, key, value, place) for value in values]
        if len(set(grid[key])) < len(values):
            raise frame.FrameError(f"{place}: grid.{key}: a value is listed twice")
    for setting in (each for variant in variants for each in variant.settings):
        # Maps merge, and null clears the way for one, so those may still have an effect.
        values = [setting, *grid.get(setting.key, ())]
        if values[1:] and not any(each.text.startswith(("{", "null")) for each in values):
            raise frame.FrameError(
                f"{setting.place}: {setting.key}: this applies to no run, since `grid` replaces it"
            )
    for name in keys.means.keys() & {"variant", "seed", "data_set", "warning", *FACTS, *grid}:
        place = _place(source["means"], name)
        raise frame.FrameError(f"{place}: means.{name}: the results have such a column; rename it")
    for key in source.keys() & {"choose_by", "stop_early"}:
        if not any(variant.space for variant in variants):
            raise frame.FrameError(f"{_place(source, key)}: {key}: needs keys under `search`")
    shared = _settings(folder, source.get("overrides"))
    title = keys.title or (file.stem if file else "Study")
    scoring = (keys.metrics, keys.means, keys.lower_is_better)
    choosing = (len(variants) > 1, keys.choose_by, keys.stop_early)
    return Study(file, title, keys.seeds, shared, variants, grid, *scoring, *choosing)


def as_text(value: Any) -> str:
    """A value as it would be typed after `key=`."""

    def plain(odd: Any) -> Any:
        if isinstance(odd, np.ndarray | np.generic):
            return odd.tolist()
        if isinstance(odd, Mapping):
            return dict(odd)
        return list(odd) if isinstance(odd, Iterable) else str(odd)

    return json.dumps(value, ensure_ascii=False, default=plain)


def _locate(study: str | Path, plugins: frame.Plugins) -> Path:
    if Path(study).is_file():
        return Path(study)
    name = Path(study).as_posix().removeprefix("recipes/").removeprefix("studies/")
    registry = frame.Registry(plugins)
    try:
        return Path(registry.find("study", name.removesuffix(".yaml")).target)
    except frame.FrameError as error:
        raise frame.FrameError(f"no file '{study}', and {error}") from error


def _space(body: Any) -> dict[str, Axis | None]:
    """The keys under a map's `search`. With null, a variant leaves out one of the study's."""
    section = body.get("search") or {}
    if not isinstance(section, dict):
        raise frame.FrameError(f"{_place(body, 'search')}: search: expected a map of keys")
    space: dict[str, Axis | None] = {}
    for key, given in section.items():
        place = _place(section, key)
        if key in ("seed", "split_seed") or "=" in key:
            raise frame.FrameError(f"{place}: search.{key}: this cannot be searched")
        if isinstance(given, dict):
            try:
                space[key] = Axis(place, Range.model_validate(given))
            except ValidationError as error:
                fault = error.errors()[-1]
                where = ".".join([key, *map(str, fault["loc"][:1])])
                text = fault["msg"].removeprefix("Value error, ")
                raise frame.FrameError(f"{place}: search.{where}: {text}") from None
        elif isinstance(given, list) and len({*map(as_text, given)}) == len(given) > 1:
            space[key] = Axis(place, choices=tuple(map(as_text, given)))
        elif given is None:
            space[key] = None
        else:
            raise frame.FrameError(
                f"{place}: search.{key}: expected a list of different choices, or a range such as"
                " {low: 1e-4, high: 1e-2, log: true}"
            )
    return space


def _settings(folder: Path, body: Any, skip: Sequence[str] = ()) -> list[Setting]:
    """The overrides in a map, and then those under its `profiles`."""
    body = body or {}
    profiles = body.get("profiles") or {}
    if not isinstance(profiles, dict) or not all(isinstance(p, dict) for p in profiles.values()):
        raise frame.FrameError(f"{_place(body, 'profiles')}: profiles: expected a map of maps")
    return [
        _setting(folder, key, value, _place(section, key))._replace(profile=profile)
        for profile, section in {None: body, **profiles}.items()
        for key, value in section.items()
        if profile or key not in ("profiles", *skip)
    ]


def _setting(folder: Path, key: str, value: Any, place: str) -> Setting:
    if key == "seed":
        raise frame.FrameError(f"{place}: seed: list a study's seeds under `seeds`")
    if "=" in key:
        raise frame.FrameError(f"{place}: '{key}': write `key: value` in a study")
    if key == "data.path" and isinstance(value, str):
        value = str(folder / os.path.expanduser(value))  # noqa: PTH111 - Path's would raise for ~typo
    return Setting(key, as_text(value), place)


def _place(section: Any, key: str) -> str:
    """A map that was read from a file is a subclass of dict, which knows each key's line."""
    return "study" if type(section) is dict else section.origins[key].place


def _fault(place: str, source: Any, error: Any) -> str:
    node = source
    for key in error["loc"]:
        if isinstance(node, dict) and key in node:
            place, node = _place(node, key), node[key]
    return f"{place}: {'.'.join(map(str, error['loc']))}: {error['msg']}"
