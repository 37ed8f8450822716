"""A table of observations, with rasters beside it."""

from pathlib import Path
from typing import Any

import pandas as pd

import frame
from frame_wildlife.observations import OBSERVATION_COLUMNS, ObservationDataset
from frame_wildlife.tables import TABLE_SUFFIXES, find_table, peek, surest, walk

_TELLING = {**OBSERVATION_COLUMNS, "x": ("easting", "X_WGS84"), "y": ("northing", "Y_WGS84")}


class ObservationTable(ObservationDataset):
    """A CSV, TSV or XLSX table with `latitude`, `longitude`, and `species` or a column for each.

    Without `observation_id`, the rows are numbered from 1. `unlabelled` keeps those with no
    species, for pretraining. Tiles of imagery are not resampled to one resolution, and those of 8
    bits cannot be mixed with deeper ones. `crs` also serves rasters that name none.
    """

    @classmethod
    def recognises(cls, path: Path) -> float:
        return surest(path, _likeness)

    def list_rows(self, path: Path) -> pd.DataFrame:
        def likeness(file: Path) -> float:
            return 0 if file == self.options.background else _likeness(file)

        self._file = find_table(path, likeness, "observations")
        return self.read_table(self._file)

    def list_background(self, path: Path) -> pd.DataFrame | None:
        """Maxent's samples with data come with a table whose species are all `background`."""
        if self.options.rasters:
            return None
        beside = walk(self._file.parent, TABLE_SUFFIXES, depth=0)
        found = [f for f in beside if f != self._file and _is_background(f, peek(f, _TELLING))]
        if len(found) > 1:
            names = ", ".join(file.name for file in found)
            raise frame.FrameError(f"{names} all list background; choose with data.background=FILE")
        return self.read_table(found[0]) if found else None


def _is_background(file: Path, head: Any) -> bool:
    if "species" not in head.names:
        return False
    at = head.names.index("species")
    # A table may also begin with its background, and go on to the records.
    with file.open("rb") as stream:
        stream.seek(max(0, file.stat().st_size - 4096))
        last = stream.read().rstrip().rpartition(b"\n")[2]
    names = {row[at].strip().lower() for row in head.rows[:-1] if len(row) > at}
    return names == {"background"} and b"background" in last.lower()


def _likeness(file: Path) -> float:
    if _is_background(file, head := peek(file, _TELLING)):
        return 0.1
    names = set(head.names)
    placed = {"latitude", "longitude"} <= names or {"x", "y"} <= names
    if "species" in names and placed:
        return 0.7
    if placed or names & {"species", "latitude", "longitude"}:
        return 0.35 if placed else 0.3  # Beside photos, it may be a list of sites or of animals.
    return 0 if file.suffix.lower() == ".txt" else 0.05
