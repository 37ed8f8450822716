"""Choosing the dataset that reads a path, and opening it."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from frame.config.layers import Overrides, data_options
from frame.contracts.dataset import Dataset, Purpose
from frame.contracts.errors import FrameError
from frame.contracts.notes import note
from frame.files.yaml_reader import Section
from frame.registry.factory import Factory, validate_component
from frame.registry.options import at_home
from frame.registry.plugins import Registry
from frame.registry.signatures import options_model
from frame.registry.sources import Plugins

PROBLEMS_SHOWN = 10
SURE = 0.5
"""Below this, a dataset only guesses that it can read a path."""


def open_data(
    path: str | Path,
    overrides: Overrides = (),
    *,
    task: str | None = None,
    purpose: Purpose = "predict",
    seed: int = 0,
    plugins: Plugins = (),
    **options: Any,
) -> Dataset:
    """Open `path` with the dataset of this task that recognises it, with no recipe or run.

    `options` are the dataset's, and `overrides` such as "data.size=64" come after them.
    """
    registry = Registry(plugins)
    spec = data_options({"path": path, **options}, overrides)
    spec["use"] = spec.get("use") or _recognise(registry, Path(path), task, spec)
    factory = validate_component(registry, "dataset", spec, "data")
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
    path = data.origins["path"].folder / at_home(data["path"])
    if not path.exists():
        raise FrameError(f"no such file or folder: {data['path']}")
    if "use" not in data:
        data.put("use", _recognise(registry, path, None, data), data.origins["path"])
    if data.origins["use"].layer >= data.origins["path"].layer:
        return
    current = registry.find("dataset", str(data["use"])).load()
    if getattr(current, "wraps", False):
        return
    options = options_model(current).model_fields
    own = str(data["use"]) if "path" in options or current.recognises(path) else None
    chosen = _recognise(registry, path, current.task, data, own)
    if chosen != own:
        data.put("use", chosen, data.origins["path"])
        data.leftovers |= set(options) - {"path"}


def _recognise(
    registry: Registry, path: Path, task: str | None, data: Section, own: str | None = None
) -> str:
    """The surest dataset of the task. The recipe's `own` wins a tie, and is the last resort."""
    if not path.exists():
        raise FrameError(f"no such file or folder: {path}")
    names = [entry.name for entry in registry.entries("dataset")]
    fitting: dict[str, float] = {}
    other_tasks: dict[str, float] = {}
    for entry in registry.entries("dataset"):
        with suppress(Exception):  # One plugin's fault must not stop data that another reads.
            reader = entry.load()
            sure = float(reader.recognises(path) or 0)
            if None not in (task, reader.task) and task != reader.task:
                other_tasks[reader.task] = max(sure, other_tasks.get(reader.task, 0))
            elif sure:
                plain = names.count(entry.name) == 1 and own != entry.qualified
                fitting[entry.name if plain else entry.qualified] = sure
    best = max(fitting.values(), default=0)
    other = max(other_tasks, key=other_tasks.__getitem__, default="")
    rival = other_tasks.get(other, 0)
    # Named columns say that the user means this task, whatever the file looks like.
    if best < SURE and rival > best and (rival >= SURE or not best) and not data.get("columns"):
        raise FrameError(f"{path} holds data for the task '{other}', and not for '{task}'")
    surest = [name for name, sure in fitting.items() if sure == best]
    if own and (own in surest or not surest):
        return own  # Its own error will say what it misses.
    if len(surest) > 1:
        choices = " or ".join(f"data.use={name}" for name in surest)
        raise FrameError(f"several datasets recognise {path}; settle it with {choices}")
    if not surest:
        raise FrameError(
            f"no dataset recognises {path}; see `frame list datasets`, and name one with"
            " data.use=NAME to learn what it misses"
        )
    return surest[0]
