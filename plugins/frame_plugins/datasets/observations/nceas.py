"""A region of the NCEAS benchmark, as the R package disdat and its data paper lay it out."""

from pathlib import Path

import pandas as pd

import frame
from frame_wildlife.observations import ObservationDataset
from frame_wildlife.tables import ROW, SOURCE, find_markers

_RECORDS, _SITES, _ANSWERS = "*train_po.csv", "*test_env*.csv", "*test_pa*.csv"


class NCEAS(ObservationDataset):
    """A region of the NCEAS benchmark: its records train, and its surveys are the split `test`.

    Give the folder, or `train_po.csv` or one survey's file alone. `train_bg.csv` is the random
    background. Where `x` and `y` are not degrees, name their CRS with `crs`.
    """

    @classmethod
    def recognises(cls, path: Path) -> float:
        return 0.9 if find_markers(path, (_RECORDS, _SITES, _ANSWERS)) else 0

    def list_rows(self, path: Path) -> pd.DataFrame:
        records = find_markers(path, [_RECORDS])
        surveys = find_markers(path, [_SITES]) or [
            _partner(file, "test_pa", "test_env") for file in find_markers(path, [_ANSWERS])
        ]
        if len(records) > 1 or not (records or surveys):
            raise frame.FrameError(f"{path} should hold the train_po.csv of one region")
        tables = [self._survey(file) for file in surveys]
        if records:
            table = self.read_table(records[0])
            table["observation_id"] = "record " + (table.index + 1).astype(str)
            tables.insert(0, table.assign(split="train") if surveys else table)
        return pd.concat(tables, ignore_index=True)

    def list_background(self, path: Path) -> pd.DataFrame | None:
        records = find_markers(path, [_RECORDS])
        file = records and records[0].with_name(records[0].name.replace("train_po", "train_bg"))
        return self.read_table(file) if file and file.exists() else None

    def citations(self) -> list[str]:
        return [
            "Elith, J. et al. (2020). Presence-only and presence-absence data for comparing species"
            " distribution modeling methods. Biodiversity Informatics 15, 69-80."
        ]

    def _survey(self, file: Path) -> pd.DataFrame:
        sites = self.read_table(file).assign(split="test")
        if "siteid" in sites:
            sites["observation_id"] = sites["siteid"]
        if self.purpose == "predict":
            return sites
        answers = self.read_table(_partner(file, "test_env", "test_pa"))
        shared = [name for name in ("siteid", "x", "y") if name in sites and name in answers]
        if len(answers) != len(sites) or not answers[shared].eq(sites[shared]).all(axis=None):
            raise frame.FrameError(
                f"{file.name} and its test_pa file do not list the same sites in the same order"
            )
        own = answers.drop(columns=[*answers.columns.intersection(sites.columns), SOURCE, ROW])
        return pd.concat([sites, own], axis=1)


def _partner(file: Path, own: str, other: str) -> Path:
    partner = file.with_name(file.name.replace(own, other))
    if not partner.exists():
        raise frame.FrameError(f"{file.name} goes with {partner.name}, which is not beside it")
    return partner
