"""The run folder: claiming it, filling it, and reading it back."""

import json
import platform
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

from frame.contracts.dataset import Problem
from frame.contracts.errors import FrameError
from frame.files.private_paths import Separated, read_paths, restore, separate
from frame.files.run_files import (
    CARD,
    CHECKPOINT,
    MANIFEST,
    METRICS,
    PATHS,
    RECIPE,
    SKIPPED,
    SPLIT,
    is_run_folder,
    listed,
)
from frame.files.tables import unguard, write_table
from frame.files.tensors import load_state
from frame.files.writing import SCRATCH_PREFIX, write_json, write_text
from frame.files.yaml_reader import dump_yaml, read_yaml
from frame.runs.migration import migrated_card, migrated_checkpoint
from frame.training.assemble import Assembly

PROBLEM_COLUMNS = ["file", "row", "reason", "skipped"]
FORMAT = 2
"""In format 1, the recipe and the facts held their paths themselves, and there was no PATHS."""


def choose(name: str, out: str | Path | None, resume: bool) -> Path:
    """`out`, or a new folder under `runs/`, or the latest unfinished one there to resume."""
    if out is not None:
        folder = Path(out)
        if folder.exists() and not folder.is_dir():
            raise FrameError(f"{folder} is a file; give --out a folder")
        if _has_content(folder) and not is_run_folder(folder):
            raise FrameError(f"{folder} is not empty, and is no run folder; give --out a new one")
        if _has_content(folder) and not resume:
            raise FrameError(
                f"{folder} is not empty; give --out a new folder, or add --resume to go on with it"
            )
        return folder
    stem = re.sub(r"[^\w.-]", "_", name)
    if resume:
        runs = sorted(Path("runs").glob(f"{stem}-[0-9]*/{CARD}"))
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
        for leftover in (*folder.glob(f"{SCRATCH_PREFIX}*"), *folder.glob(".tmp*")):
            leftover.unlink()
        yield
    finally:
        lock.release()
    (folder / ".lock").unlink(missing_ok=True)


def begin(folder: Path, parts: Assembly, contents: str | None) -> None:
    """Write what describes the run. `contents` is the digest of the data's files."""
    dataset, used = parts.dataset, {(e.kind, e.qualified): e for e in parts.recipe._used}.values()
    _, facts, paths = separate(parts.recipe.dump(), dataset.facts)
    card = {
        "format": FORMAT,
        "facts": facts,
        "shapes": parts.shapes,
        "data": dataset.fingerprint(),
        "contents": contents,
        "rows": len(dataset.table),
        "parameters": sum(parameter.numel() for parameter in parts.model.parameters()),
        "components": [
            {"kind": e.kind, "name": e.name, "plugin": e.plugin.name, "version": e.plugin.version}
            for e in used
        ],
        "code": {e.plugin.name: e.plugin.code for e in used if e.plugin.code},
        "versions": {
            "python": platform.python_version(),
            **{name: version(name) for name in ("frame-wildlife", "torch", "numpy")},
        },
    }
    write_json(folder / CARD, card)  # First: it marks the folder as a run's.
    write_json(folder / PATHS, paths)
    write_recipe(folder, parts)
    write_table(dataset.table, folder / SPLIT)
    write_problems(dataset.problems, folder / SKIPPED)


def write_recipe(folder: Path, parts: Assembly) -> None:
    recipe = separate(parts.recipe.dump(), parts.dataset.facts).recipe
    write_text(folder / RECIPE, dump_yaml(recipe))


def seal(folder: Path, foreign: set[str]) -> None:
    """List the run's files, which marks it as complete. The user put the `foreign` ones there."""
    names = {file.name for file in folder.glob("[!.]*")} - foreign - {MANIFEST}
    write_text(folder / MANIFEST, "".join(f"{name}\n" for name in sorted(names)))


def is_complete(folder: Path) -> bool:
    names = listed(folder)
    return names is not None and all((folder / name).exists() for name in names)


def read_card(folder: Path) -> dict[str, Any]:
    card = read_json(folder / CARD)
    if not isinstance(card, dict) or not isinstance(card.get("format"), int):
        raise FrameError(f"{folder / CARD} does not describe a frame run")
    if card["format"] > FORMAT:
        raise FrameError(
            f"{folder} has format {card['format']}, and this frame reads up to {FORMAT}:"
            " upgrade frame-wildlife"
        )
    card = migrated_card(card)
    if missing := {"facts", "shapes", "data", "contents", "rows", "components", "code"} - {*card}:
        raise _damaged(folder / CARD, f"it has no '{min(missing)}'")
    return card | {"facts": restore(card["facts"], folder)}


def read_checkpoint(folder: Path) -> dict[str, Any] | None:
    file = folder / CHECKPOINT
    return migrated_checkpoint(load_state(file)) if file.exists() else None


def read_recipe(folder: Path) -> dict[str, Any]:
    """With the paths that the run was given."""
    return restore(_stored_recipe(folder), folder)


def read_separated(folder: Path) -> Separated:
    """With a stand-in for each path, whether or not the files themselves hold it."""
    card, recipe = read_json(folder / CARD), _stored_recipe(folder)
    migrated = separate(recipe, card["facts"])
    return migrated._replace(paths=read_paths(folder) | migrated.paths)


def _stored_recipe(folder: Path) -> dict[str, Any]:
    recipe = read_yaml(folder / RECIPE)
    for key in ("data", "model", "train", "evaluator", "observers"):
        if not isinstance(recipe.get(key), dict):
            raise _damaged(folder / RECIPE, f"it has no '{key}'")
    if "seed" not in recipe or "eval_batch" not in recipe["train"]:
        raise _damaged(folder / RECIPE, "it has no 'seed' or 'train.eval_batch'")
    return recipe


def read_split(folder: Path) -> pd.DataFrame:
    file = folder / SPLIT
    try:
        table = pd.read_csv(file, dtype=str, keep_default_na=False)
        ended = file.read_bytes().endswith(b"\n")
    except (OSError, ValueError) as error:
        raise _damaged(file, str(error)) from error
    if not ended or "split" not in table or read_card(folder)["rows"] not in (None, len(table)):
        raise _damaged(file, "it does not list the run's samples")
    return table.map(unguard)


def _damaged(file: Path, reason: str) -> FrameError:
    return FrameError(f"{file} is damaged or cut short: {reason}; copy it again from the run")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise FrameError(f"cannot read {path}: {error}") from error


def write_problems(problems: Iterable[Problem], path: Path, even_if_none: bool = False) -> None:
    table = pd.DataFrame(list(problems), columns=list(Problem._fields))[PROBLEM_COLUMNS]
    if len(table) or even_if_none:
        write_table(table.astype({"row": "Int64"}), path)


def _has_content(folder: Path) -> bool:
    ours = (".lock", SCRATCH_PREFIX)
    return folder.exists() and any(not each.name.startswith(ours) for each in folder.iterdir())
