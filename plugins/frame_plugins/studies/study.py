"""Reading a study: its variants, grid and seeds, each setting with the place that it came from."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field, StrictInt, ValidationError

import frame

Seed = Annotated[StrictInt, Field(ge=0, lt=2**32)]
Name = Annotated[str, Field(min_length=1)]


class _Keys(frame.Options):
    format: Annotated[int, Field(ge=1, le=1)] = 1
    title: str | None = None
    recipe: Name | None = None
    seeds: Annotated[list[Seed], Field(min_length=1)] = Field(default=[0])
    overrides: dict[str, Any] | None = None
    variants: dict[Name, dict[str, Any] | None] | None = None
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] | None = None
    metrics: list[Name] = Field(default=[])
    means: dict[Name, Name] = Field(default={})


class Setting(NamedTuple):
    key: str
    text: str
    """The value, as it would be typed after `key=`."""
    place: str
    profile: str | None = None
    """The only profile under which it applies."""


class Variant(NamedTuple):
    name: str
    recipe: str
    settings: list[Setting]
    place: str


@dataclass(frozen=True)
class Study:
    file: Path
    title: str
    seeds: list[int]
    shared: list[Setting]
    variants: list[Variant]
    grid: dict[str, list[Setting]]
    metrics: list[str]
    means: dict[str, str]

    def narrowed(self, seeds: list[int], names: list[str]) -> "Study":
        """The study with other seeds, or only the named variants, where any are given."""
        known = {variant.name: variant for variant in self.variants}
        for name in names:
            if name not in known:
                raise frame.FrameError(
                    f"--variant: {self.file} has no '{name}'; {frame.suggest(name, known)}"
                )
        variants = [known[name] for name in dict.fromkeys(names)] or self.variants
        return replace(self, seeds=list(dict.fromkeys(seeds)) or self.seeds, variants=variants)


def shipped_studies() -> dict[str, Path]:
    """The files in the folder `studies` beside the built-in recipes."""
    from frame_plugins import frame_recipes

    return {f.stem: f for f in sorted(frame_recipes()["adafreq"].parent.glob("studies/*.yaml"))}


def read_study(study: str | Path) -> Study:
    file = _locate(study)
    source: Any = frame.read_yaml(file)
    try:
        keys = _Keys.model_validate(source)
    except ValidationError as error:
        raise frame.FrameError("\n".join(_fault(file, source, e) for e in error.errors())) from None
    if len(set(keys.seeds)) < len(keys.seeds):
        raise frame.FrameError(f"{_place(source, 'seeds')}: seeds: a seed is listed twice")

    variants = []
    for name, body in (source.get("variants") or {"base": None}).items():
        place = _place(source["variants"], name) if keys.variants else str(file)
        recipe = (body or {}).get("recipe", keys.recipe)
        if not isinstance(recipe, str):
            raise frame.FrameError(
                f"{place}: recipe: expected one recipe's path or name, for the study or the variant"
            )
        recipe = str(file.parent / recipe) if (file.parent / recipe).is_file() else recipe
        variants.append(Variant(name, recipe, _settings(file, body, skip="recipe"), place))

    grid = {}
    for key, values in (keys.grid or {}).items():
        place = _place(source["grid"], key)
        grid[key] = [_setting(file, key, value, place) for value in values]
        if len(set(grid[key])) < len(values):
            raise frame.FrameError(f"{place}: grid.{key}: a value is listed twice")
    shared = _settings(file, source.get("overrides"))
    title = keys.title or file.stem
    return Study(file, title, keys.seeds, shared, variants, grid, keys.metrics, keys.means)


def _locate(study: str | Path) -> Path:
    if Path(study).is_file():
        return Path(study)
    name = Path(study).as_posix().removeprefix("recipes/").removeprefix("studies/")
    name, shipped = name.removesuffix(".yaml"), shipped_studies()
    if name not in shipped:
        raise frame.FrameError(
            f"no file '{study}', and no study of that name; {frame.suggest(name, shipped)}"
        )
    return shipped[name]


def _settings(file: Path, body: Any, skip: str = "") -> list[Setting]:
    """The overrides in a map, and then those under its `profiles`."""
    body = body or {}
    profiles = body.get("profiles") or {}
    if not isinstance(profiles, dict) or not all(isinstance(p, dict) for p in profiles.values()):
        raise frame.FrameError(f"{_place(body, 'profiles')}: profiles: expected a map of maps")
    return [
        _setting(file, key, value, _place(section, key))._replace(profile=profile)
        for profile, section in {None: body, **profiles}.items()
        for key, value in section.items()
        if profile or key not in ("profiles", skip)
    ]


def _setting(file: Path, key: str, value: Any, place: str) -> Setting:
    if key == "seed":
        raise frame.FrameError(f"{place}: seed: list a study's seeds under `seeds`")
    if "=" in key:
        raise frame.FrameError(f"{place}: '{key}': write `key: value` in a study")
    if key == "data.path" and isinstance(value, str):
        value = str(file.parent / Path(value).expanduser())
    return Setting(key, json.dumps(value, ensure_ascii=False, default=str), place)


def _place(section: Any, key: str) -> str:
    return section.origins[key].place


def _fault(file: Path, source: Any, error: Any) -> str:
    place, node = str(file), source
    for key in error["loc"]:
        if isinstance(node, dict) and key in node:
            place, node = _place(node, key), node[key]
    return f"{place}: {'.'.join(map(str, error['loc']))}: {error['msg']}"
