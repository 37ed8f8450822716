"""Merging a recipe's layers: `extends`, the file, the profiles, `--data`, then `key=value`."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from frame.errors import FrameError, suggest
from frame.registry import Registry
from frame.yaml_reader import Origin, Section, parse, read_yaml

MAX_EXTENDS = 20

Overrides = Sequence[str] | Mapping[str, Any]


def compose(
    registry: Registry,
    recipe: str | Path,
    overrides: Overrides = (),
    profile: str | None = None,
    data: str | Path | None = None,
) -> Section:
    """The merged recipe, not yet validated. `profile` may name several, with commas between."""
    file = locate(registry, recipe, Path())
    # Each layer has the generation of the file that it is in, counted from the first ancestor.
    layers = list(enumerate(_lineage(registry, file, ())))
    profiles = [_profiles_of(layer) for _, layer in layers]
    for name in profile.split(",") if profile else ():
        known = {"default"}.union(*profiles)
        if name not in known:
            raise FrameError(f"{file}: no profile '{name}'; {suggest(name, known)}")
        layers += [(number, each[name]) for number, each in enumerate(profiles) if each.get(name)]
    if data is not None:
        layers.append((len(profiles), _nested("data.path", str(data), "--data")))
    layers += [(len(profiles), layer) for layer in _override_layers(overrides)]

    merged = Section()
    merged.put("name", file.stem, Origin(str(file), file.parent))
    for number, (generation, layer) in enumerate(layers):
        _merge(merged, layer, number, generation)
    return merged


def data_options(options: Mapping[str, Any], overrides: Overrides) -> Section:
    """A dataset's options with `data.KEY=VALUE` applied, where there is no recipe."""
    merged = Section()
    merged.put("data", Section(), origin := Origin("options", Path.cwd()))
    for key, value in options.items():
        merged["data"].put(key, value, origin)
    for number, layer in enumerate(_override_layers(overrides), 1):
        if not isinstance(layer.get("data"), Section):
            raise FrameError(f"{next(iter(layer))}: only data.KEY=VALUE applies here")
        _merge(merged, layer, number, 0)
    return merged["data"]


def locate(registry: Registry, recipe: str | Path, folder: Path) -> Path:
    """A file under `folder`, or else the recipe that a plugin ships under that name."""
    if (folder / recipe).is_file():
        return folder / recipe
    name = Path(recipe).as_posix().removeprefix("recipes/").removesuffix(".yaml")
    try:
        return Path(registry.find("recipe", name).target)
    except FrameError as error:
        raise FrameError(f"no file '{folder / recipe}', and {error}") from error


def origin_of(section: Section, keys: Sequence[Any]) -> Origin:
    """Where the longest leading part of a key path was written."""
    origin, node = section.origins["name"], section
    for key in keys:
        if not isinstance(node, Section) or key not in node.origins:
            break
        origin, node = node.origins[key], node.get(key)  # type: ignore[assignment]
    return origin


def _lineage(registry: Registry, file: Path, children: tuple[Path, ...]) -> Iterator[Section]:
    if file.resolve() in children:
        raise FrameError(f"{file}: `extends` leads back to this file")
    if len(children) > MAX_EXTENDS:
        raise FrameError(f"{file}: `extends` is deeper than the limit of {MAX_EXTENDS}")
    layer = read_yaml(file)
    assert isinstance(layer, Section)
    if (parent := layer.pop("extends", None)) is not None:
        try:
            if not isinstance(parent, str):
                raise FrameError("expected one recipe's path or name")
            parent_file = locate(registry, parent, file.parent)
        except FrameError as error:
            raise FrameError(f"{layer.origins['extends'].place}: extends: {error}") from error
        parent_file = Path(os.path.normpath(parent_file))
        yield from _lineage(registry, parent_file, (*children, file.resolve()))
    yield layer


def _profiles_of(layer: Section) -> dict[str, Any]:
    profiles = layer.pop("profiles", None) or {}
    if not isinstance(profiles, dict) or any(
        not isinstance(body, Section | None) for body in profiles.values()
    ):
        raise FrameError(f"{layer.origins['profiles'].place}: profiles: expected a map of maps")
    return profiles


def _override_layers(overrides: Overrides) -> Iterator[Section]:
    if isinstance(overrides, Mapping):
        for key, value in overrides.items():
            written = overrides.origins[key] if isinstance(overrides, Section) else None
            yield _nested(key, value, written.place if written else "override")
        return
    for override in overrides:
        key, equals, text = override.partition("=")
        if not (key and equals):
            raise FrameError(f"'{override}': expected KEY=VALUE, such as train.epochs=3")
        value = parse(text, "command line", Path.cwd(), numbered=False)
        yield _nested(key.strip(), value, "command line")


def _nested(dotted: str, value: Any, place: str) -> Section:
    """The layer that sets one dotted key."""
    key, dot, rest = dotted.partition(".")
    if dot:
        value = _nested(rest, value, place)
    elif isinstance(value, Mapping) and not isinstance(value, Section):
        value = parse(json.dumps(value, default=str), place, Path.cwd(), numbered=False)
    layer = Section()
    layer.put(key, value, Origin(place, Path.cwd()))
    return layer


def _merge(base: Section, layer: Section, number: int, generation: int) -> None:
    """Maps merge, other values replace, and null deletes. A bare name stands for `{use: name}`."""
    if "use" in layer and "use" in base and layer["use"] != base["use"]:
        base.leftovers, base.replaced["use"] = set(base), generation
    # An ancestor's profile comes late, and may speak of a component that has since gone.
    outdated = {key for key, when in base.replaced.items() if when > generation}
    for key, value in layer.items():
        if key in outdated and key not in base:
            continue
        origin, old = layer.origins[key]._replace(layer=number), base.get(key)
        if isinstance(value, str) and isinstance(old, Section) and "use" in old:
            value = _component(value, origin)
        if isinstance(value, Section):
            if isinstance(old, str):
                old = _component(old, base.origins[key])
            merged = old if isinstance(old, Section) else Section()
            _merge(merged, value, number, generation)
            base.put(key, merged, origin)
        elif value is None and key in base:
            if isinstance(old, Section) and "use" in old:
                base.replaced[key] = generation
            del base[key]
        elif value is None:
            if key not in base.origins:
                base.idle_deletions.add(key)
            base.origins[key] = origin
        else:
            base.put(key, value, origin)
        if "use" in outdated:
            base.leftovers.add(key)


def _component(name: str, origin: Origin) -> Section:
    section = Section()
    section.put("use", name, origin)
    return section
