"""Several data sets of photos as one, each with its own identities and scores."""

from collections.abc import Iterator
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
from PIL import Image
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor

import frame
from frame_plugins.datasets.folders import is_hidden
from frame_plugins.datasets.images import Box
from frame_plugins.datasets.layouts import layout_of
from frame_plugins.datasets.photos.numbering import fit_names, number_rows
from frame_plugins.datasets.photos.splits import SplitBy
from frame_plugins.datasets.splits import Share, remembered_splits

FOLDERS_LOOKED_AT = 20


class Combined(frame.Dataset):
    """The photo data sets in the subfolders of `path`: those named in `sources`, or else all.

    Each is split on its own, and `options` gives one of them its own dataset options. Those in
    `unseen` are only scored. Paths, identities and cameras begin with their source's name. A
    sample's `domain` is its source, or with `domain: species` its species, where it has one.
    The scores are `test/SOURCE` or `unseen/SOURCE`, and `test` with all of them in one gallery.
    """

    task = "reid"
    id_column = "path"
    label_column = "identity"

    def __init__(
        self,
        purpose: frame.Purpose,
        seed: int,
        fitted: dict[str, Any] | None,
        seen: pd.DataFrame | None,
        registry: frame.Registry,
        *,
        path: Path,
        sources: list[str] | None = None,
        unseen: tuple[str, ...] = (),
        options: dict[str, dict[str, Any]] | None = None,
        domain: Literal["source", "species"] = "source",
        size: PositiveInt = 224,
        split_by: SplitBy | None = None,
        test: Share = 0.3,
        val: Share = 0.0,
        cache_mb: NonNegativeFloat = 1024,
    ) -> None:
        self.size, self.unseen = size, unseen
        names = _names(path, sources, unseen, options or {})
        room = cache_mb / (len(names) - len(set(unseen)))
        shared = {"split_by": split_by, "test": test, "val": val, "cache_mb": room}
        self.sources: dict[str, Any] = {}
        for name in names:
            own = {**shared, **(options or {}).get(name, {}), "size": size}
            own |= {key: path / name / own[key] for key in ("root", "boxes") if own.get(key)}
            try:
                self.sources[name] = frame.open_data(
                    path / name / own.pop("path", ""),
                    task=self.task,
                    purpose="evaluate" if purpose == "train" and name in unseen else purpose,
                    seed=seed,
                    plugins=registry.files,
                    **own,
                )
            except frame.FrameError as error:
                raise frame.FrameError(f"data.sources: {name}: {error}") from error

        self._places = [(n, row) for n, each in self.sources.items() for row in range(len(each))]
        self.problems = [_within(n, p) for n, each in self.sources.items() for p in each.problems]
        tables = [_prefixed(name, each.table, domain) for name, each in self.sources.items()]
        self.table = table = pd.concat(tables, ignore_index=True).fillna("")
        table.loc[table["source"].isin(unseen) & (table["split"] != "test"), "split"] = ""
        if seen is not None and fitted:
            remembered = remembered_splits(table[["path", "identity"]], seen)
            # A photo added since of an animal that was trained on would flatter the score.
            fresh = table["split"].mask(table["identity"].isin(fitted["labels"]), "")
            table["split"] = remembered.fillna(fresh).astype(str)

        self.facts = fitted or _fit(table)
        self._numbers = number_rows(table, "domain", self.facts)

    @classmethod
    def recognises(cls, path: Path) -> bool:
        """Subfolders with tables of their own. Without, they look like one for each animal."""
        if not path.is_dir() or layout_of(path) != "photo_folders":
            return False
        layouts = map(layout_of, islice(_subfolders(path), FOLDERS_LOOKED_AT))
        return sum(layout not in (None, "photo_folders", "megadetector") for layout in layouts) > 1

    def __getitem__(self, row: int) -> dict[str, Tensor]:
        numbers = {key: torch.tensor(values[row]) for key, values in self._numbers.items()}
        return {"rgb": self._ask(row, "__getitem__")["rgb"], **numbers}

    def splits(self) -> dict[str, np.ndarray]:
        splits = super().splits()
        groups: Any = self.table.groupby(["split", "source"], sort=False).indices
        for (split, name), rows in groups.items():
            if split not in ("", "train"):
                splits[f"{'unseen' if name in self.unseen else split}/{name}"] = rows
        return splits

    def file(self, row: int) -> Path:
        return self._ask(row, "file")

    def box(self, row: int) -> Box | None:
        return self._ask(row, "box")

    def photo(self, row: int, longest: int) -> Image.Image:
        return self._ask(row, "photo", longest)

    def audit(self) -> list[frame.Problem]:
        return [_within(name, p) for name, each in self.sources.items() for p in each.audit()]

    def fingerprint(self) -> str:
        parts = [super().fingerprint(), *(each.fingerprint() for each in self.sources.values())]
        return sha256(" ".join(parts).encode()).hexdigest()

    def _ask(self, row: int, method: str, *arguments: Any) -> Any:
        name, own_row = self._places[row]
        try:
            return getattr(self.sources[name], method)(own_row, *arguments)
        except frame.Unreadable as error:
            raise frame.Unreadable(_within(name, error.problem)) from error


def _subfolders(path: Path) -> Iterator[Path]:
    return (each for each in sorted(path.iterdir()) if each.is_dir() and not is_hidden(each.name))


def _names(
    path: Path, sources: list[str] | None, unseen: tuple[str, ...], options: dict[str, Any]
) -> list[str]:
    if not path.is_dir():
        raise frame.FrameError(f"data.path: {path} must be a folder, with a folder for each source")
    present = [folder.name for folder in _subfolders(path)]
    for key, named in (("sources", sources or ()), ("unseen", unseen), ("options", options)):
        for name in named:
            if name not in present:
                hint = frame.suggest(name, present)
                raise frame.FrameError(f"data.{key}: {path} has no folder '{name}'; {hint}")
    names = list(dict.fromkeys([*(present if sources is None else sources), *unseen]))
    if set(names) <= set(unseen):
        raise frame.FrameError(f"data.sources: no folder of {path} is left to train on")
    return names


def _prefixed(name: str, table: pd.DataFrame, domain: str) -> pd.DataFrame:
    def apart(column: str) -> pd.Series:
        return (f"{name}/" + table[column].astype(str)).where(table[column] != "", "")

    columns = {
        column: apart(column) for column in ("path", "identity", "camera") if column in table
    }
    by_species = domain == "species" and "species" in table
    domains = table["species"].replace("", name) if by_species else name
    return table.assign(**columns, source=name, domain=domains)


def _within(name: str, problem: frame.Problem) -> frame.Problem:
    return problem._replace(file=f"{name}/{problem.file}")


def _fit(table: pd.DataFrame) -> dict[str, Any]:
    facts = fit_names(table, "domain")
    # So that scoring one source alone still leaves out the animals that were trained on.
    own_names = {label.partition("/")[2] for label in facts["labels"]}
    return facts | {"names_in_sources": sorted(own_names)}
