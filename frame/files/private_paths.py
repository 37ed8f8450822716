"""Keeping the paths of this computer out of the files of a run that are passed on.

Those files hold a stand-in for each path, such as `<data.path>`. What the stand-ins mean is in a
file of its own, which stays with the user.
"""

import json
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from frame.contracts.errors import FrameError
from frame.files.run_files import PATHS, RECIPE, is_run_folder
from frame.files.yaml_reader import read_yaml

Paths = dict[str, str]
"""Each path, by the dotted key at which it first stands."""


class Separated(NamedTuple):
    """A recipe and its data's facts with a stand-in for each path, and those paths."""

    recipe: dict[str, Any]
    facts: dict[str, Any]
    paths: Paths


_STAND_IN = re.compile(r"<([^<>\s]+)>\Z")
# A stand-in is named for a key, which tells it from a class that is called `<unknown>`.
_KEY = re.compile(r"init|(data|augment|model|losses|train|stages|evaluator|observers|facts)\..+")
# It may follow other text, as in `local-dir:/models/vit`. The `//` of an address is none.
_ABSOLUTE = re.compile(
    r"""(?:^|(?<=[\s=:'"(\[,]))(?:/(?=[^/\s][^/]*/)|~[/\\]|[A-Za-z]:[/\\](?!/)|\\\\\w|file:/)"""
    r"|(?<=sqlite:///)(?:/|[A-Za-z]:[/\\])"
)


def separate(recipe: Mapping[str, Any], facts: Mapping[str, Any]) -> Separated:
    paths: Paths = {}

    def hide(text: str, key: str) -> str:
        # A class such as `zebras/anna` is a name, although a folder may have it too.
        if (start := _start_of_path(text, relative=not key.startswith("facts."))) is None:
            return text
        name = next((name for name, path in paths.items() if path == text[start:]), None)
        if name is None:
            name = re.sub(r"[<>\s/\\]", "_", key)
            name = f"{name}.{len(paths)}" if name in paths else name
            paths[name] = text[start:]
        return f"{text[:start]}<{name}>"

    # First, so that it has its own name where another key has the same path.
    if isinstance(path := recipe.get("data", {}).get("path"), str):
        hide(path, "data.path")
    recipe, facts = json.loads(json.dumps([recipe, facts]))  # Copies, as their files hold them.
    return Separated(_with_texts(recipe, "", hide), _with_texts(facts, "facts", hide), paths)


def restore(content: Any, folder: Path) -> Any:
    """Put back, in place, the paths that the run in `folder` was given.

    Where the run came without them, a stand-in becomes a file in its folder that does not exist.
    """
    paths = read_paths(folder)

    def put_back(text: str, _: str) -> str:
        found = _STAND_IN.search(text)
        if found and found[1] in paths:
            return text[: found.start()] + paths[found[1]]
        if found and _KEY.fullmatch(found[1]) and _is_path_alone(text, found):
            return text[: found.start()] + str(folder.absolute() / found[0])
        return text

    return _with_texts(content, "", put_back)


def read_paths(folder: Path) -> Paths:
    file = folder / PATHS
    try:
        paths = json.loads(file.read_bytes()) if file.exists() else {}
        if not isinstance(paths, dict) or not all(isinstance(p, str) for p in paths.values()):
            raise ValueError("expected a path for each key")
    except (OSError, ValueError) as error:
        raise FrameError(f"{file} is damaged or cut short: {error}; mend or delete it") from error
    return paths


def read_recipe_file(file: Path) -> dict[str, Any]:
    """As `read_yaml`, but the recipe that a run saved gets its paths back."""
    is_saved = file.name == RECIPE and is_run_folder(file.parent)
    return restore(read_yaml(file), file.parent) if is_saved else read_yaml(file)


def _start_of_path(text: str, relative: bool) -> int | None:
    """A path runs to the end of the text, since it may hold spaces and commas."""
    may_be = text.startswith("/") or (relative and re.search(r"[/\\]", text))
    if may_be and text.strip("./\\") and os.path.exists(text):  # noqa: PTH110 - it never raises
        return 0
    found = _ABSOLUTE.search(text)
    return found.start() if found else None


def _is_path_alone(text: str, stand_in: re.Match[str]) -> bool:
    """Or after a scheme such as `local-dir:`, and so not the end of a title."""
    return bool(re.fullmatch(r"([\w-]+:)?", text[: stand_in.start()]))


def _with_texts(value: Any, key: str, change: Callable[[str, str], str]) -> Any:
    """In place, so that a recipe keeps the file and line of each key."""
    if isinstance(value, str):
        return change(value, key)
    if isinstance(value, dict | list):
        for name, item in list(value.items() if isinstance(value, dict) else enumerate(value)):
            value[name] = _with_texts(item, f"{key}.{name}" if key else str(name), change)
    return value
