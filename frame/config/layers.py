"""Merging a recipe's layers: `extends`, the file, the profiles, `--data`, then `key=value`."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from frame.config.sizing import Traits, device_kind, require_known, rules_of
from frame.contracts.errors import FrameError, suggest
from frame.files.private_paths import read_recipe_file
from frame.files.yaml_reader import Origin, Profiled, Section, from_python, parse
from frame.registry.options import Fault, dotted
from frame.registry.plugins import Registry

MAX_EXTENDS = 20
_TYPED, _MAPPED = "command line", "override"

Overrides = Sequence[str] | Mapping[str, Any]
"""A list of "key=value", or a map from dotted keys to values."""

RecipeSource = str | Path | Mapping[str, Any]
"""A file, a name from `frame list recipes`, or what a file would hold."""


def compose(
    registry: Registry,
    recipe: RecipeSource,
    overrides: Overrides = (),
    profile: str | None = None,
    data: str | Path | None = None,
    traits: Traits | None = None,
) -> Section:
    """The merged recipe, not yet validated. `profile` may name several, with commas between.

    With `traits`, each file's `sizing` applies right after that file. Those that it asks for are
    put under `sized_for`, as null where they are not yet known.
    """
    if isinstance(recipe, Mapping):
        origin = Origin("recipe", Path.cwd())
        own = from_python(deepcopy(dict(recipe)), origin)
        stem, lineage = Path(str(own.get("extends") or "recipe")).stem, _extended(registry, own, ())
    else:
        file = locate(registry, recipe, Path())
        origin, stem = Origin(str(file), file.parent), file.stem
        lineage = _lineage(registry, file, ())
    # Each layer has the generation of the file that it is in, counted from the first ancestor.
    files = list(lineage)
    profiles, rules = [_profiles_of(each) for each in files], [list(rules_of(f)) for f in files]
    layers: list[tuple[int, Section, str]] = []
    for name in profile.split(",") if profile else ():
        known = {"default"}.union(*profiles)
        if name not in known:
            raise FrameError(f"{origin.place}: no profile '{name}'; {suggest(name, known)}")
        layers += [(n, each[name], name) for n, each in enumerate(profiles) if each.get(name)]
    if data is not None and "data.path" in override_keys(overrides):
        raise FrameError(f"data.path: the data is already given as {data}; leave one of them out")
    if data is not None:
        layers.append((len(profiles), _nested("data.path", str(data), "--data"), ""))
    layers += [(len(profiles), layer, "") for layer in _override_layers(overrides)]

    def merged_for(known: Traits) -> Section:
        merged = Section()
        merged.put("name", stem, origin)
        sized = [
            (generation, layer, "")
            for generation, file in enumerate(files)
            for layer in (file, *(r.changes for r in rules[generation] if r.holds(known)))
        ]
        for number, (generation, layer, name) in enumerate([*sized, *layers]):
            merge(merged, layer, number, generation, name)
        return merged

    plain = merged_for({})
    asked = [name for own in rules for rule in own for name in rule.when]
    given, train = plain.get("sized_for", {}), plain.get("train")
    if traits is None or not isinstance(given, dict):
        return plain
    # A saved recipe has no rules left, and its `sized_for` only records what they were told.
    if isinstance(given, Section) and (asked or is_override(plain.origins["sized_for"])):
        require_known(given, [rule for own in rules for rule in own])
    if not asked:
        return plain
    sized_for = {name: given.get(name, traits.get(name)) for name in asked}
    if "device" in sized_for and not sized_for["device"]:
        sized_for["device"] = device_kind(train.get("device") if isinstance(train, dict) else None)
    merged = merged_for(sized_for)
    before, after = dict(leaves(plain)), dict(leaves(merged))
    merged.chosen = [
        f"{key}={json.dumps(after.get(key), default=str)}"
        for key in before | after
        if before.get(key) != after.get(key)
    ]
    merged.put("sized_for", from_python(sized_for, origin), origin)
    return merged


def data_options(options: Mapping[str, Any], overrides: Overrides) -> Section:
    """A dataset's options with `data.KEY=VALUE` applied, where there is no recipe."""
    merged = Section()
    merged.put("data", Section(), origin := Origin("options", Path.cwd()))
    for key, value in options.items():
        merged["data"].put(key, value, origin)
    for number, layer in enumerate(_override_layers(overrides), 1):
        if not isinstance(layer.get("data"), Section):
            key = next(iter(layer))
            hint = suggest(key, ["data"])
            hint = f"; {hint}" if key != "data" and hint.startswith("did you") else ""
            raise FrameError(f"{key}: only data.KEY=VALUE applies here{hint}")
        merge(merged, layer, number, 0)
    return merged["data"]


def with_budget(overrides: Overrides, time: str | None) -> Overrides:
    """`--budget`, as overrides. It also makes a saved recipe choose afresh."""
    if time is None:
        return overrides
    afresh: dict[str, str | None] = {"budget.time": time}
    afresh |= {f"budget.{key}": None for key in ("asked_size", "asked_epochs", "revised")}
    if isinstance(overrides, Mapping):
        return {**overrides, **afresh}
    given = [overrides] if isinstance(overrides, str) else overrides
    return [*given, *(f"{key}={json.dumps(value)}" for key, value in afresh.items())]


def override_keys(overrides: Overrides) -> list[str]:
    """The dotted key of each value that the overrides set."""
    return [key for layer in _override_layers(overrides) for key, _ in leaves(layer)]


def locate(registry: Registry, recipe: str | Path, folder: Path) -> Path:
    """A file under `folder`, or else the recipe that a plugin ships under that name."""
    if (folder / recipe).is_file():
        return folder / recipe
    name = Path(recipe).as_posix().removeprefix("recipes/").removesuffix(".yaml")
    try:
        return Path(registry.find("recipe", name).target)
    except FrameError as error:
        raise FrameError(f"no file '{folder / recipe}', and {error}") from error


def error_at(source: Section, faults: Sequence[Fault]) -> FrameError:
    """An error that gives each fault's file, line and key."""
    lines = (
        ": ".join(filter(None, (origin_of(source, keys).place, dotted(keys), text)))
        for keys, text in faults
    )
    return FrameError("\n".join(lines))


def origin_of(section: Section, keys: Sequence[Any]) -> Origin:
    """Where the longest leading part of a key path was written."""
    origin, node = section.origins["name"], section
    for key in keys:
        if not isinstance(node, Section) or key not in node.origins:
            break
        origin, node = node.origins[key], node.get(key)  # type: ignore[assignment]
    return origin


def is_override(origin: Origin) -> bool:
    """Whether it was given beside the recipe, as `key=value` is."""
    return origin.place in (_TYPED, _MAPPED)


def leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, Section) and value:
        for name, item in value.items():
            yield from leaves(item, f"{key}.{name}" if key else name)
    else:
        yield key, value


def _lineage(registry: Registry, file: Path, children: tuple[Path, ...]) -> Iterator[Section]:
    if file.resolve() in children:
        raise FrameError(f"{file}: `extends` leads back to this file")
    if len(children) > MAX_EXTENDS:
        raise FrameError(f"{file}: `extends` is deeper than the limit of {MAX_EXTENDS}")
    layer = read_recipe_file(file)
    assert isinstance(layer, Section)
    yield from _extended(registry, layer, (*children, file.resolve()), file.parent)


def _extended(
    registry: Registry, layer: Section, files: tuple[Path, ...], folder: Path = Path()
) -> Iterator[Section]:
    if (parent := layer.pop("extends", None)) is not None:
        try:
            if not isinstance(parent, str):
                raise FrameError("expected one recipe's path or name")
            parent_file = locate(registry, parent, folder)
        except FrameError as error:
            raise FrameError(f"{layer.origins['extends'].place}: extends: {error}") from error
        parent_file = Path(os.path.normpath(parent_file))
        yield from _lineage(registry, parent_file, files)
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
            yield _nested(key, value, written.place if written else _MAPPED)
        return
    for override in [overrides] if isinstance(overrides, str) else overrides:
        key, equals, text = override.partition("=")
        if not (key and equals):
            raise FrameError(f"'{override}': expected KEY=VALUE, such as train.epochs=3")
        value = parse(text, _TYPED, Path.cwd(), numbered=False)
        yield _nested(key.strip(), value, _TYPED)


def _nested(keys: str, value: Any, place: str) -> Section:
    """The layer that sets one dotted key."""
    key, dot, rest = keys.partition(".")
    if dot:
        value = _nested(rest, value, place)
    layer, origin = Section(), Origin(place, Path.cwd())
    layer.put(key, from_python(value, origin), origin)
    return layer


def merge(base: Section, layer: Section, number: int, generation: int, profile: str = "") -> None:
    """Maps merge, other values replace, and null deletes. A bare name stands for `{use: name}`."""
    if profile:
        base.profiled.append(Profiled(profile, layer, number, generation))
    if "use" in layer and "use" in base and layer["use"] != base["use"]:
        base.leftovers, base.replaced["use"] = set(base), generation
    # An ancestor's profile comes late, and may speak of a component that has since gone.
    outdated = {key for key, when in base.replaced.items() if when > generation}
    for key, value in layer.items():
        if key in outdated and key not in base:
            continue
        origin, old = layer.origins[key]._replace(layer=number), base.get(key)
        if isinstance(value, str) and isinstance(old, Section) and "use" in old:
            value = component(value, origin)
        if isinstance(value, Section):
            if isinstance(old, str):
                old = component(old, base.origins[key])
            merged = old if isinstance(old, Section) else Section()
            merge(merged, value, number, generation, profile)
            base.put(key, merged, origin)
        elif value is None and key in base:
            if any(name.split(".")[-1] == "use" for name, _ in leaves(old)):
                base.replaced[key] = generation
            del base[key]
            base.origins[key] = origin
        elif value is None:
            if key not in base.origins:
                base.idle_deletions.add(key)
            base.origins[key] = origin
        else:
            base.put(key, value, origin)
        if "use" in outdated:
            base.leftovers.add(key)


def component(name: str, origin: Origin) -> Section:
    """The map that a bare name stands for."""
    section = Section()
    section.put("use", name, origin)
    return section
