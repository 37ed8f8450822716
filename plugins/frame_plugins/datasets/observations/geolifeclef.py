"""GeoLifeCLEF 2021 and 2022, as they are published."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import frame
from frame_plugins.datasets.observations.patch_files import PatchFiles
from frame_wildlife.observations import OBSERVATION_COLUMNS, POSITION, ObservationDataset
from frame_wildlife.tables import ROW, SOURCE, Schema, TableReader, find_markers

_MARKERS = ("observations/observations_[fu][rs]_t*.csv",)
_TEXT = ("observation_id", "species", "split", "date")
_ENDINGS = {"rgb": "_rgb.jpg", "nir": "_near_ir.jpg"}
_COUNTRIES = {"1": "fr", "2": "us"}


class GeoLifeCLEF(ObservationDataset):
    """GeoLifeCLEF 2021 or 2022, whole or one file of observations. Labels are species ids.

    The central `patch` pixels of each JPEG are used, so 256 takes all of it. The environment comes
    from `pre-extracted/environmental_vectors.csv`, or else from `rasters/`. The test files are
    scored if the root has a `test_labels.csv`, with `observation_id;species_id`.
    """

    @classmethod
    def recognises(cls, path: Path) -> float:
        return 0.9 if find_markers(path, _MARKERS) else 0

    def list_rows(self, path: Path) -> pd.DataFrame:
        files = _observation_files(path)
        root = files[0].parent.parent
        answers = None
        if (root / "test_labels.csv").exists():
            answers = self._by_id(
                root / "test_labels.csv", {"observation_id": (), "species": ["species_id"]}
            )
        tables = []
        for file in sorted(files, key=lambda file: file.stem.endswith("_test")):
            table = self.reader.read(
                file, OBSERVATION_COLUMNS, ["observation_id", *POSITION], _TEXT
            )
            if file.stem.endswith("_test"):
                table["split"] = "test"
                if answers is not None:
                    table["species"] = table["observation_id"].map(answers["species"]).fillna("")
                elif "species" not in table and self.purpose != "predict":
                    frame.note(f"{file.name} has no labels, so only `frame predict` reads it.")
                    continue
            tables.append(table.assign(**{n: "" for n in ("species", "split") if n not in table}))
        if not tables:
            raise frame.FrameError(f"{path} has no labels; give them in test_labels.csv")
        table = _stacked(tables)
        if (vectors := root / "pre-extracted" / "environmental_vectors.csv").exists():
            environment = self._by_id(vectors, {"observation_id": ()})
            at = environment.index.get_indexer(table["observation_id"])
            for name in list(environment):
                column = environment.pop(name)
                gap = np.nan if pd.api.types.is_numeric_dtype(column) else ""
                table[name] = column.array.take(at, allow_fill=True, fill_value=gap)
        return table

    @classmethod
    def raster_folder(cls, path: Path) -> Path | None:
        root = _observation_files(path)[0].parent.parent
        extracted = (root / "pre-extracted" / "environmental_vectors.csv").exists()
        return root / "rasters" if (root / "rasters").is_dir() and not extracted else None

    def find_patches(self, path: Path) -> PatchFiles:
        root = _observation_files(path)[0].parent.parent
        folders = {
            digit: f"patches/{name}" if (root / "patches" / name).is_dir() else f"patches-{name}"
            for digit, name in _COUNTRIES.items()
        }
        return PatchFiles(root, "observation_id", partial(_place, folders))

    def _by_id(self, file: Path, schema: Schema) -> pd.DataFrame:
        self.reader.files.append(file)
        table = TableReader().read(file, schema, schema, _TEXT).drop(columns=[SOURCE, ROW])
        table = table.set_index("observation_id")
        if not table.index.is_unique:
            twice = table.index[table.index.duplicated()][0]
            raise frame.FrameError(f"{file.name} has two rows for observation {twice}; remove one")
        return table


def _place(folders: dict[str, str], number: str, key: str) -> str:
    country = folders.get(number[:1], "patches")
    return f"{country}/{number[-2:]}/{number[-4:-2]}/{number}{_ENDINGS[key]}"


def _observation_files(path: Path) -> list[Path]:
    files = [path] if path.is_file() else find_markers(path, _MARKERS) or sorted(path.glob("*.csv"))
    if not files:
        raise frame.FrameError(
            f"{path} holds no observations/observations_fr_train.csv or the like"
        )
    return files


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(tables, ignore_index=True)
    # A column that is numbers in one file and text in another is text throughout.
    mixed = [name for name in table if not pd.api.types.is_numeric_dtype(table[name])]
    return table.assign(**{name: table[name].astype(str).fillna("") for name in mixed})
