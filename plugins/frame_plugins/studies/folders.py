"""Which folder a trial's run belongs in. A folder that holds another run is left as it is."""

import json
import re
import unicodedata
from itertools import count
from pathlib import Path
from typing import Any

import frame
from frame_plugins.studies.trials import Trial


def folder_for(trial: Trial, fingerprint: str, out: Path) -> Path:
    """The folder that holds this recipe's run on this data, finished or not, or else a free one."""
    parent = out.joinpath("runs", *(_slug(name) for name in (trial.data_name, trial.label) if name))
    stem = f"seed-{trial.seed}"
    for folder in sorted([parent / stem, *parent.glob(f"{stem}-v*")]):
        if _holds(folder, trial.resolved, fingerprint):
            return folder
    names = (stem if number == 1 else f"{stem}-v{number}" for number in count(1))
    return next(parent / name for name in names if not any((parent / name).glob("[!.]*")))


def is_finished(folder: Path) -> bool:
    return (folder / "metrics.json").exists()


def _holds(folder: Path, recipe: dict[str, Any], fingerprint: str) -> bool:
    try:
        if frame.recipe_changes(frame.read_yaml(folder / "recipe.yaml"), recipe):
            return False
        if not (folder / "model.json").exists():  # Killed between its first files.
            return not is_finished(folder)
        return json.loads((folder / "model.json").read_bytes())["data"] == fingerprint
    except (frame.FrameError, ValueError, KeyError):
        return False


def _slug(name: str) -> str:
    """Safe on any file system. Names that collide still get their own runs, by their recipes."""
    words = re.findall(r"\w+(?:\.\d+)?", unicodedata.normalize("NFKC", name).lower())
    slug = "-".join(words).encode()[:120].decode(errors="ignore").rstrip(".") or "variant"
    return f"{slug}-" if re.fullmatch(r"(con|prn|aux|nul|com\d|lpt\d)", slug) else slug
