"""How a stored run differs from the one that is asked for: in its recipe, data or code."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from frame.config.budget import as_asked
from frame.config.schema import load_recipe
from frame.contracts.dataset import Dataset
from frame.contracts.errors import FrameError
from frame.files.digests import digest_files
from frame.files.run_files import METRICS, RECIPE, SPLIT, is_run_folder
from frame.registry.plugins import Registry
from frame.registry.sources import Plugins
from frame.runs.folder import read_card, read_recipe, read_split

# A resumed run may differ in these, which change nothing that it learns from.
_FREE_KEYS = re.compile(
    r"data\.path|sized_for\b.*|observers\b.*|train\.(workers|checkpoint_minutes|device)"
)


def recipe_changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """A line for each difference between two resolved recipes that would change what is learnt."""
    if "budget" in new and "asked_epochs" not in new["budget"]:
        old, new = _with_stage_epochs(as_asked(old)), _with_stage_epochs(new)
    return [
        f"{key}: was {was}, is now {now}"
        for key, was, now in _differences(old, new, "")
        if not _FREE_KEYS.fullmatch(key)
    ]


def run_changes(
    folder: str | Path, recipe: Mapping[str, Any], dataset: Dataset, plugins: Plugins = ()
) -> list[str]:
    """Why `folder` is not the run of this resolved recipe, on this data, with these plugins."""
    folder, registry = Path(folder), Registry(plugins)
    if not is_run_folder(folder):
        return [f"{folder} is no run folder"]
    try:
        return (
            stored_recipe_changes(folder, recipe, registry)
            or code_changes(folder, registry)
            or data_changes(folder, dataset, contents_of(dataset))
        )
    except FrameError as error:
        return [str(error)]


def stored_recipe_changes(folder: Path, recipe: Mapping[str, Any], registry: Registry) -> list[str]:
    if not (folder / RECIPE).exists() and not (folder / METRICS).exists():
        return []  # It was killed between its first files.
    stored = read_recipe(folder)
    if recipe_changes(stored, recipe):
        # Options that have been added since then take their defaults. The data may have moved.
        moved = {f"data.{key}": recipe["data"][key] for key in ("path",) if key in recipe["data"]}
        moved = moved if "path" in stored["data"] else {}
        same = {**moved, "data.use": stored["data"].get("use"), "observers": None}
        with suppress(FrameError):
            stored = load_recipe(registry, stored, same).dump()
    return recipe_changes(stored, recipe)


def code_changes(folder: Path, registry: Registry) -> list[str]:
    stored = read_card(folder)["code"]
    return [
        f"the code of the plugin {plugin.name} has changed"
        for plugin in registry.plugins
        if stored.get(plugin.name, plugin.code) != plugin.code
    ]


def data_changes(folder: Path, dataset: Dataset, contents: str | None) -> list[str]:
    card = read_card(folder)
    if card["data"] == dataset.fingerprint() and card["contents"] in (None, contents):
        return []
    columns = [c for c in (dataset.id_column, dataset.label_column, "split") if c in dataset.table]
    old = new = set(dataset.table[columns].astype(str).itertuples(index=False, name=None))
    if (folder / SPLIT).exists():
        old = set(read_split(folder).filter(columns).itertuples(index=False, name=None))
    return [
        f"{len(rows):,} rows {verb}, such as: {', '.join(min(rows))}"
        for verb, rows in (("are gone", old - new), ("are new", new - old))
        if rows
    ] or ["the same samples are listed, but their order, values or files differ"]


def contents_of(dataset: Dataset) -> str | None:
    """Kept on the dataset, since a sweep asks once for each of its runs."""
    if "_contents" not in vars(dataset):
        try:
            vars(dataset)["_contents"] = digest_files(dataset.input_files())
        except OSError as error:
            raise FrameError(f"cannot read {error.filename}: {error.strerror}") from error
    return vars(dataset)["_contents"]


def _with_stage_epochs(recipe: Mapping[str, Any]) -> dict[str, Any]:
    """A budget writes out the epochs that a stage takes from `train`."""
    inherited = {"epochs": recipe["train"]["epochs"]}
    return {**recipe, "stages": {name: inherited | own for name, own in recipe["stages"].items()}}


def _differences(old: Any, new: Any, key: str) -> Iterator[tuple[str, Any, Any]]:
    if not (isinstance(old, Mapping) and isinstance(new, Mapping)):
        if old != new:
            yield key, old, new
        return
    # Order matters among stages, augmentations and an optimizer's groups, but not among options.
    if key and "use" not in new and old.keys() == new.keys() and list(old) != list(new):
        yield f"{key} (in order)", list(old), list(new)
    for name in {**old, **new}:
        yield from _differences(old.get(name), new.get(name), f"{key}.{name}".lstrip("."))
