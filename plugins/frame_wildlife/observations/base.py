"""What every layout of species observations shares: from one table to splits and tensors."""

from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import torch
from torch import Tensor

import frame
from frame_wildlife.observations.audit import audit_records
from frame_wildlife.observations.background import Background
from frame_wildlife.observations.climate import Climate, describe_climate, tell_answer
from frame_wildlife.observations.coarsening import tell_few_squares
from frame_wildlife.observations.columns import (
    OBSERVATION_COLUMNS,
    POSITION,
    PRESENCE,
    ROLE,
    TEXT_COLUMNS,
    set_own,
)
from frame_wildlife.observations.context import ContextEncoder
from frame_wildlife.observations.environment import Environment
from frame_wildlife.observations.options import MAX_SIDE, ObservationOptions
from frame_wildlife.observations.patches import Patches, RasterPatches
from frame_wildlife.observations.presences import tell_loose_positions
from frame_wildlife.observations.rows import usable_rows
from frame_wildlife.observations.sites import Sites
from frame_wildlife.observations.splits import Splitter, may_learn
from frame_wildlife.observations.surveys import species_found, tell_unknown_species
from frame_wildlife.observations.transfer import Trials, plan_transfer
from frame_wildlife.photos.images import BadPhoto
from frame_wildlife.rasters.geotiff import BadRaster
from frame_wildlife.rasters.layers import Rasters
from frame_wildlife.tables.folders import is_hidden
from frame_wildlife.tables.problems import ROW, SOURCE, Problems, problem_at, visible
from frame_wildlife.tables.reader import TableReader
from frame_wildlife.tables.splits import number_labels


class ObservationDataset(frame.Dataset):
    """Species at points. A layout subclasses this, and defines `list_rows` and `recognises`.

    A sample has `context`, `label`, and `rgb` and `nir` where there is imagery. With
    `data.background` it also has `present` and `absent`, each [classes] of 0 or 1. With
    `data.folds` too, it has its `fold`, and `learns` [folds]: which folds' models may train on it.
    With `data.transfer`, `region` and `warm` [classes] number the trial of that kind that holds it
    out for each species, and `in_trials` says whether it is among the sites that those score.
    With `data.home`, `at_home` is 1 in the climate and region of training, and 0 elsewhere.
    """

    task = "species"
    id_column = "observation_id"
    label_column = "species"
    problems: Problems
    vetted: ClassVar[bool] = False
    """Whether a layout's own numbers are known to describe the place, so none is judged a leak."""

    def __init__(
        self,
        purpose: frame.Purpose,
        seed: int,
        fitted: dict[str, Any] | None,
        seen: pd.DataFrame | None,
        *,
        options: frame.Inline[ObservationOptions],
    ) -> None:
        self.purpose, self.options, self.problems = purpose, options, Problems()
        self.reader = TableReader(options.columns or {}, options.decimal, strict=not fitted)
        self.has_background = "presences" in fitted if fitted else bool(options.background)
        table, answers = self._rows(fitted or {})

        wanted = options.imagery and (not fitted or bool(fitted["image_keys"]))
        self._patches = (
            self.find_patches(options.path) if wanted else RasterPatches(self.rasters, False)
        )
        table = self._patches.attach(table, self.problems).reset_index(drop=True)
        environment = Environment(options, self.rasters, fitted, self.problems)
        if not fitted:
            environment.choose(table, self.reader.decimal, answers, self.vetted)
        environment.read(table, self.reader.decimal)
        self.mapped = environment.mapped
        """The variables that were read from rasters."""

        background = None
        if self.has_background and purpose != "predict" and len(table):
            background = Background(options, environment, self._patches, self.problems)
            strict = purpose == "train"
            table = background.complete(
                table, lambda: self.list_background(options.path), seed, strict
            )
        splitter = Splitter(options, seed, self.problems)
        if purpose == "predict" or table.empty:
            table["split"] = ""
        elif purpose == "train":
            self._require_several_species(table)
            tiles = self._patches.tiles() if isinstance(self._patches, RasterPatches) else None
            quantities = [n for n in environment.names if n not in environment.categorical]
            splitter.deal(table, quantities, tiles)
            if options.transfer and splitter.folds and environment.names:
                splitter.facts |= plan_transfer(quantities, options.warmth)
        else:
            splitter.recall(table, seen, fitted.get("folds", 0) if fitted else 0)

        if fitted:
            self._patches.restore(fitted)
        self.facts = fitted or self._fit(table, environment)
        self.encoder = ContextEncoder(self.facts["context_statistics"])
        species = table["species"].where(table[ROLE] == PRESENCE, "")
        self._arrays = {
            "context": self._context(table),
            "label": number_labels(species, self.facts["labels"]),
        }
        if not fitted and options.home:
            self._describe_home(table)
        if "home" in self.facts:
            self._arrays["at_home"] = self._at_home(table, environment.mapped)
        self._sites: Sites | None = None
        self._trials: Trials | None = None
        if self.has_background:
            self._add_sites(table, background, None if fitted else splitter)
        self.dropped = self.problems.tally
        """How many rows were left out, by the reason."""
        if purpose == "train" and self.has_background and self.dropped:
            counts = (
                f"\n  {count:,} rows: {reason}" for reason, count in self.dropped.most_common()
            )
            frame.note(f"Rows left out, by the reason:{''.join(counts)}")
        self._origins = table[[SOURCE, ROW, ROLE]]
        self.table = visible(table, ["observation_id", "species", "split", *POSITION])

    def list_rows(self, path: Path) -> pd.DataFrame:
        """A plain table with `latitude`, `longitude` and `species`.

        It may have `observation_id`, `date`, `split`, `group` and `presence`, and a column of 0
        and 1 for each species in place of `species`. Its other numbers are candidate predictors.
        """
        raise NotImplementedError

    def list_background(self, path: Path) -> pd.DataFrame | None:
        """Random points with their predictors, where the layout comes with them."""
        return None

    def citations(self) -> list[str]:
        """How to credit the records, where their files say."""
        return []

    def read_table(self, file: Path) -> pd.DataFrame:
        """A CSV, TSV or XLSX file as `list_rows` gives it, however it was saved."""
        return self.reader.read(file, OBSERVATION_COLUMNS, (), TEXT_COLUMNS)

    @classmethod
    def raster_folder(cls, path: Path) -> Path | None:
        return path if path.is_dir() else path.parent

    def find_patches(self, path: Path) -> Patches:
        return RasterPatches(self.rasters)

    @classmethod
    def of_samples(cls, samples: Any, options: Any, fitted: dict[str, Any]) -> frame.Dataset:
        """A DataFrame with the columns of a table. What it lacks comes from the run's rasters."""
        if not isinstance(samples, pd.DataFrame):
            raise frame.FrameError(
                "this run takes a path, or a DataFrame with `latitude` and `longitude`, and not a"
                f" {type(samples).__name__}"
            )
        own = {name: value for name, value in options if name in ObservationOptions.model_fields}
        path, folder = own.get("path"), None
        if own.get("rasters") and str(own["rasters"]) == fitted.get("raster_folder"):
            folder = own.pop("rasters")  # Not named anew, so the DataFrame's columns come first.
        elif path and path.exists():
            folder = cls.raster_folder(path)
        given = ObservationOptions(**{**own, "path": Path("DataFrame")})
        return _InMemory(samples, given, fitted, folder if folder and folder.exists() else None)

    def __getitem__(self, row: int) -> dict[str, Tensor]:
        try:
            images = self._patches.sample(row, self.options.patch, self.options.size)
        except (BadRaster, BadPhoto) as error:
            raise frame.Unreadable(problem_at(self._origins, row, str(error))) from error
        return {**images, **self.tabular(row)}

    def tabular(self, rows: int | np.ndarray) -> frame.Batch:
        """All but the images of these rows, at once."""
        found = {name: np.array(values[rows], order="C") for name, values in self._arrays.items()}
        if self._sites:
            sites = self._sites.numbers[rows]
            found["present"] = self._sites.present[sites].astype(np.float32)
            found["absent"] = self._sites.absent[sites].astype(np.float32)
        found |= self._trials.marks(rows) if self._trials else {}
        return {name: torch.from_numpy(values) for name, values in found.items()}

    def one_a_site(self, rows: np.ndarray) -> np.ndarray:
        """The first of these rows at each site, for data with a background."""
        return rows[~self.table["site"].iloc[rows].duplicated().to_numpy()]

    def splits(self) -> dict[str, np.ndarray]:
        """With folds, `cv` is the training rows, each for the model that held it out to score.

        `region` and `warm` are likewise those on which the tests of transfer are scored.
        """
        found = super().splits()
        if self.facts.get("folds") and len(rows := np.flatnonzero(self._arrays["fold"] >= 0)):
            held = np.flatnonzero(self._trials.scored) if self._trials else rows
            trials = dict.fromkeys(self.facts["trials"] if self._trials else (), held)
            return {"train": rows, "cv": rows} | trials | found
        return found

    def trait(self, name: str) -> str | int | float | None:
        """`patch_room` is the widest patch that suits the tiles, where they lie apart."""
        return self._room if name == "patch_room" else super().trait(name)

    def remarks(self) -> pd.DataFrame:
        found = {"outside_training_range": self.encoder.outside(self.table)}
        if "at_home" in self._arrays:
            found["at_home"] = np.where(self._arrays["at_home"] > 0, "yes", "no")
        return pd.DataFrame(found, dtype=str)

    def audit(self) -> list[frame.Problem]:
        table = pd.concat([self.table, self._origins], axis=1)
        return audit_records(table[table[ROLE] == PRESENCE], self.facts["labels"])

    def input_files(self) -> Iterator[Path]:
        path, rasters = self.options.path, self.rasters.files if self.rasters else []
        if self.reader.files:
            yield from self.reader.files
        elif path.is_dir():  # A reader that opens its own files has not said which.
            beside = (file for file in sorted(path.iterdir()) if not is_hidden(file.name))
            yield from (file for file in beside if file.is_file() and file not in rasters)
        elif path.is_file():
            yield path
        if isinstance(self.options.background, Path) and self.options.background.is_file():
            yield self.options.background
        yield from rasters
        yield from self._patches.files()

    def fingerprint(self) -> str:
        return sha256(
            repr((super().fingerprint(), self._patches.file_sizes())).encode()
        ).hexdigest()

    def _find_rasters(self) -> Path | None:
        if not self.options.path.exists():
            raise frame.FrameError(f"no such file or folder: {self.options.path}")
        return self.options.rasters or self.raster_folder(self.options.path)

    def _rows(self, fitted: dict[str, Any]) -> tuple[pd.DataFrame, list[str]]:
        options, path, labels = self.options, self.options.path, fitted.get("labels", [])
        folder = self._find_rasters()
        self.rasters = Rasters(folder, options.bands, options.tags, options.crs) if folder else None
        table = self.list_rows(path)
        if table.empty and not self.problems:
            raise frame.FrameError(f"{path} lists no observations")
        self.problems += self.rasters.problems if self.rasters else []
        table, answers = usable_rows(
            table, options, self.purpose, labels, self.has_background, self.reader, self.problems
        )
        imagery = self.rasters.imagery if self.rasters and options.imagery and not fitted else None
        self._room = (imagery.room() if imagery else None) or MAX_SIDE
        if self.purpose == "train" and imagery:
            tell_loose_positions(table, imagery.metres() * options.patch / 2, self.reader.decimal)
        return table, answers

    def _require_several_species(self, table: pd.DataFrame) -> None:
        if not self.has_background and len(species := species_found(table)) == 1:
            raise frame.FrameError(
                f"{table[SOURCE].iat[0]}: every usable row is '{species[0]}', and this model learns"
                " to tell species apart; add observations of others, or run the recipe suitability"
            )

    def _fit(self, table: pd.DataFrame, environment: Environment) -> dict[str, Any]:
        training = (table["split"] == "train").to_numpy()
        labels = species_found(table, training)
        if self.purpose == "train" and training.any() and not labels:
            raise frame.FrameError(f"{table[SOURCE].iat[0]}: no training row has a species")
        basis = training if self.purpose == "train" else np.ones_like(training)
        facts = {"labels": labels, "classes": len(labels), **environment.fit(table, basis).facts()}
        facts |= {"fill_values": environment.fills} if environment.fills else {}
        facts |= {"raster_folder": str(self.options.rasters)} if self.options.rasters else {}
        facts |= {"layer_tags": self.options.model_dump()["tags"]} if self.options.tags else {}
        return facts | self._patches.fit(basis, self.options.patch)

    def _context(self, table: pd.DataFrame) -> np.ndarray:
        """A model cannot give away what it never saw, so the training rows are made coarse."""
        context, training = self.encoder.encode(table), (table["split"] == "train").to_numpy()
        if (km := self.options.position_km) and training.any():
            context[training] = self.encoder.encode_coarsely(table[training], km)
            if self.purpose == "train":
                tell_few_squares(context[training, :2], km)
        return context

    def _describe_home(self, table: pd.DataFrame) -> None:
        """With no variable, a model has no other answer to give away from home."""
        training = (table["split"] == "train").to_numpy()
        if self.encoder.variables and training.any():
            context = self._arrays["context"][training]
            home = describe_climate(self.encoder, table[training], context, self.rasters)
            self.facts |= {"home": home}

    def _at_home(self, table: pd.DataFrame, mapped: list[str]) -> np.ndarray:
        """Each split is judged apart, as it would be in a file of its own."""
        climate, found = Climate(self.facts), np.zeros(len(table), np.float32)
        for split, rows in table.groupby("split", sort=False).indices.items():
            context = self._arrays["context"][rows]
            change = climate.change(self.rasters, mapped, context)
            found[rows] = climate.at_home(context, change)
            if self.purpose == "predict" or split not in ("train", "") or (split and change):
                what = f"sites of '{split}'" if split else "points"
                tell_answer(change, int((found[rows] == 0).sum()), len(rows), what)
        return found

    def _add_sites(
        self, table: pd.DataFrame, background: Background | None, splitter: Splitter | None
    ) -> None:
        """`splitter` is given where the facts are still to be found."""
        labels, plan = self.facts["labels"], background.plan if background else None
        sites = self._sites = Sites(table, self.encoder.variables, labels, plan)
        if splitter:
            training = np.unique(sites.numbers[table["split"] == "train"])
            self.facts |= {
                "presences": sites.present[training].sum(0).tolist(),
                "absences": sites.absent[training].sum(0).tolist(),
                "background": background.described if background else "",
                "folds": splitter.folds,
                "buffer_km": splitter.buffer_km,
                **splitter.facts,
            }
        if background:
            tell_unknown_species(table, labels, self.encoder.variables)
        if folds := self.facts["folds"]:
            fold = table["fold"].to_numpy(np.int64) if background else np.full(len(table), -1)
            learns = may_learn(table, fold, folds, self.facts["buffer_km"])
            self._arrays |= {"fold": fold, "learns": learns.astype(np.float32)}
            # A part of the training rows would be cut elsewhere than the models' were.
            whole = sites.present[np.unique(sites.numbers[fold >= 0])].sum(0).tolist()
            if self.facts.get("trials") and whole == self.facts["presences"]:
                self._trials = Trials(table, np.flatnonzero(fold >= 0), sites, self.facts["warmth"])
            elif kinds := self.facts.get("trials"):
                never = np.broadcast_to(np.int8(-1), (len(table), len(labels)))
                self._arrays |= dict.fromkeys(kinds, never) | {
                    "in_trials": np.zeros(len(table), bool)
                }
        set_own(table, "role", table[ROLE].astype(str))
        set_own(table, "site", sites.numbers)


class _InMemory(ObservationDataset):
    def __init__(
        self,
        samples: pd.DataFrame,
        options: ObservationOptions,
        fitted: dict[str, Any],
        folder: Path | None,
    ) -> None:
        self._samples, self._folder = samples, folder
        super().__init__("predict", 0, fitted, None, options=options)

    def list_rows(self, path: Path) -> pd.DataFrame:
        return self.reader.adopt(self._samples, OBSERVATION_COLUMNS)

    def _find_rasters(self) -> Path | None:
        return self.options.rasters or self._folder
