"""A component's options from its source alone, so that a misspelt key does not wait for torch."""

import ast
import re
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from frame.registry.entries import Entry

_NESTED = re.compile(r"(?:frame\.)?Factory\[(?:\w+\.)?(\w+)\](?: \| None)?")


def options_in_source(entry: Entry) -> dict[str, str | None] | None:
    """Each option, with the kind that it seems to take. None where only importing can tell."""
    with suppress(Exception):  # Loading it will say what is wrong.
        module, _, name = entry.target.partition(":")
        spec = find_spec(module)
        assert spec and spec.origin
        named = _definitions(ast.parse(Path(spec.origin).read_bytes()))
        own = named[name]
        function = _definitions(own)["__init__"] if isinstance(own, ast.ClassDef) else own
        assert not function.args.kwarg
        options = function.args.kwonlyargs
        types = {each.arg: ast.unparse(each.annotation or ast.Constant(0)) for each in options}
        for key in [key for key in types if key == "options" or "Inline" in types[key]]:
            types |= _fields(types.pop(key).partition("Inline[")[2].removesuffix("]"), named)
        return {key: (m := _NESTED.fullmatch(text)) and m[1].lower() for key, text in types.items()}
    return None


def _definitions(node: Any) -> dict[str, Any]:
    """The classes and functions that no decorator may have changed."""
    defined = (each for each in node.body if isinstance(each, ast.ClassDef | ast.FunctionDef))
    return {each.name: None if each.decorator_list else each for each in defined}


def _fields(group: str, named: dict[str, Any]) -> dict[str, str]:
    """The types in a group of options, which with its bases must be written in this file."""
    if group in ("Options", "frame.Options"):
        return {}
    (base,), own = named[group].bases, [n for n in named[group].body if type(n) is ast.AnnAssign]
    assert "alias" not in ast.unparse(named[group])
    types = {ast.unparse(each.target): ast.unparse(each.annotation) for each in own}
    return _fields(ast.unparse(base), named) | types
