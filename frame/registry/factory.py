"""Components in a recipe: validated at once, and built when the parent asks."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Protocol, Self, TypeVar, get_args

from pydantic import ValidationError, ValidationInfo
from pydantic_core import core_schema

from frame.contracts.errors import FrameError, suggest
from frame.contracts.kinds import kind_of
from frame.files.yaml_reader import Section
from frame.registry.entries import Entry
from frame.registry.options import Options, dotted, faults_of, invalid, unknown_keys, without
from frame.registry.signatures import options_model, signature_of
from frame.registry.unloaded import options_in_source

T = TypeVar("T", covariant=True)


class Factory(Generic[T]):
    """A validated component that is not yet built. Call it with the values that you offer.

    As an option's type, `Factory[Selector]` takes `{use: NAME, ...}`, or a bare name.
    """

    def __init__(self, entry: Entry, name: str, options: Options) -> None:
        self.entry, self.name, self.options = entry, name, options
        self.offered: Mapping[str, Any] = {}

    def given(self, **offered: Any) -> Self:
        """The same factory, with values on offer to it and to every component inside it."""
        factory = copy(self)
        factory.offered = {**self.offered, **offered}
        return factory

    def __call__(self, **offered: Any) -> T:
        available = {**self.offered, **offered}
        constructor = self.entry.load()
        signature = signature_of(constructor)
        asked = {}
        for name, parameter in signature.asked.items():
            asked[name] = available.get(name, parameter.default)
            if asked[name] is parameter.empty:
                raise FrameError(
                    f"{self.entry.kind} '{self.name}' asks for '{name}', and is offered only"
                    f" {', '.join(sorted(available))}; an option goes after `*` in the signature"
                )
        values = {name: _handed_down(value, available) for name, value in self.options}
        # A subclass may give its base class an option itself, which a default must not repeat.
        idle = {
            n for n in signature.inherited if values[n] == signature.model.model_fields[n].default
        }
        options = {
            key: values[name] for name, key in signature.keywords.items() if name not in idle
        }
        if signature.inline:
            options[signature.inline] = self.given(**offered).group()
        if signature.by_position:
            built = constructor(*asked.values(), **options)
        else:
            built = constructor(**{n: asked[n] for n in asked if n in available}, **options)
        if hasattr(built, "named_modules"):  # So that a fault inside a model can be given a name.
            built.frame_name = f"{self.entry.kind} '{self.name}'"
        return built

    def group(self) -> Options:
        """The options as the constructor's `Inline` class, which pickles, if it has one."""
        base: type[Options] = type(self.options).__bases__[0]
        if base is Options:
            return self.options
        own = {n: _handed_down(v, self.offered) for n, v in self.options if n in base.model_fields}
        return base.model_construct(self.options.model_fields_set & own.keys(), **own)

    def dump(self) -> dict[str, Any]:
        """The component as a recipe would write it, with every default."""
        options = self.options.model_dump(mode="json", by_alias=True, exclude_none=True)
        return {"use": self.name, **options}

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> core_schema.CoreSchema:
        kind = kind_of(get_args(source)[0])

        def validate(spec: Any, info: ValidationInfo) -> Any:
            return spec if isinstance(spec, Factory) else resolve(kind, spec, info.context)

        return component_schema(kind, validate, Factory)

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: Any) -> dict[str, Any]:
        return {"x-frame-kind": schema["metadata"]["kind"]}


def component_schema(kind: str, validate: Any, built: type[Any]) -> core_schema.CoreSchema:
    dump = core_schema.plain_serializer_function_ser_schema(
        lambda value: value.dump() if isinstance(value, built) else value
    )
    return core_schema.with_info_plain_validator_function(
        validate, serialization=dump, metadata={"kind": kind}
    )


def use(name: str = "", /, **options: Any) -> Any:
    """The default of an option that takes a component: `head: Factory[Head] = use("linear")`.

    After the component's name, `name=` is one of its options. Alone, it names the component.
    """
    return {"use": name or options.pop("name"), **options}


class Finder(Protocol):
    """What validation needs of a `Registry`."""

    kinds: dict[str, str]

    def entries(self, kind: str) -> list[Entry]: ...

    def find(self, kind: str, name: str) -> Entry: ...

    def fetched(self, path: Path) -> Path: ...


@dataclass
class Resolution:
    """What validation needs, and the entries that it met."""

    registry: Finder
    used: list[Entry] = field(default_factory=list)
    wishes: dict[str, Any] = field(default_factory=dict)
    written: list[tuple[Section, Factory[Any]]] = field(default_factory=list)
    """Each component, with its map in the recipe."""
    spelling_only: bool = False
    """Import no component: check only names and keys, and give nothing that can be built."""


def resolve(kind: str, spec: Any, resolution: Any) -> Factory[Any]:
    """Validate one component, raising as pydantic does so that faults add up."""
    spec = {"use": spec} if isinstance(spec, str) else spec
    if not isinstance(spec, Mapping):
        raise invalid([((), f"expected the name of a {kind}, or a map with `use`")])
    try:
        if not isinstance(spec.get("use"), str):
            names = (entry.name for entry in resolution.registry.entries(kind))
            raise FrameError(f"name the {kind}; {suggest('', names)}")
        entry = resolution.registry.find(kind, spec["use"])
        if resolution.spelling_only:
            return _spelt(entry, without(spec, "use"), resolution)
        model = options_model(entry.load())
    except FrameError as error:
        raise invalid([(("use",), str(error))]) from error
    resolution.used.append(entry)
    options = model.model_validate(without(spec, "use"), context=resolution)
    resolution.wishes.update(options.wishes())
    factory: Factory[Any] = Factory(entry, spec["use"], options)
    if isinstance(spec, Section):
        resolution.written.append((spec, factory))
    return factory


def _spelt(entry: Entry, spec: Mapping[str, Any], resolution: Resolution) -> Factory[Any]:
    kinds = options_in_source(entry)
    faults = [] if kinds is None else unknown_keys(spec, kinds)
    for key, kind in (kinds or {}).items():
        if key in spec and kind in resolution.registry.kinds:
            try:
                resolve(kind, spec[key], resolution)
            except ValidationError as error:
                faults += [((key, *keys), text) for keys, text in faults_of(error)]
    if faults:
        raise invalid(faults)
    return Factory(entry, entry.name, Options())


def validate_component(registry: Finder, kind: str, spec: Any, key: str = "") -> Factory[Any]:
    """Faults are named under `key`, or else under the kind."""
    try:
        return resolve(kind, spec, Resolution(registry))
    except ValidationError as error:
        lines = (f"{dotted((key or kind, *keys))}: {text}" for keys, text in faults_of(error))
        raise FrameError("\n".join(lines)) from None


def _handed_down(value: Any, offered: Mapping[str, Any]) -> Any:
    if isinstance(value, Factory):
        return value.given(**offered)
    if isinstance(value, dict):
        return {key: _handed_down(item, offered) for key, item in value.items()}
    if isinstance(value, list):
        return [_handed_down(item, offered) for item in value]
    return value
