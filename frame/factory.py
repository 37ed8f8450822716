"""Components in a recipe: options validated from a signature, and built when the parent asks."""

import inspect
import os
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Generic, Self, TypeVar, get_args, get_type_hints

import pydantic
from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo
from pydantic_core import PydanticCustomError, core_schema

from frame.errors import FrameError, suggest
from frame.registry import Entry, Registry
from frame.yaml_reader import Section

T = TypeVar("T", covariant=True)
Fault = tuple[tuple[Any, ...], str]  # A key path, and what is wrong there.

Fraction = Annotated[float, Field(gt=0, le=1)]


class Options(BaseModel):
    """A group of options. An unknown key is an error that names the nearest valid one."""

    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        arbitrary_types_allowed=True,
        coerce_numbers_to_str=True,
        protected_namespaces=(),
    )

    @pydantic.model_validator(mode="wrap")
    @classmethod
    def _check_keys(cls, given: Any, handler: Any) -> Any:
        if not isinstance(given, Mapping):
            return handler(given)
        names = {each.alias or name for name, each in cls.model_fields.items()}
        written = [*given, *getattr(given, "idle_deletions", ())]
        faults: list[Fault] = [
            ((key,), f"unknown key; {suggest(key, names)}")
            for key in written
            if key not in names and key not in getattr(given, "leftovers", ())
        ]
        try:
            options = handler({key: given[key] for key in given if key in names})
        except ValidationError as error:
            faults += faults_of(error)
        if faults:
            raise invalid(faults)
        for name, value in options:
            if isinstance(value, Path):
                origin = getattr(given, "origins", {}).get(name)
                path = (origin.folder if origin else Path.cwd()) / value.expanduser()
                setattr(options, name, Path(os.path.normpath(path)))
        return options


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
        arguments = {name: _handed_down(value, available) for name, value in self.options}
        arguments = {name.removesuffix(_SUFFIX): value for name, value in arguments.items()}
        for name, parameter in inspect.signature(constructor).parameters.items():
            if parameter.kind is not parameter.POSITIONAL_OR_KEYWORD:
                continue
            if name in available:
                arguments[name] = available[name]
            elif parameter.default is parameter.empty:
                raise FrameError(
                    f"{self.entry.kind} '{self.name}' asks for '{name}', and is offered only"
                    f" {', '.join(sorted(available))}; an option goes after `*` in the signature"
                )
        return constructor(**arguments)

    def dump(self) -> dict[str, Any]:
        """The component as a recipe would write it, with every default."""
        options = self.options.model_dump(mode="json", by_alias=True, exclude_none=True)
        return {"use": self.name, **options}

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> core_schema.CoreSchema:
        kind = get_args(source)[0].__name__.lower()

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


def use(name: str, **options: Any) -> Any:
    """The default of an option that takes a component: `head: Factory[Head] = use("linear")`."""
    return {"use": name, **options}


@dataclass
class Resolution:
    """What validation needs, and the entries that it met."""

    registry: Registry
    used: list[Entry] = field(default_factory=list)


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
        model = options_model(entry.load())
    except FrameError as error:
        raise invalid([(("use",), str(error))]) from error
    resolution.used.append(entry)
    options = model.model_validate(without(spec, "use"), context=resolution)
    return Factory(entry, spec["use"], options)


def validate_component(registry: Registry, kind: str, spec: Any) -> Factory[Any]:
    try:
        return resolve(kind, spec, Resolution(registry))
    except ValidationError as error:
        lines = (f"{dotted((kind, *keys))}: {text}" for keys, text in faults_of(error))
        raise FrameError("\n".join(lines)) from None


# Lets an option have a name that pydantic keeps for itself, such as `copy` or `json`.
_SUFFIX = "_option_"


@cache
def options_model(constructor: Any) -> type[Options]:
    """The keyword-only parameters of a class or function, as a pydantic model."""
    function = constructor.__init__ if inspect.isclass(constructor) else constructor
    fields: dict[str, Any] = {}
    try:
        parameters = inspect.signature(constructor).parameters.values()
        options = [each for each in parameters if each.kind is each.KEYWORD_ONLY]
        hints = _option_hints(function, {option.name for option in options})
        for option in options:
            default = ... if option.default is option.empty else option.default
            name = option.name + _SUFFIX if hasattr(Options, option.name) else option.name
            info = Field(default, alias=option.name, validate_default=True)
            fields[name] = (hints.get(option.name, Any), info)
        return pydantic.create_model(constructor.__name__, __base__=Options, **fields)
    except Exception as error:
        raise FrameError(f"cannot read the options of {constructor!r}: {error}") from error


def _option_hints(function: Any, names: set[str]) -> dict[str, Any]:
    """The options' types alone: other annotations may name what only a type checker imports."""
    annotations = getattr(function, "__annotations__", {})
    holder = type("Holder", (), {"__annotations__": {n: annotations.get(n, Any) for n in names}})
    scope = getattr(inspect.unwrap(function), "__globals__", {})
    return get_type_hints(holder, scope, {}, include_extras=True)


def without(spec: Mapping[str, Any], *keys: str) -> Mapping[str, Any]:
    rest = copy(spec) if isinstance(spec, Section) else dict(spec)
    for key in keys:
        rest.pop(key, None)
    return rest


def invalid(faults: list[Fault]) -> ValidationError:
    return ValidationError.from_exception_data(
        "recipe",
        [
            {
                "type": PydanticCustomError("frame", "{text}", {"text": text}),
                "loc": keys,
                "input": 0,
            }
            for keys, text in faults
        ],
    )


def faults_of(error: ValidationError) -> list[Fault]:
    faults = []
    for each in error.errors():
        text = each["msg"].removeprefix("Value error, ").replace("Input should", "should")
        if each["type"] == "missing":
            text = "is required"
        elif each["type"] == "literal_error":
            choices = each["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
            text = f"no value {each['input']!r}; {suggest(each['input'], choices)}"
            if each["input"] in choices:
                text = f"write {each['input']} without quotes"
        elif each["type"] in ("model_type", "dict_type"):
            text = f"should be a map of keys, not {each['input']!r}"
        elif each["type"] not in ("frame", "value_error"):
            text += f", not {each['input']!r}"
        faults.append((each["loc"], text))
    return faults


def dotted(keys: tuple[Any, ...]) -> str:
    return ".".join(map(str, keys))


def _handed_down(value: Any, offered: Mapping[str, Any]) -> Any:
    if isinstance(value, Factory):
        return value.given(**offered)
    if isinstance(value, dict):
        return {key: _handed_down(item, offered) for key, item in value.items()}
    if isinstance(value, list):
        return [_handed_down(item, offered) for item in value]
    return value
