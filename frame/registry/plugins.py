"""Finding plugins, and the components that they offer. A broken plugin harms only its users."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from frame.contracts import hookspecs
from frame.contracts.errors import FrameError, suggest
from frame.registry import sources
from frame.registry.entries import Entry, Plugin, explain, normalised
from frame.registry.sources import Plugins


class Registry:
    """The installed plugins, and those in `files`, which may also be modules or dicts.

    `FRAME_DISABLE_PLUGINS` names distributions to leave out, with commas between them.
    """

    def __init__(self, files: Plugins = ()) -> None:
        self.sources = sources.tidied(files)
        """What to hand on as `plugins`, for another registry with the same components."""
        self.files = [each for each in self.sources if isinstance(each, Path)]
        self.checks: dict[str, Entry] = {}
        """By kind, the conformance checks that plugins bring."""
        self.plugins: list[Plugin] = []
        self.kinds = dict(hookspecs.KINDS)
        self.preferred: dict[tuple[str, str], str] = {}
        """The plugin that a bare name must come from, by kind and name."""
        self._hooks = list(hookspecs.KINDS.items())
        self._entries: list[Entry] = []

        disabled = normalised(os.environ.get("FRAME_DISABLE_PLUGINS", "")).split(",")
        points = [(each.dist, each) for each in metadata.entry_points(group="frame") if each.dist]
        for dist, point in sorted(points, key=lambda pair: pair[0].name):
            if normalised(dist.name) not in disabled:
                self._add(Plugin(dist.name, dist.version, point.value), point.load)
        stems = Counter(file.stem for file in self.files)
        if shared := [stem for stem, count in stems.items() if count > 1]:
            raise FrameError(f"--plugin: two files are called {shared[0]}.py; rename one")
        given = [self._add(*sources.describe(source)) for source in self.sources]
        for collect in (self._collect_kinds, self._collect_entries):
            for plugin in self.plugins:
                try:
                    collect(plugin)
                except (Exception, SystemExit) as error:
                    plugin.error, plugin.hooks = explain(error, plugin), {}
        for plugin in given:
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
        from frame.registry.factory import validate_component

        return validate_component(self, kind, spec).given(registry=self)(**offered)

    def fetched(self, path: Path) -> Path:
        """The folder of a run that a source holds, such as `hf-hub:ID`, or else `path` itself."""
        source, _, name = path.as_posix().partition(":")
        known = name and any(entry.name == source for entry in self.entries("source"))
        return Path(self.find("source", source).load()(name)) if known else path

    def listeners(self, hook: str = "frame_event") -> Iterator[tuple[str, Any]]:
        return ((each.name, each.hooks[hook]) for each in self.plugins if hook in each.hooks)

    def __reduce__(self) -> tuple[type, tuple[list[Any]]]:
        """A spawned process finds the plugins again, which imports the files among them."""
        return Registry, ([*map(sources.portable, self.sources)],)

    def _add(self, plugin: Plugin, load: Callable[[], Any]) -> Plugin:
        self.plugins.append(plugin)
        try:
            plugin.hooks = sources.hooks_of(load())
        except (Exception, SystemExit) as error:
            plugin.error = explain(error, plugin)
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
        known = {hook for _, hook in self._hooks} | {h for h in vars(hookspecs) if "frame_" in h}
        for hook in plugin.hooks.keys() - known:
            raise FrameError(f"there is no hook '{hook}'; {suggest(hook, known)}")
        self._entries += [
            Entry(kind, str(name), plugin, target)
            for kind, hook in self._hooks
            for name, target in _call(plugin, hook).items()
        ]
        for kind, target in _call(plugin, "frame_checks").items():
            self.checks.setdefault(kind, Entry("check", kind, plugin, target))


def _call(plugin: Plugin, hook: str) -> dict[str, Any]:
    tables = plugin.hooks[hook]() if hook in plugin.hooks else []
    if tables and not isinstance(tables[0], Mapping):
        raise FrameError(f"{hook} must return a dict of names, not {type(tables[0]).__name__}")
    return dict(tables[0]) if tables else {}
