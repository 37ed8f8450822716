"""GeoLifeCLEF from 2023 on, where each site has a set of species."""

from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
from sklearn.feature_extraction.text import CountVectorizer

import frame
from frame_plugins.datasets.observations.glc_editions import Download
from frame_plugins.datasets.observations.glc_series import once_each, seasons
from frame_plugins.datasets.observations.patch_files import PatchFiles
from frame_wildlife.observations import POSITION, ObservationDataset, ObservationOptions
from frame_wildlife.tables import ROW, SOURCE, TableReader, numbers

_COLUMNS = {
    "latitude": ("lat",),
    "longitude": ("lon",),
    "species": ("speciesId",),
    "observation_id": ("surveyId", "Id"),
    **dict.fromkeys(["patchID", "timeSerieID", "dayOfYear"], ()),
}
_TEXT = [name for name in _COLUMNS if name not in POSITION]
_ANSWERS = {"observation_id": ("surveyId", "Id"), "species": ("predictions", "Predicted")}
_PARTS = ("PA-train", "PA-test", "PO-train")
_SITE = ["observation_id", *POSITION, "_patch", "_series", SOURCE, ROW]


class SurveyOptions(ObservationOptions):
    records: Literal["surveys", "presences"] | None = None


class GeoLifeCLEFSurveys(ObservationDataset):
    """GeoLifeCLEF 2023, 2024 or 2025. A sample is a site, and its `label` marks all its species.

    It learns from the `records` that are "surveys", which list every species of a plot, or from
    the "presences" alone. The default is the surveys, unless the download has no image of any.
    Each band's time series joins the context as its four seasons' means and its recent change.
    `frame predict` reads the test sites. They are scored too, if the root has a `test_labels.csv`
    in the form of a submission.
    """

    vetted = True

    def __init__(
        self,
        purpose: frame.Purpose,
        seed: int,
        fitted: dict[str, Any] | None,
        seen: pd.DataFrame | None,
        *,
        options: frame.Inline[SurveyOptions],
    ) -> None:
        self._download, self._records = Download.at(options.path), options.records
        self._with_images = options.imagery and (not fitted or bool(fitted["image_keys"]))
        super().__init__(purpose, seed, fitted, seen, options=options)
        self.table = self.table.rename(columns={"species": "species_found"})
        found = self.table["species_found"]
        if not fitted:
            training = found[self.table["split"] == "train"] if purpose == "train" else found
            labels = sorted({each for text in training.unique() for each in text.split()})
            self.facts |= {"labels": labels, "classes": len(labels)}
        counter = CountVectorizer(analyzer=str.split, vocabulary=self.facts["labels"] or [""])
        self._present = counter.transform(found)
        self._richness = found.str.count(r"\S+").to_numpy(np.int64)
        if not fitted and purpose == "train":
            shares = self._present[training.index].mean(axis=0)
            self.facts |= {"prevalence": np.ravel(shares).round(8).tolist()}

    @classmethod
    def recognises(cls, path: Path) -> float:
        return 0.9 if Download.at(path).tables else 0

    @classmethod
    def raster_folder(cls, path: Path) -> Path | None:
        download = Download.at(path)
        return None if download.values("PA-train") else download.rasters()

    @property
    def submission_columns(self) -> list[str]:
        of_2024 = "metadata" in self._download.tables[0].name
        return ["surveyId", "predictions"] if of_2024 else ["Id", "Predicted"]

    def trait(self, name: str) -> str | int | float | None:
        return "several" if name == "species" else super().trait(name)

    def list_rows(self, path: Path) -> pd.DataFrame:
        download = self._download
        if not download.tables:
            raise frame.FrameError(
                f"{path} holds no table of GeoLifeCLEF 2023 or later, such as"
                " GLC24_PA_metadata_train.csv"
            )
        if self.purpose == "predict" and download.test:
            return self._test_sites(download.test)
        tables = [self._described(*self._labelled())]
        if download.test and (answers := download.root / "test_labels.csv").exists():
            test = self._test_sites(download.test)
            given = self.reader.read(answers, _ANSWERS, _ANSWERS).set_index("observation_id")
            found = given["species"].groupby(level=0).agg(" ".join).str.split().map(_as_text)
            test["species"] = test["observation_id"].map(found).fillna("")
            tables = [tables[0].assign(split="train"), test.assign(split="test")]
        return pd.concat(tables, ignore_index=True)

    def find_patches(self, path: Path) -> PatchFiles:
        layouts = {part: self._download.patches(part) for part in _PARTS}
        return PatchFiles(self._download.root, "_patch", partial(_place, layouts))

    def tabular(self, rows: int | np.ndarray) -> frame.Batch:
        """`richness` also counts the species that training never saw."""
        present = self._present[rows].toarray().reshape(*np.shape(rows), -1)
        richness = torch.tensor(self._richness[rows])
        label = torch.from_numpy(present.astype(np.float32))
        return super().tabular(rows) | {"label": label, "richness": richness}

    def audit(self) -> list[frame.Problem]:
        """Plots are surveyed again and again, so a repeated position is no fault here."""
        return []

    def _labelled(self) -> tuple[pd.DataFrame, str]:
        """The sites to learn from, and the part of the download that they are."""
        surveys, presences = self._download.surveys, self._download.presences
        if surveys and self._records != "presences":
            sites = self._by_site(surveys, "PA-train")
            if self._records or not presences or self._is_pictured(sites):
                return sites, "PA-train"
            frame.note("The download has no image of any survey, so its presences are read.")
        if not presences or self._records == "surveys":
            raise frame.FrameError(
                f"{self.options.path} has no {self._records or 'labels'}; only `frame predict`"
                " reads the test sites"
            )
        return self._by_site(presences, "PO-train"), "PO-train"

    def _test_sites(self, file: Path) -> pd.DataFrame:
        return self._described(self._by_site(file, "PA-test"), "PA-test")

    def _is_pictured(self, sites: pd.DataFrame) -> bool:
        patches = self.find_patches(self.options.path)
        return not self._with_images or "" in patches.faults(sites["_patch"].to_numpy(object))

    def _by_site(self, file: Path, part: str) -> pd.DataFrame:
        """The file has a row for each species of each site, and this has one for each site."""
        rows = self.reader.read(file, _COLUMNS, POSITION, _TEXT)
        for name in rows.columns.intersection(_TEXT):
            rows[name] = rows[name].str.removesuffix(".0")
        if "observation_id" not in rows and {"patchID", "dayOfYear"} <= set(rows):
            rows["observation_id"] = rows["patchID"] + "-" + rows["dayOfYear"]
        if "observation_id" not in rows:
            raise frame.FrameError(f"{file.name} has no column surveyId, nor patchID and dayOfYear")
        rows["_patch"] = f"{part} " + rows.get("patchID", rows["observation_id"])
        rows["_series"] = rows.get("timeSerieID", rows["observation_id"])
        sites = rows.drop_duplicates("observation_id")[_SITE]
        if "species" not in rows:
            return sites.assign(species="")
        found = rows.groupby("observation_id", sort=False)["species"].agg(list).map(_as_text)
        return sites.assign(species=found.to_numpy())

    def _described(self, sites: pd.DataFrame, part: str) -> pd.DataFrame:
        for file in self._download.values(part):
            self.reader.files.append(file)
            schema = {"observation_id": ("surveyId",)}
            table = TableReader().read(file, schema, schema, schema)
            table = table.set_index("observation_id")
            names = table.columns.difference([SOURCE, ROW], sort=False)
            values = pd.DataFrame({name: numbers(table, name, ".") for name in names})
            values = once_each(values[values.columns.difference(sites.columns)], file)
            sites = sites.join(values, "observation_id")
        for band, file in self._download.series(part).items():
            self.reader.files.append(file)
            sites = sites.join(seasons(file, band, set(sites["_series"])), "_series")
        return sites


def _place(layouts: dict[str, dict[str, str]], patch: str, key: str) -> str:
    part, _, number = patch.partition(" ")
    nested = "/".join(filter(None, (number[-2:], number[-4:-2], number)))
    return layouts[part][key].replace("*", nested)


def _as_text(species: list[str]) -> str:
    return " ".join(sorted(set(species) - {""}))
