"""A profile that was written for a component that the recipe has since wrapped in another."""

from collections.abc import Iterator
from typing import Any

from frame.config.layers import component, leaves, merge
from frame.files.yaml_reader import Profiled, Section, from_python
from frame.registry.factory import Factory
from frame.registry.options import Fault, invalid

Written = list[tuple[Section, Factory[Any]]]
"""Each component of a recipe, with the map that it was validated from."""


def hand_inwards(source: Section, written: Written) -> bool:
    """Give each wrapped component the profile's keys that its wrapper lacks. Says if any were.

    Raises as pydantic does, where a wrapper holds several components that they could be meant for.
    """
    handed = False
    for keys, spec, factory in located(source, written):
        inner, dropped = dict(_wrapped(factory)), _dropped(spec, factory)
        if not inner or not dropped:
            continue
        if len(inner) == 1:
            ((path, wrapped),) = inner.items()
            target = _section_at(spec, path, wrapped)
            for each in dropped:
                _hand(target, each, wrapped)
            spec.profiled, handed = [], True
        elif (
            max(spec.origins[p[0]].layer if p[0] in spec else 0 for p in inner) < dropped[-1].layer
        ):
            raise invalid([_ambiguity(keys, factory, dropped, list(inner))])
    return handed


def unapplied(source: Section, written: Written) -> Iterator[tuple[tuple[str, ...], list[str]]]:
    """The keys of each replaced component, with the profiles' keys that it does not take."""
    for keys, spec, factory in located(source, written):
        if not any(_wrapped(factory)) and (names := _names(_dropped(spec, factory))):
            yield keys, names


def located(
    node: Section, written: Written, keys: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Section, Factory[Any]]]:
    """Each component's keys in the recipe, with its map and its factory."""
    # By their origins, since a loss is validated from a copy of its map.
    yield from ((keys, node, each) for spec, each in written if spec.origins is node.origins)
    for key, value in list(node.items()):
        if isinstance(value, Section):
            yield from located(value, written, (*keys, key))


def _wrapped(factory: Factory[Any]) -> Iterator[tuple[tuple[Any, ...], Factory[Any]]]:
    """The components of its own kind among its options, each with the keys that lead to it."""
    for name, value in factory.options:
        key = type(factory.options).model_fields[name].alias or name
        held: dict[tuple[Any, ...], Any] = {(key,): value}
        if isinstance(value, dict | list):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            held = {(key, place): each for place, each in items}
        for path, each in held.items():
            if isinstance(each, Factory) and each.entry.kind == factory.entry.kind:
                yield path, each


def _dropped(spec: Section, factory: Factory[Any]) -> list[Profiled]:
    taken = {"use", *_options(factory)}
    if factory.entry.kind == "loss":
        taken |= {"inputs", "weight", "ramp_epochs"}
    parts = (
        each._replace(keys=_only(each.keys, each.keys.keys() - taken)) for each in spec.profiled
    )
    return [each for each in parts if each.keys]


def _section_at(spec: Section, path: tuple[Any, ...], wrapped: Factory[Any]) -> Section:
    """The wrapped component's map, written out if it was a default or a bare name."""
    origin = spec.origins["use"]._replace(layer=0)
    if path[0] not in spec:
        default: Any = wrapped.dump()
        if path[1:]:
            default = [default] if isinstance(path[1], int) else {path[1]: default}
        spec.put(path[0], from_python(default, origin), origin)
    holder = spec[path[0]] if path[1:] else spec
    if isinstance(holder[path[-1]], str):
        holder[path[-1]] = component(holder[path[-1]], origin)
    section: Section = holder[path[-1]]
    return section


def _hand(target: Section, profiled: Profiled, wrapped: Factory[Any]) -> None:
    """What a later layer has set stays, and what the wrapped one lacks too is dropped."""
    keys = _not_overruled(profiled.keys, target, profiled.layer)
    merge(target, keys, profiled.layer, profiled.generation, profiled.name)
    target.leftovers |= keys.keys() - _options(wrapped)


def _not_overruled(keys: Section, target: Section, layer: int) -> Section:
    kept = Section()
    for key, value in keys.items():
        if isinstance(value, Section) and isinstance(target.get(key), Section):
            kept.put(key, _not_overruled(value, target[key], layer), keys.origins[key])
        elif key not in target.origins or target.origins[key].layer <= layer:
            kept.put(key, value, keys.origins[key])
    return kept


def _ambiguity(
    keys: tuple[str, ...], factory: Factory[Any], dropped: list[Profiled], inner: list[Any]
) -> Fault:
    places = " or ".join(".".join(map(str, path)) for path in inner)
    names = _names(dropped) or list(dropped[-1].keys)
    return (*keys, "use"), (
        f"the profile '{dropped[-1].name}' sets {', '.join(names)}, which '{factory.name}' does not"
        f" take, and which could be meant for {places}; set those under"
        f" profiles.{dropped[-1].name} in your recipe"
    )


def _names(dropped: list[Profiled]) -> list[str]:
    values = {key: value for each in dropped for key, value in leaves(each.keys)}
    return [key for key, value in values.items() if value is not None]


def _options(factory: Factory[Any]) -> set[str]:
    return {each.alias or name for name, each in type(factory.options).model_fields.items()}


def _only(section: Section, keys: set[str]) -> Section:
    part = Section()
    for key in (key for key in section if key in keys):
        part.put(key, section[key], section.origins[key])
    return part
