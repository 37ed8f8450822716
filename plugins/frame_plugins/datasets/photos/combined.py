"""Several data sets of photos as one, each with its own identities and scores."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from PIL import Image
from torch import Tensor

import frame
from frame_plugins.datasets.photos.camtrap_dp import CamtrapDP
from frame_plugins.datasets.photos.folders import PhotoFolders
from frame_plugins.datasets.photos.published import PUBLISHED
from frame_plugins.datasets.photos.table import PhotoTable
from frame_plugins.datasets.photos.wildbook import Wildbook
from frame_plugins.datasets.photos.wildme_coco import WildMeCoco
from frame_wildlife.photos import (
    Box,
    Capture,
    PhotoDataset,
    PhotoOptions,
    Photos,
)
from frame_wildlife.tables import is_hidden, remembered_splits

FOLDERS_LOOKED_AT = 20


class Combined(Photos):
    """The photo data sets in the subfolders of `path`: those named in `sources`, or else all.

    For example: `frame run adafreq --data herds data.use=combined 'data.unseen=[zebras]'`. If the
    folder moves, give the run `--data FOLDER data.use=combined`.

    Each is split on its own, and `options` gives one of them its own dataset options, whose paths
    start from its folder: `data.options.cows.columns.identity=tag`. Those in `unseen` are only
    scored: on their own test split, or else on all their photos. The scores are `test/SOURCE` or
    `unseen/SOURCE`, and `test` with all of them in one gallery.

    Paths, identities and cameras begin with their source's name, and split.csv gains `source` and
    `domain`. A sample's domain, of which MetaBIN needs several, is its source, or with
    `domain: species` its species, where it has one.

    The run also embeds and scores ordinary folders. Where one has no split, an animal that shares
    a trained name is listed and left out of the score.
    """

    def __init__(
        self,
        purpose: frame.Purpose,
        seed: int,
        fitted: dict[str, Any] | None,
        seen: pd.DataFrame | None,
        registry: frame.Registry,
        *,
        shared: frame.Inline[PhotoOptions],
        sources: list[str] | None = None,
        unseen: tuple[str, ...] = (),
        options: dict[str, dict[str, Any]] | None = None,
        domain: Literal["source", "species"] = "source",
    ) -> None:
        path = shared.path
        self.size, self.unseen = shared.size, unseen
        names = _names(path, sources, unseen, options or {})
        # A source from a plugin need not know every option, so long as nobody sets it.
        common = shared.model_dump(
            mode="json", exclude_defaults=True, include=set(PhotoOptions.model_fields) - {"path"}
        )
        common.pop("context", None)  # It is fitted to all the sources together.
        common["cache_mb"] = shared.cache_mb / (len(names) - len(set(unseen)))
        self.sources: dict[str, frame.Dataset] = {}
        for name in names:
            own = {**common, **(options or {}).get(name, {}), "size": shared.size}
            own |= {key: path / name / own[key] for key in ("root", "boxes") if own.get(key)}
            try:
                self.sources[name] = frame.open_data(
                    path / name / own.pop("path", ""),
                    task=self.task,
                    purpose="evaluate" if purpose == "train" and name in unseen else purpose,
                    seed=seed,
                    plugins=registry.sources,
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

        self.number(fitted, "domain", shared.context)
        if not fitted:
            # So that scoring one source alone still leaves out the animals that were trained on.
            own_names = {label.partition("/")[2] for label in self.facts["labels"]}
            self.facts["names_in_sources"] = sorted(own_names)

    @classmethod
    def recognises(cls, path: Path) -> float:
        """Subfolders that are data sets. They may yet be stations, so the user must say."""
        if not path.is_dir() or not (as_folders := PhotoFolders.recognises(path)):
            return 0
        kinds = (PhotoTable, Wildbook, WildMeCoco, CamtrapDP, *PUBLISHED)
        folders = islice(_subfolders(path), FOLDERS_LOOKED_AT)
        found = (any(kind.recognises(folder) >= 0.5 for kind in kinds) for folder in folders)
        return as_folders if sum(found) > 1 else 0

    @classmethod
    def of_samples(
        cls, samples: Any, options: frame.Options, fitted: dict[str, Any] | None
    ) -> PhotoDataset:
        return PhotoDataset.of_samples(samples, options, fitted)

    def pixels(self, row: int) -> Tensor:
        name, own_row = self._places[row]
        with _naming(name):
            return self.sources[name][own_row]["rgb"]

    def splits(self) -> dict[str, np.ndarray]:
        whole, source = super().splits(), self.table["source"].to_numpy()
        splits = dict(whole)
        for split, name in self.table[["split", "source"]].drop_duplicates().to_numpy():
            if split not in ("", "train"):
                rows = whole[split][source[whole[split]] == name]
                splits[f"{'unseen' if name in self.unseen else split}/{name}"] = rows
        return splits

    def file(self, row: int) -> Path:
        with self._source(row) as (source, own_row):
            return source.file(own_row)

    def box(self, row: int) -> Box | None:
        with self._source(row) as (source, own_row):
            return source.box(own_row)

    def photo(self, row: int, longest: int) -> Image.Image:
        with self._source(row) as (source, own_row):
            return source.photo(own_row, longest)

    def mask(self, row: int, size: tuple[int, int] = (256, 256)) -> np.ndarray | None:
        with self._source(row) as (source, own_row):
            return source.mask(own_row, size)

    def capture(self, row: int) -> Capture:
        with self._source(row) as (source, own_row):
            found = source.capture(own_row)
        return found._replace(camera=self.table.iloc[row].get("camera") or found.camera)

    def audit(self) -> list[frame.Problem]:
        return [_within(name, p) for name, each in self.sources.items() for p in each.audit()]

    def input_files(self) -> Iterable[Path]:
        return [file for each in self.sources.values() for file in each.input_files()]

    def fingerprint(self) -> str:
        parts = [super().fingerprint(), *(each.fingerprint() for each in self.sources.values())]
        return sha256(" ".join(parts).encode()).hexdigest()

    @contextmanager
    def _source(self, row: int) -> Iterator[tuple[Photos, int]]:
        name, own_row = self._places[row]
        source = self.sources[name]
        if not isinstance(source, Photos):
            raise frame.FrameError(f"the reader of '{name}' is no PhotoDataset, and gives no files")
        with _naming(name):
            yield source, own_row


@contextmanager
def _naming(source: str) -> Iterator[None]:
    try:
        yield
    except frame.Unreadable as error:
        raise frame.Unreadable(_within(source, error.problem)) from error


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
