"""A JSON Schema of recipe files.

A file is one layer of a recipe. So no key is required, any may be null, and a component may leave
its `use` to the file that it extends.
"""

import inspect
from typing import Any

from frame.config.schema import Recipe, Wiring
from frame.contracts.hookspecs import NO_COMPONENTS
from frame.contracts.notes import note
from frame.registry.entries import Entry
from frame.registry.faults import fault_of
from frame.registry.option_table import Schema, schema_of
from frame.registry.plugins import Registry
from frame.registry.signatures import options_model

NULL = {"type": "null"}


def recipe_schema(registry: Registry) -> Schema:
    root = _as_layer(schema_of(Recipe), registry)
    for entry in registry.entries("form"):  # A layer need not hold the key that marks its form.
        if not fault_of(entry):
            form = _as_layer(schema_of(entry.load()), registry)
            root |= {key: form.get(key, {}) | root[key] for key in ("properties", "$defs")}
    recipes = sorted({entry.name for entry in registry.entries("recipe")})
    root["properties"] |= {
        "extends": {
            "description": "The path or name of the recipe that this one changes.",
            "type": ["string", "null"],
            "examples": recipes,
        },
        "sizing": {
            "description": "Named changes, which apply where the traits under `when` hold.",
            "type": ["object", "null"],
            "additionalProperties": {"type": "object", "required": ["when"]},
        },
        "profiles": {
            "description": "Named changes, which --profile applies.",
            "type": ["object", "null"],
            "additionalProperties": {"anyOf": [{"$ref": "#"}, NULL]},
        },
    }
    for kind in registry.kinds:
        if kind not in NO_COMPONENTS:
            root["$defs"][f"kind.{kind}"] = _kind(registry, kind)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **root, "title": "Recipe"}


def _kind(registry: Registry, kind: str) -> Schema:
    """A bare name, or a map whose `use` decides which options it may hold."""
    names: list[Schema] = []
    options: dict[str, Schema] = {}
    cases: list[Schema] = []
    entries = registry.entries(kind)
    for number, entry in enumerate(entries):
        clashes = sum(other.name == entry.name for other in entries) > 1
        spellings = [entry.qualified] if clashes else [entry.name, entry.qualified]
        home = f"#/$defs/kind.{kind}/$defs/{number}"
        options[str(number)] = own = _options(entry, home, registry)
        names.append({"enum": spellings, "description": own["description"]})
        chosen = {"properties": {"use": {"enum": spellings}}, "required": ["use"]}
        cases.append({"if": chosen, "then": {"$ref": home}})
    if not entries:
        return NULL
    inherited = {
        "if": {"properties": {"use": NULL}},
        "then": {"anyOf": [case["then"] for case in cases]},
    }
    as_map = {
        "type": "object",
        "properties": {"use": {"anyOf": [*names, NULL]}},
        "allOf": [*cases, inherited],
    }
    return {"anyOf": [*names, as_map], "$defs": options}


def _options(entry: Entry, home: str, registry: Registry) -> Schema:
    if fault := fault_of(entry):
        note(f"The schema takes any options for one that is unusable here: {fault}")
        return {"description": fault}
    schema = schema_of(options_model(entry.load()), home)
    if entry.kind == "loss":
        schema["properties"] |= schema_of(Wiring)["properties"]
    schema = _as_layer(schema, registry)
    schema["properties"]["use"] = {}
    # Null may delete an option that was written for the component which this one replaces.
    schema["additionalProperties"] = NULL
    return schema | {"description": inspect.cleandoc(entry.load().__doc__ or entry.qualified)}


def _as_layer(schema: Any, registry: Registry) -> Any:
    """Pydantic's schema of a whole value, loosened for one layer and linked to the kinds."""
    if not isinstance(schema, dict):
        return schema
    layer = {key: value for key, value in schema.items() if key != "required"}
    if (kind := layer.get("x-frame-kind")) in registry.kinds:
        layer["$ref"] = f"#/$defs/kind.{kind}"
    for key in layer.keys() & {"anyOf", "prefixItems"}:
        layer[key] = [_as_layer(each, registry) for each in layer[key]]
    if "items" in layer:
        layer["items"] = _as_layer(layer["items"], registry)
    if "$defs" in layer:
        layer["$defs"] = {name: _as_layer(each, registry) for name, each in layer["$defs"].items()}
    if "properties" in layer:
        layer["properties"] = {k: _deletable(v, registry) for k, v in layer["properties"].items()}
    if isinstance(layer.get("additionalProperties"), dict):
        layer["additionalProperties"] = _deletable(layer["additionalProperties"], registry)
    layer.pop("minProperties", None)
    return layer


def _deletable(schema: Schema, registry: Registry) -> Schema:
    layer = _as_layer(schema, registry)
    if NULL in layer.get("anyOf", ()):
        return layer
    hints = {key: layer.pop(key) for key in ("default", "description") if key in layer}
    return {"anyOf": [layer, NULL], **hints}
