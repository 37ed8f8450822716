"""A GBIF occurrence download, zipped or not, with GeoTIFFs beside it."""

from pathlib import Path

import pandas as pd

import frame
from frame_plugins.datasets.layouts import file_in, gbif_member, layout_of
from frame_plugins.datasets.observations.base import ObservationDataset
from frame_plugins.datasets.observations.context import POSITION
from frame_plugins.datasets.problems import ROW, SOURCE
from frame_plugins.datasets.tables.archives import open_zip
from frame_plugins.datasets.tables.cells import date_from_parts, numbers
from frame_plugins.datasets.tables.reader import Schema, table_bytes

_COLUMNS: Schema = {
    "observation_id": ("gbifID",),
    "latitude": ("decimalLatitude",),
    "longitude": ("decimalLongitude",),
    "uncertainty_m": ("coordinateUncertaintyInMeters",),
    **dict.fromkeys(["species", "speciesKey", "genus", "family", "taxonRank", "split"], ()),
    **dict.fromkeys(["occurrenceStatus", "basisOfRecord", "year", "month", "day"], ()),
}
_NOT_WILD = ("FOSSIL_SPECIMEN", "LIVING_SPECIMEN")
_CARRIED = ("observation_id", "species", "split", *POSITION, "date", "genus", "family")


class GBIF(ObservationDataset):
    """A GBIF download: the presences that are known to species and precise enough."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return layout_of(path) == "gbif"

    def list_rows(self, path: Path) -> pd.DataFrame:
        file = file_in(path, "gbif")
        table = self.reader.read_known(file, _content(file), _COLUMNS, [*POSITION, "species"])
        table = table.reindex(columns=[*_COLUMNS, SOURCE, ROW], fill_value="")
        table["date"] = date_from_parts(table["year"], table["month"], table["day"])
        table["species"] = _one_name_for_each_key(table)
        if self.purpose != "predict":
            table = self._usable(table)
        return table[[*_CARRIED, SOURCE, ROW]]

    def _usable(self, table: pd.DataFrame) -> pd.DataFrame:
        skip = self.problems.skip
        absent = table["occurrenceStatus"].str.upper() == "ABSENT"
        table = skip(table, absent, "an absence (occurrenceStatus is {occurrenceStatus})")
        kept = table["basisOfRecord"].str.upper().isin(_NOT_WILD)
        table = skip(table, kept, "not seen alive in the wild (basisOfRecord is {basisOfRecord})")
        vague = (table["species"] == "") & (table["taxonRank"] != "")
        table = skip(table, vague, "no species: known only to the rank {taxonRank}")
        metres = numbers(table, "uncertainty_m", self.reader.decimal)
        limit = f"data.max_uncertainty_m={self.max_uncertainty_m:g}"
        reason = f"the position is uncertain by {{uncertainty_m}} m, above {limit}"
        table = skip(table, metres > self.max_uncertainty_m, reason)
        if self.rasters and self.rasters.imagery:
            reach = self.rasters.imagery.metres() * self.patch / 2
            if loose := ((metres > reach) & (metres <= self.max_uncertainty_m)).sum():
                frame.note(
                    f"{loose:,} positions are uncertain by more than the {reach:.3g} m that a patch"
                    " reaches; data.max_uncertainty_m leaves such rows out."
                )
        return table


def _content(file: Path) -> bytes:
    if file.suffix.lower() != ".zip":
        return table_bytes(file, _COLUMNS)
    with open_zip(file) as archive:
        if member := gbif_member(archive):
            return archive.read(member)
    raise frame.FrameError(f"{file} holds no table with the column gbifID")


def _one_name_for_each_key(table: pd.DataFrame) -> pd.Series:
    """A species is its key. Two that share a name, as a plant and an animal may, stay apart."""
    keyed = table[(table["speciesKey"] != "") & (table["species"] != "")]
    names = keyed.groupby("speciesKey")["species"].first()
    names = names.mask(names.duplicated(keep=False), names + " (" + names.index + ")")
    return table["speciesKey"].map(names).fillna(table["species"]).astype(str)
