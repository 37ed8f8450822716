"""Describing what is installed, for `frame list`, `frame show` and `frame plugins`."""

import inspect
import sys
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from frame.config.layers import Overrides
from frame.contracts.errors import FrameError, suggest
from frame.contracts.hookspecs import NO_COMPONENTS
from frame.files.yaml_reader import dump_yaml
from frame.registry.entries import Entry
from frame.registry.faults import fault_of
from frame.registry.plugins import Registry


def listing(registry: Registry, kind: str | None) -> str:
    """Names alone, for which no component is imported."""
    lines = []
    for plural, entries in _by_kind(registry, kind).items():
        width = max(len(entry.name) for entry in entries)
        lines += [f"{plural}:", *(f"  {e.name:{width}}  {e.plugin.name}" for e in entries)]
    return "\n".join(lines)


def manual(registry: Registry, kind: str | None) -> str:
    """Every component with its purpose and options, in Markdown."""
    from frame.registry.option_table import options_of

    kinds = {p: e for p, e in _by_kind(registry, kind).items() if e[0].kind not in NO_COMPONENTS}
    if kind and not kinds and _by_kind(registry, kind):
        raise FrameError(f"--markdown describes components, and not {kind}; leave one of them out")
    lines = ["# Components", "", "Written by `frame list --markdown > docs/components.md`.", ""]
    lines += ["| Kind | Names |", "|---|---|"]
    lines += [
        f"| [{plural}](#{plural}) | {', '.join(f'`{entry.name}`' for entry in entries)} |"
        for plural, entries in kinds.items()
    ]
    for plural, entries in kinds.items():
        lines += ["", f"## {plural.capitalize()}"]
        seen: dict[tuple[object, ...], str] = {}
        for entry in entries:
            fault = fault_of(entry)
            lines += ["", f"### `{entry.name}`", "", fault or _purpose(entry)]
            if fault or not (options := tuple(options_of(entry))):
                continue
            if seen.setdefault(options, entry.name) != entry.name and len(options) > 2:
                lines += ["", f"Its options are those of `{seen[options]}`."]
            else:
                lines += ["", "| Option | Type | Default |", "|---|---|---|"]
                lines += [f"| `{name}` | {text} | `{default}` |" for name, text, default in options]
    return "\n".join(lines).replace("`required`", "required")


def plugin_report(registry: Registry, reserved: Collection[str]) -> str:
    """`reserved` holds the engine's own commands. Imports every component, to find the broken."""
    entries = [entry for kind in registry.kinds for entry in registry.entries(kind)]
    lines = []
    for plugin in registry.plugins:
        own = [entry for entry in entries if entry.plugin is plugin]
        offers = ", ".join(f"{k} {count}" for k, count in Counter(e.kind for e in own).items())
        state = f"BROKEN: {plugin.error}" if plugin.error else offers or "no components"
        lines.append(f"{plugin.name} {plugin.version or plugin.module}: {state}")
        lines += [f"  UNUSABLE: {fault}" for fault in map(fault_of, own) if fault]
    for (kind, name), count in Counter((entry.kind, entry.name) for entry in entries).items():
        names = " or ".join(e.qualified for e in registry.entries(kind) if e.name == name)
        if kind == "command" and name in reserved:
            lines.append(f"CLASH: the command '{name}' is frame's own; for the other write {names}")
        elif count > 1:
            lines.append(f"CLASH: several plugins offer the {kind} '{name}'; write {names}")
    return "\n".join(lines)


def show(
    registry: Registry, name: str, overrides: Overrides, profile: str | None, data: Path | None
) -> str:
    kinds = (kind for kind in registry.kinds if kind == "recipe" or kind not in NO_COMPONENTS)
    entries = [entry for kind in kinds for entry in registry.entries(kind)]
    found = [entry for entry in entries if name in (entry.name, entry.qualified)]
    components = [entry for entry in found if entry.kind != "recipe"]
    if not found and not Path(name).suffix and not Path(name).is_file():
        names = {entry.qualified if ":" in name else entry.name for entry in entries}
        raise FrameError(f"no recipe or component '{name}'; {suggest(name, names)}")
    if components and len(components) == len(found) and (overrides or profile or data):
        raise FrameError(f"'{name}' is a {found[0].kind}, and only a recipe takes keys and flags")
    faults = [fault_of(entry) for entry in components]
    if found and len(faults) == len(found) and all(faults):
        raise FrameError("\n".join(filter(None, faults)))
    parts = [fault or _describe(entry) for entry, fault in zip(components, faults, strict=True)]
    if len(components) < len(found) or not components:
        from frame.config.schema import check_spelling, shown

        if "torch" not in sys.modules:
            check_spelling(registry, name, overrides, profile)
        recipe = shown(registry, name, overrides, profile, data)
        # As comments, so that what is printed for a recipe can always be saved and run.
        parts = ["\n".join(f"# {line}".rstrip() for line in part.split("\n")) for part in parts]
        parts.append(dump_yaml(recipe).rstrip())
    return "\n\n".join(parts)


def _describe(entry: Entry) -> str:
    from frame.registry.option_table import options_of
    from frame.registry.signatures import signature_of

    component = entry.load()
    code = f"{component.__module__}:{component.__name__}"
    lines = [f"{entry.kind} {entry.name}, from {entry.origin}: {code}", "", _purpose(entry), ""]
    if options := list(options_of(entry)):
        rows = [("option", "type", "default"), *options]
        first, last = (max(len(row[column]) for row in rows) for column in (0, 2))
        lines += [f"  {name:{first}}  {default:{last}}  {text}" for name, text, default in rows]
    else:
        lines.append("It has no options.")
    if asked := signature_of(component).asked:
        lines += ["", f"It takes from its parent: {', '.join(asked)}."]
    return "\n".join(lines)


def _purpose(entry: Entry) -> str:
    # Not `inspect.getdoc`, which would inherit the text of `nn.Module`.
    return inspect.cleandoc(entry.load().__doc__ or "It has no description.")


def _by_kind(registry: Registry, kind: str | None) -> dict[str, list[Entry]]:
    """The entries under each kind's plural, for one kind or else all."""
    plurals = {each: hook.removeprefix("frame_") for each, hook in registry.kinds.items()}
    if kind not in (None, *plurals, *plurals.values()):
        raise FrameError(f"no kind '{kind}'; {suggest(kind, plurals.values())}")
    found: dict[str, list[Entry]] = {}
    for each, plural in plurals.items():
        if kind in (None, plural, each) and (entries := registry.entries(each)):
            found.setdefault(plural, entries)
    return found
