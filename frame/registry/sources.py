"""Plugins that are not installed: a file, a module, or something defined in a notebook."""

import inspect
import sys
from collections.abc import Callable, Iterable, Mapping
from hashlib import sha256
from importlib import import_module, util
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import pluggy

from frame.contracts import hookspecs
from frame.contracts.errors import FrameError
from frame.registry.entries import Plugin

Plugins = Iterable[str | Path | object]
"""Files; modules or other objects with `frame_*` functions; or `{"selectors": {NAME: Class}}`."""


def tidied(plugins: Plugins) -> list[Any]:
    """Each once, with files as absolute paths. A lone one stands for a list of it."""
    lone = isinstance(plugins, str | Path | Mapping) or not isinstance(plugins, Iterable)
    sources: dict[Any, Any] = {}
    for each in [plugins] if lone else plugins:
        is_file = isinstance(each, str | Path)
        source = Path(str(each)).resolve() if is_file else each
        sources.setdefault(source if is_file else id(source), source)
    return list(sources.values())


def file_of(source: Any) -> Path | None:
    """The file from which another process could load this plugin."""
    if isinstance(source, ModuleType) and source.__name__ != "__main__":
        source = Path(name) if (name := vars(source).get("__file__")) else None
    return source if isinstance(source, Path) else None


def describe(source: Any) -> tuple[Plugin, Callable[[], Any]]:
    """The plugin, and a function that loads the object with its hooks."""
    file = file_of(source)
    code = sha256(file.read_bytes()).hexdigest() if file and file.is_file() else None
    if isinstance(source, Path):
        return Plugin(source.stem, None, str(source), code), lambda: _import_file(source, code)
    if isinstance(source, Mapping):
        hooks = {f"frame_{kind}": _giving(table) for kind, table in source.items()}
        return Plugin("local", None, "a dict"), lambda: SimpleNamespace(**hooks)
    named = source if isinstance(source, ModuleType | type) else type(source)
    return Plugin(named.__name__, None, str(file or named.__name__), code), lambda: source


def hooks_of(module: Any) -> dict[str, Any]:
    wanted = getattr(module, "FRAME_API", hookspecs.API_VERSION)
    if wanted != hookspecs.API_VERSION:
        raise FrameError(
            f"it needs plugin API {wanted}, and this frame has {hookspecs.API_VERSION}"
        )
    # A manager each, since pluggy stops a whole call at the first plugin that fails.
    manager = _Manager("frame")
    manager.add_hookspecs(hookspecs)
    manager.register(module)
    hooks = {hook.name: hook for hook in manager.get_hookcallers(module) or ()}
    classes = inspect.getmembers(module, inspect.isclass) if inspect.ismodule(module) else ()
    for name, owner in (each for each in classes if each[1].__module__ == module.__name__):
        for hook in (key for key in vars(owner) if key.startswith("frame_") and key not in hooks):
            if not hooks or hasattr(getattr(owner, hook), "frame_impl"):
                raise FrameError(f"it has no hook {hook} at module level; move it out of {name}")
    return hooks


def portable(source: Any) -> Any:
    """What pickles in place of a source: a module cannot, so it is imported again."""
    return _Reimported(source.__name__) if isinstance(source, ModuleType) else source


class _Reimported:
    def __init__(self, name: str) -> None:
        self.name = name

    def __reduce__(self) -> tuple[Any, ...]:
        return import_module, (self.name,)


class _Manager(pluggy.PluginManager):
    def parse_hookimpl_opts(self, plugin: object, name: str) -> Any:
        """Take a `frame_*` function as a hook even where the decorator was forgotten."""
        options = super().parse_hookimpl_opts(plugin, name)
        unmarked = name.startswith("frame_") and inspect.isroutine(getattr(plugin, name))
        return {} if options is None and unmarked else options


def _giving(table: Any) -> Callable[[], Any]:
    return lambda: table


def _import_file(file: Path, code: str | None) -> ModuleType:
    name = f"frame_plugin_{file.stem.replace('.', '_')}"
    spec = util.spec_from_file_location(name, file)
    if not file.is_file() or spec is None:
        raise FrameError("there is no such Python file")
    # Running a file twice would make second copies of its classes, which do not pickle.
    if getattr(sys.modules.get(name), "_frame_stamp", None) != (file, code):
        sys.modules[name] = module = util.module_from_spec(spec)
        # Not through the loader, whose cache misses an edit within a second that keeps the size.
        exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
        vars(module)["_frame_stamp"] = (file, code)
    return sys.modules[name]
