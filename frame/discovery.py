"""Describing what is installed, for `frame list`, `frame show` and `frame plugins`."""

import inspect
from collections import Counter
from pathlib import Path

import yaml

from frame.errors import FrameError, suggest
from frame.recipe import Overrides
from frame.registry import Entry, Registry


def listing(registry: Registry, kind: str | None) -> str:
    plurals = {hook.removeprefix("frame_"): each for each, hook in registry.kinds.items()}
    if kind is not None and kind not in registry.kinds and kind not in plurals:
        raise FrameError(f"no kind '{kind}'; {suggest(kind, plurals)}")
    lines = []
    for plural, each in plurals.items():
        if kind in (None, plural, each) and (entries := registry.entries(each)):
            width = max(len(entry.name) for entry in entries)
            lines += [f"{plural}:", *(f"  {e.name:{width}}  {e.plugin.name}" for e in entries)]
    return "\n".join(lines)


def plugin_report(registry: Registry) -> str:
    entries = [entry for kind in registry.kinds for entry in registry.entries(kind)]
    lines = []
    for plugin in registry.plugins:
        kinds = Counter(entry.kind for entry in entries if entry.plugin is plugin)
        offers = ", ".join(f"{kind} {count}" for kind, count in kinds.items()) or "no components"
        state = f"BROKEN: {plugin.error}" if plugin.error else offers
        lines.append(f"{plugin.name} {plugin.version or plugin.module}: {state}")
    for (kind, name), count in Counter((entry.kind, entry.name) for entry in entries).items():
        if count > 1:
            names = " or ".join(e.qualified for e in registry.entries(kind) if e.name == name)
            lines.append(f"CLASH: several plugins offer the {kind} '{name}'; write {names}")
    return "\n".join(lines)


def show(
    registry: Registry, name: str, overrides: Overrides, profile: str | None, data: Path | None
) -> str:
    from frame.schema import load_recipe

    entries = [e for kind in registry.kinds if kind != "command" for e in registry.entries(kind)]
    found = [entry for entry in entries if name in (entry.name, entry.qualified)]
    parts = [describe(entry) for entry in found if entry.kind != "recipe"]
    if not found and not Path(name).suffix and not Path(name).exists():
        names = {entry.name for entry in entries}
        raise FrameError(f"no recipe or component '{name}'; {suggest(name, names)}")
    if len(parts) < len(found) or not parts:
        recipe = load_recipe(registry, name, overrides, profile, data).dump()
        parts.append(yaml.safe_dump(recipe, sort_keys=False, allow_unicode=True).rstrip())
    return "\n\n".join(parts)


def describe(entry: Entry) -> str:
    component = entry.load()
    origin = f"{entry.plugin.name} {entry.plugin.version or entry.plugin.module}"
    lines = [f"{entry.kind} {entry.name}, from {origin}", "", inspect.getdoc(component) or ""]
    for each in inspect.signature(component).parameters.values():
        if each.kind is each.KEYWORD_ONLY:
            lines.append(
                f"  {each.name}: {'required' if each.default is each.empty else each.default}"
            )
    return "\n".join(lines)
