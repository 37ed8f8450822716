"""Groups of options, and their faults in plain words."""

import os
from collections.abc import Iterable, Mapping
from copy import copy
from pathlib import Path
from typing import Annotated, Any

import pydantic
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import PydanticCustomError

from frame.contracts.errors import suggest
from frame.files.yaml_reader import Section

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

    def wishes(self) -> Mapping[str, Any]:
        """Values for dotted keys elsewhere in the recipe, such as the size that weights expect.

        One replaces only what a plugin's own recipe says, and never what the user wrote.
        """
        return {}

    def idle_options(self) -> Mapping[str, str]:
        """The options that the others leave with no effect, each with the reason.

        A run refuses one that the user has added, and lets be one that a recipe has inherited.
        """
        return {}

    @pydantic.model_validator(mode="wrap")
    @classmethod
    def _check_keys(cls, given: Any, handler: Any, info: Any) -> Any:
        if not isinstance(given, Mapping):
            return handler(given)
        names = {each.alias or name for name, each in cls.model_fields.items()}
        faults = unknown_keys(given, names)
        try:
            options = handler({key: given[key] for key in given if key in names})
            faults += _truths_as_numbers(given, options)
        except ValidationError as error:
            faults += faults_of(error)
        if faults:
            raise invalid(faults)
        for name, value in options:
            if isinstance(value, Path):
                origin = given.origins.get(name) if isinstance(given, Section) else None
                value = info.context.registry.fetched(value) if info.context else value
                path = (origin.folder if origin else Path.cwd()) / at_home(value)
                setattr(options, name, Path(os.path.normpath(path)))
        return options


def at_home(path: str | Path) -> Path:
    """With `~` expanded. `Path.expanduser` raises for a name such as ~notes that is no user's."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def _truths_as_numbers(given: Mapping[str, Any], options: Options) -> list[Fault]:
    """pydantic would take `clip_norm: true` for 1."""
    keys = {name: each.alias or name for name, each in type(options).model_fields.items()}
    return [
        ((keys[name],), f"should be a number, not {str(bool(value)).lower()}")
        for name, value in options
        if type(value) in (int, float) and isinstance(given.get(keys[name]), bool)
    ]


def unknown_keys(given: Mapping[str, Any], names: Iterable[str]) -> list[Fault]:
    section, known = given if isinstance(given, Section) else Section(), set(names)
    return [
        ((key,), f"unknown key; {suggest(key, known)}")
        for key in (*given, *section.idle_deletions)
        if key not in known and key not in section.leftovers
    ]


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
