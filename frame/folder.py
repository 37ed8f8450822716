"""The run folder: claiming it, filling it, and checking it before a run resumes."""

import json
import platform
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from filelock import FileLock, Timeout

from frame.assemble import Assembly
from frame.dataset import Dataset, Problem
from frame.errors import FrameError
from frame.files import unguard, write_table, write_text
from frame.yaml_reader import read_yaml

FORMAT = 1
RECIPE, CARD, WEIGHTS, METRICS = "recipe.yaml", "model.json", "model.safetensors", "metrics.json"
SPLIT, HISTORY, CHECKPOINT = "split.csv", "history.csv", "resume.safetensors"
SKIPPED, NOTES = "skipped.csv", "notes.txt"

# A resumed run may differ in these, which change nothing that it learns from.
_FREE_KEYS = re.compile(r"data\.path|observers\b.*|train\.(workers|checkpoint_minutes|device)")


def choose(name: str, out: str | Path | None, resume: bool) -> Path:
    """`out`, or a new folder under `runs/`, or the latest unfinished one there to resume."""
    if out is not None:
        folder = Path(out)
        if folder.exists() and not folder.is_dir():
            raise FrameError(f"{folder} is a file; give --out a folder")
        if _has_content(folder) and not (resume and (folder / RECIPE).exists()):
            hint = ", or add --resume to go on with it" if (folder / RECIPE).exists() else ""
            raise FrameError(f"{folder} is not empty; give --out a new folder{hint}")
        return folder
    stem = re.sub(r"[^\w.-]", "_", name)
    if resume:
        runs = sorted(Path("runs").glob(f"{stem}-[0-9]*/{RECIPE}"))
        if unfinished := [each.parent for each in runs if not each.with_name(METRICS).exists()]:
            return unfinished[-1]
        raise FrameError(f"runs/ has no unfinished run of '{name}'; name its folder with --out")
    stamp = f"{stem}-{time.strftime('%Y%m%d-%H%M%S')}"
    folders = (Path("runs", f"{stamp}-{number}" if number else stamp) for number in count())
    return next(folder for folder in folders if not folder.exists())


@contextmanager
def claimed(folder: Path, resume: bool) -> Iterator[None]:
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout as error:
        raise FrameError(f"another run is writing to {folder}; give --out a new folder") from error
    except OSError as error:
        raise FrameError(f"cannot write to {folder}: {error.strerror}") from error
    try:
        choose("", folder, resume)  # Another run may have filled it while this one was loading.
        for leftover in (*folder.glob(".partial-*"), *folder.glob(".tmp*")):
            leftover.unlink()
        yield
    finally:
        lock.release()
    (folder / ".lock").unlink(missing_ok=True)


def begin(folder: Path, parts: Assembly) -> None:
    """Write what describes the run, having checked it against what a resumed folder holds."""
    recipe, dataset = parts.recipe.dump(), parts.dataset
    if (folder / CARD).exists():
        _require_same_data(folder, dataset)
    write_text(folder / RECIPE, yaml.safe_dump(recipe, sort_keys=False, allow_unicode=True))
    write_table(dataset.table, folder / SPLIT)
    write_problems(dataset.problems, folder / SKIPPED)
    used = {(e.kind, e.qualified): e for e in parts.recipe._used}.values()
    card = {
        "format": FORMAT,
        "facts": dataset.facts,
        "shapes": parts.shapes,
        "data": dataset.fingerprint(),
        "parameters": sum(parameter.numel() for parameter in parts.model.parameters()),
        "components": [
            {"kind": e.kind, "name": e.name, "plugin": e.plugin.name, "version": e.plugin.version}
            for e in used
        ],
        "versions": {
            "python": platform.python_version(),
            **{name: version(name) for name in ("frame-wildlife", "torch", "numpy")},
        },
    }
    write_json(folder / CARD, card)


def require_same_recipe(folder: Path, recipe: dict[str, Any]) -> None:
    if changes := recipe_changes(read_yaml(folder / RECIPE), recipe):
        lines = (f"  {change}" for change in changes)
        raise FrameError("\n".join([f"cannot resume {folder}: the recipe has changed", *lines]))


def recipe_changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """A line for each difference between two resolved recipes that would change what is learnt."""
    return [
        f"{key}: was {was}, is now {now}"
        for key, was, now in _differences(old, new, "")
        if not _FREE_KEYS.fullmatch(key)
    ]


def read_card(folder: Path) -> dict[str, Any]:
    card = read_json(folder / CARD)
    if not isinstance(card, dict) or not isinstance(card.get("format"), int):
        raise FrameError(f"{folder / CARD} does not describe a frame run")
    if card["format"] > FORMAT:
        raise FrameError(
            f"{folder} has format {card['format']}, and this frame reads up to {FORMAT}:"
            " upgrade frame-wildlife"
        )
    return card


def read_split(folder: Path) -> pd.DataFrame:
    return pd.read_csv(folder / SPLIT, dtype=str, keep_default_na=False).map(unguard)


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise FrameError(f"cannot read {path}: {error}") from error


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")


def write_problems(problems: Any, path: Path, even_if_none: bool = False) -> None:
    if problems or even_if_none:
        table = pd.DataFrame(list(problems), columns=list(Problem._fields))
        write_table(table.astype({"row": "Int64"}), path)


def _require_same_data(folder: Path, dataset: Dataset) -> None:
    if read_card(folder)["data"] == dataset.fingerprint():
        return
    columns = [c for c in (dataset.id_column, dataset.label_column, "split") if c in dataset.table]
    old = set(read_split(folder).filter(columns).itertuples(index=False, name=None))
    new = set(dataset.table[columns].astype(str).itertuples(index=False, name=None))
    changes = [
        f"  {len(rows):,} rows {verb}, such as: {', '.join(min(rows))}"
        for verb, rows in (("are gone", old - new), ("are new", new - old))
        if rows
    ] or ["  the same samples are listed, but their order, values or files differ"]
    raise FrameError("\n".join([f"cannot resume {folder}: the data has changed", *changes]))


def _has_content(folder: Path) -> bool:
    ours = (".lock", ".partial-")
    return folder.exists() and any(not each.name.startswith(ours) for each in folder.iterdir())


def _differences(old: Any, new: Any, key: str) -> Iterator[tuple[str, Any, Any]]:
    if not (isinstance(old, Mapping) and isinstance(new, Mapping)):
        if old != new:
            yield key, old, new
        return
    # Order matters among stages, augmentations and an optimizer's groups.
    if key and old.keys() == new.keys() and list(old) != list(new):
        yield f"{key} (in order)", list(old), list(new)
    for name in {**old, **new}:
        yield from _differences(old.get(name), new.get(name), f"{key}.{name}".lstrip("."))
