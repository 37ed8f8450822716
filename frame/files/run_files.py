"""The names of the files in a run folder."""

import re
from pathlib import Path

RECIPE, CARD, WEIGHTS, METRICS = "recipe.yaml", "model.json", "model.safetensors", "metrics.json"
SPLIT, HISTORY, CHECKPOINT = "split.csv", "history.csv", "resume.safetensors"
SKIPPED, NOTES, REPORT = "skipped.csv", "notes.txt", "report.html"
PATHS = "paths.json"
"""Where the run's inputs lay on the user's computer, which the model's own files do not say."""
MANIFEST = "files.txt"
"""Lists the run's files. It is written last of all, once the observers have written theirs."""

_USUAL = {RECIPE, CARD, WEIGHTS, METRICS, SPLIT, HISTORY, CHECKPOINT, SKIPPED, NOTES, REPORT}


def is_run_folder(folder: Path) -> bool:
    """By the card, which a run writes first. Other programs write a `model.json` too."""
    card = folder / CARD
    return card.is_file() and bool(re.search(rb'"format":\s*\d+,\s*"facts"', card.read_bytes()))


def listed(folder: Path) -> list[str] | None:
    manifest = folder / MANIFEST
    return manifest.read_text("utf-8", "replace").splitlines() if manifest.is_file() else None


def belongs_to_run(file: Path) -> bool:
    own = {*_USUAL, PATHS, MANIFEST, *(listed(file.parent) or ())}
    return file.name.lower() in map(str.lower, own) and is_run_folder(file.parent)
