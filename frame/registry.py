"""Finding plugins, and the components that they offer. A broken plugin harms only its users."""

import inspect
import os
import re
import sys
import traceback
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib import metadata, util
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

import pluggy

from frame import hookspecs
from frame.errors import FrameError, suggest

_FOR_AUTHORS = ("dev", "docs", "test", "tests")


@dataclass
class Plugin:
    name: str
    """The distribution's name, or the file's stem."""
    version: str | None
    """None for a file."""
    module: str
    error: str | None = None
    hooks: dict[str, Any] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class Entry:
    kind: str
    name: str
    plugin: Plugin
    target: Any

    @property
    def origin(self) -> str:
        return f"{self.plugin.name} {self.plugin.version or f'({self.plugin.module})'}"

    @property
    def qualified(self) -> str:
        return f"{self.plugin.name}:{self.name}"

    def load(self) -> Any:
        try:
            return resolve_name(self.target) if isinstance(self.target, str) else self.target
        except (Exception, SystemExit) as error:
            reason = _explain(error, self.plugin)
            raise FrameError(f"{self.kind} '{self.qualified}' cannot load: {reason}") from error


class _Manager(pluggy.PluginManager):
    def parse_hookimpl_opts(self, plugin: object, name: str) -> Any:
        """Take a `frame_*` function as a hook even where the decorator was forgotten."""
        if name.startswith("frame_") and inspect.isroutine(getattr(plugin, name)):
            hookspecs.hookimpl(getattr(plugin, name))
        return super().parse_hookimpl_opts(plugin, name)


class Registry:
    """The installed plugins, and those in `files`.

    `FRAME_DISABLE_PLUGINS` names distributions to leave out, with commas between them.
    """

    def __init__(self, files: Iterable[str | Path] = ()) -> None:
        self.files = [Path(file).resolve() for file in files]
        self.plugins: list[Plugin] = []
        self.kinds = dict(hookspecs.KINDS)
        self.preferred: dict[tuple[str, str], str] = {}
        """The plugin that a bare name must come from, by kind and name."""
        self._hooks = list(hookspecs.KINDS.items())
        self._entries: list[Entry] = []

        disabled = _normalised(os.environ.get("FRAME_DISABLE_PLUGINS", "")).split(",")
        points = [(each.dist, each) for each in metadata.entry_points(group="frame") if each.dist]
        for dist, point in sorted(points, key=lambda pair: pair[0].name):
            if _normalised(dist.name) not in disabled:
                self._add(Plugin(dist.name, dist.version, point.value), point.load)
        stems = Counter(file.stem for file in set(self.files))
        if shared := [stem for stem, count in stems.items() if count > 1]:
            raise FrameError(f"--plugin: two files are called {shared[0]}.py; rename one")
        from_files = [
            self._add(Plugin(file.stem, None, str(file)), lambda file=file: import_file(file))
            for file in dict.fromkeys(self.files)
        ]
        for collect in (self._collect_kinds, self._collect_entries):
            for plugin in self.plugins:
                try:
                    collect(plugin)
                except (Exception, SystemExit) as error:
                    plugin.error, plugin.hooks = _explain(error, plugin), {}
        for plugin in from_files:
            if plugin.error:
                raise FrameError(f"--plugin {plugin.module}: {plugin.error}")

    def entries(self, kind: str) -> list[Entry]:
        if kind not in self.kinds:
            raise FrameError(f"no kind '{kind}'; {suggest(kind, self.kinds)}")
        return sorted((e for e in self._entries if e.kind == kind), key=lambda e: e.name)

    def find(self, kind: str, name: str) -> Entry:
        """The entry called `name`, or `plugin:name` where two plugins share it."""
        entries = self.entries(kind)
        found = [entry for entry in entries if name in (entry.name, entry.qualified)]
        if owner := self.preferred.get((kind, name)):
            found = [entry for entry in found if entry.plugin.name == owner]
            if not found:
                raise FrameError(f"no {kind} '{name}' from the plugin {owner}")
        if len(found) > 1:
            choices = " or ".join(f"'{entry.qualified}'" for entry in found)
            raise FrameError(f"several plugins offer the {kind} '{name}'; write {choices}")
        if not found:
            names = {entry.qualified if ":" in name else entry.name for entry in entries}
            broken = "".join(
                f" (It may be in the plugin {plugin.name}, which failed: {plugin.error})"
                for plugin in self.plugins
                if plugin.error
            )
            raise FrameError(f"no {kind} '{name}'; {suggest(name, names)}{broken}")
        return found[0]

    def build(self, kind: str, spec: str | Mapping[str, Any], **offered: Any) -> Any:
        """Validate and build one component, from its name or from `{"use": name, **options}`."""
        from frame.factory import validate_component

        return validate_component(self, kind, spec).given(registry=self)(**offered)

    def listeners(self) -> Iterator[tuple[str, Any]]:
        for plugin in self.plugins:
            if "frame_event" in plugin.hooks:
                yield plugin.name, plugin.hooks["frame_event"]

    def __reduce__(self) -> tuple[type, tuple[list[Path]]]:
        """A spawned process finds the plugins again, which imports the files among them."""
        return Registry, (self.files,)

    def _add(self, plugin: Plugin, load: Any) -> Plugin:
        self.plugins.append(plugin)
        try:
            module = load()
            wanted = getattr(module, "FRAME_API", hookspecs.API_VERSION)
            if wanted != hookspecs.API_VERSION:
                raise FrameError(
                    f"it needs plugin API {wanted}, and this frame has {hookspecs.API_VERSION}"
                )
            # A manager each, since pluggy stops a whole call at the first plugin that fails.
            manager = _Manager("frame")
            manager.add_hookspecs(hookspecs)
            manager.register(module)
            plugin.hooks = {hook.name: hook for hook in manager.get_hookcallers(module) or ()}
        except (Exception, SystemExit) as error:
            plugin.error = _explain(error, plugin)
        return plugin

    def _collect_kinds(self, plugin: Plugin) -> None:
        for kind, hook in _call(plugin, "frame_kinds").items():
            if not (isinstance(kind, str) and str(hook).startswith("frame_")):
                raise FrameError(f"frame_kinds must give a hook's name for {kind!r}, not {hook!r}")
            self.kinds.setdefault(kind, hook)
            # Every claim holds, or else one plugin could turn another's hook into a misspelt one.
            if (kind, hook) not in self._hooks:
                self._hooks.append((kind, hook))

    def _collect_entries(self, plugin: Plugin) -> None:
        known = {*(hook for _, hook in self._hooks), "frame_kinds", "frame_event"}
        for hook in plugin.hooks.keys() - known:
            raise FrameError(f"there is no hook '{hook}'; {suggest(hook, known)}")
        self._entries += [
            Entry(kind, str(name), plugin, target)
            for kind, hook in self._hooks
            for name, target in _call(plugin, hook).items()
        ]


def import_file(file: Path) -> ModuleType:
    name = f"frame_plugin_{file.stem.replace('.', '_')}"
    spec = util.spec_from_file_location(name, file)
    if not file.is_file() or spec is None or spec.loader is None:
        raise FrameError("there is no such Python file")
    stamp = (file, file.stat().st_mtime_ns)
    # Running a file twice would make second copies of its classes, which do not pickle.
    if getattr(sys.modules.get(name), "_frame_stamp", None) != stamp:
        sys.modules[name] = module = util.module_from_spec(spec)
        spec.loader.exec_module(module)
        vars(module)["_frame_stamp"] = stamp
    return sys.modules[name]


def _call(plugin: Plugin, hook: str) -> dict[str, Any]:
    tables = plugin.hooks[hook]() if hook in plugin.hooks else []
    if tables and not isinstance(tables[0], Mapping):
        raise FrameError(f"{hook} must return a dict of names, not {type(tables[0]).__name__}")
    return dict(tables[0]) if tables else {}


def _explain(error: BaseException, plugin: Plugin) -> str:
    """The error in a line, with the install command where one of the plugin's extras cures it."""
    if isinstance(error, FrameError):
        return str(error)
    reason = " ".join(f"{type(error).__name__}: {error}".split())
    absent = error.name if isinstance(error, ModuleNotFoundError) and plugin.version else None
    if absent and (extra := _extra_for(absent, plugin.name)):
        return f"{reason}; run: pip install '{plugin.name}[{extra}]'"
    lines = [
        at.lineno for at in traceback.extract_tb(error.__traceback__) if at[0] == plugin.module
    ]
    return f"line {lines[-1]}: {reason}" if lines else reason


def _extra_for(module: str, distribution: str) -> str | None:
    """The extra that names this module, or else one that is not installed: `pywt` is PyWavelets."""
    package = _normalised(module.partition(".")[0])
    extras = [
        (_normalised(match[1]), match[2])
        for requirement in metadata.requires(distribution) or ()
        if (match := re.match(r"([\w.-]+).*extra == ['\"](.+?)['\"]", requirement))
    ]
    named = [extra for name, extra in extras if name.startswith(package)]
    absent = [extra for name, extra in extras if not any(metadata.distributions(name=name))]
    for_users = [extra for extra in absent if extra not in _FOR_AUTHORS]
    return min(named or for_users, key=lambda extra: extra in _FOR_AUTHORS, default=None)


def _normalised(name: str) -> str:
    """A distribution's name as pip compares it."""
    return re.sub(r"[-_.]+", "-", name).lower().replace(" ", "")
