"""What the observers for experiment trackers share."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

import frame
from frame_wildlife.sharing import without_secrets


class Tracker:
    """Turns a run's events into a tracker's calls. A resumed run goes on in the same record.

    A subclass defines `open`, `log`, `score` and `close`.
    """

    id_file: str
    """Holds the record's id, in the run's folder."""

    def __init__(self, title: str) -> None:
        self.title, self.is_open = title, False

    def open(self, folder: Path, known: str | None, name: str, recipe: dict[str, Any]) -> str:
        """Begin a record of the recipe's dotted keys, or go on with the `known`. Give its id."""
        raise NotImplementedError

    def log(self, epoch: int, values: dict[str, float]) -> None:
        """`epoch` is counted from 1 over all stages."""
        raise NotImplementedError

    def score(self, values: dict[str, float]) -> None:
        raise NotImplementedError

    def close(self, status: str) -> None:
        """As "finished", "failed" or "interrupted"."""
        raise NotImplementedError

    def __call__(self, event: frame.Event) -> None:
        if event.name == "started":
            self._open(event.folder, event.values)
        elif event.name == "finished" and not self.is_open:  # It was killed while it reported.
            self._open(event.folder, event.run.recipe)
        if not self.is_open:
            return
        if event.name == "epoch":
            history = event.folder / "history.csv"  # It has a row for each epoch so far.
            numbers = {k: float(v) for k, v in event.values.items() if k not in ("stage", "epoch")}
            self.log(len(pd.read_csv(history)), numbers)
        elif event.name == "finished":
            self.score({f"final.{key}": value for key, value in _dotted(event.values)})
            self._close("finished")
        elif event.name == "stopped":
            self._close("failed" if event.values["failed"] else "interrupted")

    def _open(self, folder: Path, recipe: Mapping[str, Any]) -> None:
        texts = (value for _, value in _dotted(recipe) if isinstance(value, str))
        paths = [text for text in texts if Path(text).is_absolute()]
        # An observer's options may name the user's accounts and servers.
        title, recipe = without_secrets([self.title, {**recipe, "observers": {}}], paths)
        name = title or f"{recipe['name']}, seed {recipe['seed']}"
        file = folder / self.id_file
        known = file.read_text("utf-8").strip() if file.exists() else None
        frame.write_text(file, self.open(folder, known, name, dict(_dotted(recipe))) + "\n")
        self.is_open = True

    def _close(self, status: str) -> None:
        self.is_open = False
        self.close(status)


def _dotted(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
