"""A table with a row for each photo, as wildlife-datasets and AnimalCLEF also write it."""

from pathlib import Path

import pandas as pd

from frame_wildlife.photos import PHOTO_COLUMNS, PHOTO_SUFFIXES, PhotoDataset
from frame_wildlife.tables import find_table, peek, surest


class PhotoTable(PhotoDataset):
    """A CSV, TSV or XLSX table with the columns `path` and `identity`.

    wildlife-datasets and AnimalCLEF write this form, and so does a run in its split.csv.
    A path may have backslashes or another letter case, and a bare name is sought in subfolders.
    Names stay as typed, so `NA`, `007`, `7` and `1E5` are four, but Unicode forms and kinds of
    space count as one. A date is kept to the day; a year or a month alone is valid. A box is in
    the upright photo, as a viewer shows it. Numbers all below 2 are shares of its sides, and
    `theta=RADIANS` after them turns it. A table with ATRW's columns `clip`, `frame` and `cameras`
    is also scored by the protocol `atrw`.
    """

    @property
    def protocol(self) -> str | None:
        filmed = {"clip", "frame", "cameras"} <= set(self.table)
        return "atrw" if filmed and set(self.table["cameras"]) <= {"single", "cross", ""} else None

    @classmethod
    def recognises(cls, path: Path) -> float:
        return surest(path, _likeness)

    def list_photos(self, path: Path) -> pd.DataFrame:
        required = ["path"] if self.purpose == "predict" else ["path", "identity"]
        return self.reader.read(find_table(path, _likeness, "photos"), PHOTO_COLUMNS, required)


def _likeness(file: Path) -> float:
    head = peek(file, PHOTO_COLUMNS)
    if {"path", "identity"} <= set(head.names):
        return 0.8
    if file.suffix.lower() == ".txt" and "path" not in head.names:
        return 0
    # A table with other column names must not be passed over for the folders beside it.
    cells = (cell.strip().lower() for row in head.rows for cell in row)
    return 0.6 if any(cell.endswith(PHOTO_SUFFIXES) for cell in cells) else 0.1
