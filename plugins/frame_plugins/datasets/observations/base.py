"""What every layout of species observations shares: from one table to splits and tensors."""

from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, Literal, Protocol

import numpy as np
import pandas as pd
import torch
from pydantic import Field, PositiveInt
from torch import Tensor

import frame
from frame_plugins.datasets.images import BadPhoto
from frame_plugins.datasets.observations.context import POSITION, ContextEncoder
from frame_plugins.datasets.observations.environment_columns import (
    find_environment,
    read_environment,
)
from frame_plugins.datasets.observations.raster_patches import RasterPatches
from frame_plugins.datasets.observations.rows import with_ids, with_positions, with_species
from frame_plugins.datasets.problems import ROW, SOURCE, Problems, problem_at, visible
from frame_plugins.datasets.rasters.geotiff import BadRaster, Bands, Tags
from frame_plugins.datasets.rasters.layers import Rasters
from frame_plugins.datasets.splits import (
    Share,
    block_side,
    given_splits,
    number_labels,
    remembered_splits,
    spatial_blocks,
    split_groups,
    split_latest,
)
from frame_plugins.datasets.tables.cells import (
    DateOrder,
    Decimal,
    dates,
)
from frame_plugins.datasets.tables.reader import TableReader

TEXT_COLUMNS = ("observation_id", "species", "split", "date")


class Patches(Protocol):
    """Where the images of observations come from."""

    def attach(self, table: pd.DataFrame, problems: Problems) -> pd.DataFrame:
        """The rows that have images. The other methods count rows as in this table."""

    def fit(self, training: np.ndarray, patch: int) -> dict[str, Any]:
        """The facts `image_keys` and `band_scaling`, from the rows of this mask."""

    def restore(self, facts: dict[str, Any]) -> None: ...

    def sample(self, row: int, patch: int, size: int) -> dict[str, Tensor]: ...

    def file_sizes(self) -> list[int]: ...


class ObservationDataset(frame.Dataset):
    """Species at points. A layout subclasses this, and defines `recognises` and `list_rows`."""

    task = "species"
    id_column = "observation_id"
    label_column = "species"
    problems: Problems

    def __init__(
        self,
        purpose: frame.Purpose,
        seed: int,
        fitted: dict[str, Any] | None,
        seen: pd.DataFrame | None,
        *,
        path: Path,
        size: PositiveInt = 64,
        patch: Annotated[int, Field(gt=0, le=4096)] = 64,
        rasters: Path | None = None,
        bands: Bands | None = None,
        tags: dict[str, Tags] | None = None,
        environment: list[str] | None = None,
        columns: dict[str, str] | None = None,
        decimal: Decimal | None = None,
        date_order: DateOrder | None = None,
        max_uncertainty_m: Annotated[float, Field(gt=0)] = 1000,
        unlabelled: bool = False,
        split_by: Literal["block", "date"] | None = None,
        block_km: Annotated[float, Field(ge=0.001)] | None = None,
        val: Share = 0.15,
        test: Share = 0.15,
    ) -> None:
        self.purpose = purpose
        self.size = size
        self.patch = patch
        self.max_uncertainty_m = max_uncertainty_m
        self.problems = Problems()
        self.reader = TableReader(columns or {}, decimal, strict=not fitted)

        if not path.exists():
            raise frame.FrameError(f"no such file or folder: {path}")
        rasters = rasters or self.raster_folder(path)
        self.rasters = Rasters(rasters, bands, tags) if rasters else None
        table = self.list_rows(path)
        if table.empty and not self.problems:
            raise frame.FrameError(f"{path} lists no observations")
        self.problems += self.rasters.problems if self.rasters else []
        table = with_ids(table, purpose, self.problems)
        table = with_positions(table, self.reader.decimal, self.problems)
        table = with_species(table, purpose, unlabelled, self.problems)
        if "date" in table:
            table["date"] = dates(table, date_order, self.problems)
        self._patches = self.find_patches(path)
        table = self._patches.attach(table, self.problems).reset_index(drop=True)

        names = ContextEncoder(fitted["context_statistics"]).variables if fitted else environment
        self._add_environment(table, names, path, needed_by_run=bool(fitted))
        if purpose == "predict" or table.empty:
            table["split"] = ""
        elif purpose == "train":
            table["split"] = self._split(
                table, split_by, block_km, {"test": test, "val": val}, seed
            )
        else:
            given, own = self._given(table), table[["observation_id", "species", *POSITION]]
            otherwise = "test" if given is None else given
            recalled = given is None or split_by
            table["split"] = remembered_splits(own, seen).fillna(otherwise) if recalled else given

        self.table = visible(table, ["observation_id", "species", "split", *POSITION])
        self._origins = table[[SOURCE, ROW]]
        if fitted:
            self._patches.restore(fitted)
        self.facts = fitted or self._fit()
        self.encoder = ContextEncoder(self.facts["context_statistics"])
        self._context = self.encoder.encode(self.table)
        self._labels = number_labels(self.table["species"], self.facts["labels"])

    def list_rows(self, path: Path) -> pd.DataFrame:
        """The columns `latitude`, `longitude`, `SOURCE` and `ROW`, any of `TEXT_COLUMNS` as text,
        and the user's own."""
        raise NotImplementedError

    def raster_folder(self, path: Path) -> Path | None:
        return path if path.is_dir() else path.parent

    def find_patches(self, path: Path) -> Patches:
        assert self.rasters
        return RasterPatches(self.rasters)

    def __getitem__(self, row: int) -> dict[str, Tensor]:
        try:
            images = self._patches.sample(row, self.patch, self.size)
        except (BadRaster, BadPhoto) as error:
            raise frame.Unreadable(problem_at(self._origins, row, str(error))) from error
        context, label = torch.tensor(self._context[row]), torch.tensor(self._labels[row])
        return {**images, "context": context, "label": label}

    def remarks(self) -> pd.DataFrame:
        return pd.DataFrame({"outside_training_range": self.encoder.outside(self.table)}, dtype=str)

    def audit(self) -> list[frame.Problem]:
        table = pd.concat([self.table, self._origins], axis=1)
        found = Problems()
        found.flag(
            table,
            table.duplicated([*POSITION, "species"]),
            "observation {observation_id} repeats the position and species of an earlier one",
        )
        training, scored = table["split"] == "train", ~table["split"].isin(["train", ""])
        position = table["latitude"] + 1j * table["longitude"]
        found.flag(
            table,
            scored & position.isin(position[training]),
            "observation {observation_id} is in {split}, at the very position of one in train",
        )
        found.flag(
            table,
            scored
            & (self._labels >= self.facts["classes"])
            & ~table["species"].where(scored).duplicated(),
            "species '{species}' is scored, and has no row in train",
        )
        return found

    def fingerprint(self) -> str:
        return sha256(
            repr((super().fingerprint(), self._patches.file_sizes())).encode()
        ).hexdigest()

    def _add_environment(
        self, table: pd.DataFrame, names: list[str] | None, path: Path, needed_by_run: bool
    ) -> None:
        """Make each variable a column of numbers, from the table or else from the rasters."""
        mapped = list(self.rasters.variables) if self.rasters else []
        if names is None:
            found, refused = find_environment(table, self.reader.decimal)
            names = list(dict.fromkeys(found + mapped))
            if refused:
                frame.note(
                    f"Kept out of the context, as about the record or its species:"
                    f" {', '.join(refused)}. data.environment=[...] chooses the variables."
                )
        spelt = {name.casefold(): name for name in table if not name.startswith("_")}
        for name in names:
            if name in TEXT_COLUMNS or name in POSITION:
                raise frame.FrameError(f"data.environment: '{name}' is no environment variable")
            if column := (name if name in table else spelt.get(name.casefold())):
                table.columns = [name if each == column else each for each in table]
                table[name] = read_environment(table, name, self.reader.decimal, self.problems)
            elif self.rasters and name in mapped:
                latitude, longitude = table[POSITION].to_numpy(float).T
                table[name] = self.rasters.environment(latitude, longitude, [name])[name]
            else:
                asker = "the run was trained with" if needed_by_run else "data.environment names"
                raise frame.FrameError(
                    f"{asker} the variable '{name}', and {path} has no such column or raster;"
                    f" {frame.suggest(name, [*spelt.values(), *mapped])}"
                )
        counts = {name: table[name].isna().sum() for name in names}
        if gaps := ", ".join(f"{name} {count:,}" for name, count in counts.items() if count):
            frame.note(f"Missing values among {len(table):,} observations: {gaps}.")
        self._variables = names

    def _given(self, table: pd.DataFrame) -> pd.Series | None:
        splits = given_splits(table)
        if splits is not None:
            splits = splits.mask((splits == "") & (table["species"] == ""), "train")
            reason = "observation {observation_id} is in no split, so it is left out"
            self.problems.flag(table, splits == "", reason)
        return splits

    def _split(
        self,
        table: pd.DataFrame,
        by: str | None,
        km: float | None,
        shares: dict[str, float],
        seed: int,
    ) -> pd.Series:
        if len(species := set(table["species"].unique()) - {""}) == 1:
            raise frame.FrameError(
                f"{table[SOURCE].iat[0]}: every usable row is '{species.pop()}', and a"
                " model learns to tell species apart; add observations of others"
            )
        if not by and (given := self._given(table)) is not None:
            return given
        if by == "date":
            if "date" not in table:
                raise frame.FrameError("data.split_by=date needs a column `date`")
            if (undated := table["date"] == "").any():
                self.problems.flag(table, undated, "no date, so the row is in no split")
            return split_latest(table["date"][~undated], shares).reindex(table.index, fill_value="")
        latitude, longitude = table[POSITION].to_numpy().T
        km = km or block_side(latitude, longitude)
        if "block" in table:
            table["block_as_given"] = table["block"]
        table["block"] = spatial_blocks(latitude, longitude, km)
        frame.note(f"Split by {table['block'].nunique():,} spatial blocks of {km:g} km.")
        return split_groups(table["block"], shares, seed, by_rows=True)

    def _fit(self) -> dict[str, Any]:
        training = (self.table["split"] == "train").to_numpy()
        labels = sorted(set(self.table["species"][training].unique()) - {""})
        if self.purpose == "train" and training.any() and not labels:
            raise frame.FrameError(f"{self._origins[SOURCE].iat[0]}: no training row has a species")
        basis = training if self.purpose == "train" else np.ones_like(training)
        encoder = ContextEncoder.fit(self.table[[*POSITION, *self._variables]], basis)
        frame.note(f"The context is made of {', '.join([*POSITION, *encoder.variables])}.")
        images = self._patches.fit(basis, self.patch)
        return {"labels": labels, "classes": len(labels), **encoder.facts(), **images}
