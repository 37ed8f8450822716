"""Choosing the dataset that reads a path, and opening it."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from frame.dataset import Dataset, Purpose
from frame.errors import FrameError
from frame.factory import Factory, options_model, validate_component
from frame.notes import note
from frame.recipe import Overrides, data_options
from frame.registry import Entry, Registry
from frame.yaml_reader import Section

PROBLEMS_SHOWN = 10


def open_data(
    path: str | Path,
    overrides: Overrides = (),
    *,
    task: str | None = None,
    purpose: Purpose = "predict",
    seed: int = 0,
    plugins: Iterable[str | Path] = (),
    **options: Any,
) -> Dataset:
    """Open `path` with the dataset of this task that recognises it, with no recipe or run.

    `options` are the dataset's, and `overrides` such as "data.size=64" come after them.
    """
    registry = Registry(plugins)
    spec = data_options({"path": path, **options}, overrides)
    spec["use"] = spec.get("use") or _recognise(registry, Path(path), task)
    factory = validate_component(registry, "dataset", spec)
    return open_dataset(factory, registry, purpose, seed)


def open_dataset(
    factory: Factory[Dataset],
    registry: Registry,
    purpose: Purpose,
    seed: int,
    fitted: dict[str, Any] | None = None,
    seen: Any = None,
) -> Dataset:
    return factory(registry=registry, purpose=purpose, seed=seed, fitted=fitted, seen=seen)


def tell_problems(dataset: Dataset) -> None:
    problems = sorted(dataset.problems, key=lambda problem: not problem.skipped)
    if problems:
        skipped = sum(problem.skipped for problem in problems)
        lines = [f"Skipped {skipped:,} samples and kept {len(dataset):,}:"]
        lines += [f"  {p}{'' if p.skipped else ' (kept)'}" for p in problems[:PROBLEMS_SHOWN]]
        if len(problems) > PROBLEMS_SHOWN:
            lines.append(f"  and {len(problems) - PROBLEMS_SHOWN:,} more; `frame check` lists all")
        note("\n".join(lines))


def choose_dataset(registry: Registry, data: Any) -> None:
    """Set `data.use` to the dataset that recognises `data.path`, unless it came with the path."""
    if not isinstance(data, Section) or not isinstance(data.get("path"), str | Path):
        return
    path = data.origins["path"].folder / Path(data["path"]).expanduser()
    if not path.exists():
        raise FrameError(f"no such file or folder: {data['path']}")
    if "use" not in data:
        data.put("use", _recognise(registry, path, None), data.origins["path"])
    if data.origins["use"].layer >= data.origins["path"].layer:
        return
    current = registry.find("dataset", str(data["use"])).load()
    if not current.recognises(path):
        options = options_model(current).model_fields
        own = data["use"] if "path" in options else None
        data.put("use", _recognise(registry, path, current.task, own), data.origins["path"])
        data.leftovers |= set(options) - {"path"}


def _recognise(registry: Registry, path: Path, task: str | None, default: str | None = None) -> str:
    if not path.exists():
        raise FrameError(f"no such file or folder: {path}")
    readers: list[tuple[Entry, str | None]] = []
    for entry in registry.entries("dataset"):
        with suppress(Exception):  # One plugin's fault must not stop data that another reads.
            if entry.load().recognises(path):
                readers.append((entry, entry.load().task))
    every_name = [entry.name for entry in registry.entries("dataset")]
    fitting = [
        entry.name if every_name.count(entry.name) == 1 else entry.qualified
        for entry, its_task in readers
        if None in (task, its_task) or task == its_task
    ]
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        choices = " or ".join(f"data.use={name}" for name in fitting)
        raise FrameError(f"several datasets recognise {path}; settle it with {choices}")
    if readers:
        raise FrameError(f"{path} holds data for the task '{readers[0][1]}', and not for '{task}'")
    if default:
        return default  # Its own error will say what it misses.
    raise FrameError(
        f"no dataset recognises {path}; see `frame list datasets`, and name one with data.use=NAME"
        " to learn what it misses"
    )
