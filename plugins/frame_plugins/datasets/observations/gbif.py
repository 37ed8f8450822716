"""A GBIF occurrence download, zipped or not, with rasters beside it."""

import re
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import pandas as pd

import frame
from frame_wildlife.observations import POSITION, ObservationDataset
from frame_wildlife.tables import (
    ROW,
    SOURCE,
    TABLE_SUFFIXES,
    Schema,
    date_from_parts,
    find_table,
    is_hidden,
    is_missing,
    open_zip,
    peek,
    surest,
    table_bytes,
)

_HEADER_BYTES = 2**18
_SUFFIXES = (*TABLE_SUFFIXES, ".zip")
_STATUS = (
    *("occurrenceStatus", "individualCount", "basisOfRecord", "taxonRank", "uncertainty_m"),
    *("establishmentMeans", "degreeOfEstablishment", "informationWithheld", "presence"),
    *("issue", "issues", "hasGeospatialIssues"),
)
_COLUMNS: Schema = {
    **dict.fromkeys(["species", "speciesKey", "genus", "family", "split", "group"], ()),
    **dict.fromkeys([*_STATUS, "year", "month", "day"], ()),
    "observation_id": ("gbifID",),
    "latitude": ("decimalLatitude",),
    "longitude": ("decimalLongitude",),
    "uncertainty_m": ("coordinateUncertaintyInMeters",),
}
_TELLING: Schema = {"gbifID": (), "speciesKey": ()}
_CARRIED = ("observation_id", "species", "split", *POSITION, "date", "genus", "family")


class GBIF(ObservationDataset):
    """A GBIF download: the wild records that are known to species and precise enough.

    The context comes from rasters alone. `columns: {group: class}` gives the target groups.
    """

    @classmethod
    def recognises(cls, path: Path) -> float:
        return surest(path, _likeness, _SUFFIXES)

    def list_rows(self, path: Path) -> pd.DataFrame:
        file = find_table(path, _likeness, "GBIF records", _SUFFIXES)
        self._file = file
        read = self.reader.read_known(file, _content(file), _COLUMNS, [*POSITION, "species"])
        table = read.reindex(columns=[*_COLUMNS, SOURCE, ROW], fill_value="")
        table["date"] = date_from_parts(table["year"], table["month"], table["day"])
        table["species"] = _one_name_for_each_key(table)
        table = table[[*_CARRIED, *read.columns.intersection(["group"]), SOURCE, ROW]]
        # These decide which rows are used, and with their underscores are not shown.
        table = table.join(read.filter(_STATUS).add_prefix("_"))
        unplaced = is_missing(table["latitude"]) & is_missing(table["longitude"])
        return self.problems.skip(table, unplaced, "no position", filtered=True)

    def citations(self) -> list[str]:
        """A Darwin Core archive holds its DOI. Any download is named after its key."""
        about = b""
        if self._file.suffix.lower() == ".zip":
            with open_zip(self._file) as archive:
                about = (
                    archive.read("metadata.xml") if "metadata.xml" in archive.namelist() else b""
                )
        elif (beside := self._file.with_name("metadata.xml")).is_file():
            about = beside.read_bytes()
        if doi := re.search(rb"10\.15468/dl\.[a-z0-9]+", about):
            return [f"GBIF.org. GBIF Occurrence Download. https://doi.org/{doi[0].decode()}"]
        key = re.search(r"\d{7}-\d{15}", self._file.name)
        where = (
            f"https://www.gbif.org/occurrence/download/{key[0]}" if key else "the download's page"
        )
        return [f"GBIF.org. GBIF Occurrence Download, whose DOI must be cited: see {where}"]


def _likeness(file: Path) -> float:
    if file.suffix.lower() != ".zip":
        return 0.9 * ({*_TELLING} <= set(peek(file, _TELLING).names))
    try:
        with ZipFile(file) as archive:
            return 0.9 if _table_in(archive) else 0
    except (BadZipFile, RuntimeError):
        return 0


def _content(file: Path) -> bytes:
    if file.suffix.lower() != ".zip":
        return table_bytes(file, _COLUMNS)
    with open_zip(file) as archive:
        if member := _table_in(archive):
            return archive.read(member)
    raise frame.FrameError(f"{file} holds no table with the column gbifID")


def _table_in(archive: ZipFile) -> str | None:
    names = [name for name in archive.namelist() if not is_hidden(Path(name).name)]
    for name in names:
        if name.endswith((".csv", "occurrence.txt")):
            with archive.open(name) as member:
                if b"gbifID" in member.readline(_HEADER_BYTES):
                    return name
    return None


def _one_name_for_each_key(table: pd.DataFrame) -> pd.Series:
    """A species is its key. Two that share a name, as a plant and an animal may, stay apart."""
    keyed = table[(table["speciesKey"] != "") & (table["species"] != "")]
    names = keyed.groupby("speciesKey")["species"].first()
    names = names.mask(names.duplicated(keep=False), names + " (" + names.index + ")")
    return table["speciesKey"].map(names).fillna(table["species"]).astype(str)
