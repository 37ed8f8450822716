"""YAML as plain data, which remembers where each key was written."""

import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from frame.contracts.errors import FrameError

MAX_BYTES = 1_000_000
MAX_VALUES = 100_000  # Counted with aliases expanded.
MAX_NESTING = 50
_PLAIN_TAGS = {"map", "seq", "str", "int", "float", "bool", "null"}


class Origin(NamedTuple):
    place: str
    folder: Path
    """Where a relative path that was written here starts."""
    layer: int = 0
    """Later layers override earlier ones."""


class Profiled(NamedTuple):
    """What one profile said of one map of a recipe."""

    name: str
    keys: "Section"
    layer: int
    generation: int


class Section(dict[str, Any]):
    """A map with the origin of each key."""

    def __init__(self) -> None:
        self.origins: dict[str, Origin] = {}
        self.leftovers: set[str] = set()
        """Options that were written for a component that `use` has since replaced."""
        self.replaced: dict[str, int] = {}
        """The generation of file that changed `use`, or that deleted the components at a key."""
        self.idle_deletions: set[str] = set()
        """Keys set to null that had no value to delete, and so may be misspelt."""
        self.profiled: list[Profiled] = []
        """Kept so that a component that wraps another can be handed what it does not take."""
        self.chosen: list[str] = []
        """In a whole recipe: KEY=VALUE for each change by its `sizing`."""

    def put(self, key: str, value: Any, origin: Origin) -> None:
        self[key], self.origins[key] = value, origin
        self.leftovers.discard(key)
        self.idle_deletions.discard(key)


class _Loader(yaml.SafeLoader):
    """PyYAML follows YAML 1.1, where `1e-3` is text, `no` is false and `010` is eight."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, form) for tag, form in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


class _Dumper(yaml.SafeDumper):
    """Quotes the text that either version of YAML would take for something else."""


for _tag, _form in {
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9_]*)",
    "float": r"[-+]?(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)?",
}.items():
    for _side in (_Loader, _Dumper):
        _side.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_form})$"), None)

# A study reads the same few recipes for each of its runs.
_tree = lru_cache(64)(lambda text: _Loader(text).get_single_node())


def read_yaml(path: Path) -> dict[str, Any]:
    """The map in a YAML file, read by the same rules and limits as a recipe."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise FrameError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
        content = parse(path.read_bytes(), str(path), path.resolve().parent)
    except OSError as error:
        raise FrameError(f"cannot read {path}: {error.strerror}") from error
    if not isinstance(content, Section):
        raise FrameError(f"{path}: expected lines of `key: value`")
    return content


def dump_yaml(content: Mapping[str, Any]) -> str:
    """Text that reads back as the same content."""
    text = yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True)
    # PyYAML writes a few line breaks of Unicode in a way that it reads as spaces.
    odd = re.search("[\x85\u2028\u2029]", text)
    return yaml.dump(content, Dumper=_Dumper, sort_keys=False) if odd else text


def from_python(value: Any, origin: Origin, depth: int = 0) -> Any:
    """Dicts, tuples and paths as YAML would have given them."""
    if depth > MAX_NESTING:
        raise FrameError(f"{origin.place}: past the limit of {MAX_NESTING} levels")
    if isinstance(value, Mapping) and not isinstance(value, Section):
        section = Section()
        for key, item in value.items():
            section.put(str(key), from_python(item, origin, depth + 1), origin)
        return section
    if isinstance(value, list | tuple):
        return [from_python(item, origin, depth + 1) for item in value]
    return str(value) if isinstance(value, Path) else value


def parse(text: str | bytes, source: str, folder: Path, numbered: bool = True) -> Any:
    values = 0

    def place(mark: Any) -> str:
        return f"{source}:{mark.line + 1}" if numbered and mark else source

    def convert(node: yaml.Node, depth: int) -> Any:
        nonlocal values
        values += 1 + (len(node.value) // 100 if isinstance(node, yaml.ScalarNode) else 0)
        if values > MAX_VALUES or depth > MAX_NESTING:
            raise FrameError(too_much)
        if node.tag.rpartition(":")[2] not in _PLAIN_TAGS:
            raise FrameError(f"{place(node.start_mark)}: not valid YAML here: the tag {node.tag}")
        if isinstance(node, yaml.SequenceNode):
            return [convert(item, depth + 1) for item in node.value]
        if not isinstance(node, yaml.MappingNode):
            return loader.construct_object(node)
        section, written = Section(), set()
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise FrameError(f"{place(key.start_mark)}: a key is a name, and not a list or map")
            values += len(key.value) // 100
            name, content = str(key.value), convert(value, depth + 1)
            if key.tag.endswith(":merge"):
                for base in content if isinstance(content, list) else [content]:
                    if not isinstance(base, Section):
                        raise FrameError(f"{place(key.start_mark)}: `<<` takes a map")
                    for shared in (k for k in base if k not in section):
                        section.put(shared, base[shared], base.origins[shared])
            elif name in written:
                first = section.origins[name].place
                raise FrameError(f"{place(key.start_mark)}: '{name}' is already set at {first}")
            else:
                written.add(name)
                section.put(name, content, Origin(place(key.start_mark), folder))
        return section

    too_much = (
        f"{source}: past the limit of {MAX_VALUES:,} values or {MAX_NESTING} levels,"
        " with aliases expanded"
    )
    try:
        loader, root = _Loader(""), _tree(text)
        return None if root is None else convert(root, 0)
    except yaml.MarkedYAMLError as error:
        raise FrameError(f"{place(error.problem_mark)}: not valid YAML: {error.problem}") from error
    except ValueError as error:  # Such as an integer of 5,000 digits, or `!!int x`.
        raise FrameError(f"{source}: not valid YAML: {error}") from error
    except yaml.YAMLError as error:
        raise FrameError(f"{source}: not YAML text; save it as UTF-8 ({error})") from error
    except RecursionError as error:
        raise FrameError(too_much) from error
