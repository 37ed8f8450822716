"""What the observers for experiment trackers share."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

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
        # A run that was killed while its observers wrote is told only that it has finished.
        if event.name in ("started", "finished") and not self.is_open:
            self._open(event.folder)
        if not self.is_open:
            return
        if event.name == "epoch":
            rows = len((event.folder / "history.csv").read_bytes().splitlines()) - 1
            numbers = {k: float(v) for k, v in event.values.items() if k not in ("stage", "epoch")}
            self.log(rows, numbers)
        elif event.name == "finished":
            self.score({f"final.{key}": value for key, value in _dotted(event.values)})
            self._close("finished")
        elif event.name == "stopped":
            self._close("failed" if event.values["failed"] else "interrupted")

    def _open(self, folder: Path) -> None:
        # The saved recipe has a stand-in for each path. An observer's options may hold an address.
        recipe = without_secrets({**frame.read_yaml(folder / "recipe.yaml"), "observers": {}})
        name = without_secrets(self.title) or f"{recipe['name']}, seed {recipe['seed']}"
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
