"""A table with a row for each photo, as wildlife-datasets and AnimalCLEF also write it."""

import re
from pathlib import Path, PureWindowsPath

import pandas as pd

from frame_plugins.datasets.photos.folders import detector_likeness
from frame_wildlife.photos import PHOTO_COLUMNS, PHOTO_SUFFIXES, PhotoDataset
from frame_wildlife.tables import find_table, is_missing, peek, surest

_FOLDERS = ("relativepath", "directory")
_STAMPS = ("datetime", "datetimeoriginal", "timestamp")
_A_DATE = r"\d[-/. ]\w+[-/. ]\d|\d{4}:\d\d:\d\d"
_WHEN = "(datetime|datetimeoriginal|timestamp|date)"
_CORRECTED = re.compile(f"(corrected|true|adjusted){_WHEN}|{_WHEN}(corrected|adjusted)")


class PhotoTable(PhotoDataset):
    """A CSV, TSV or XLSX table with the columns `path` and `identity`.

    wildlife-datasets and AnimalCLEF write this form, and so does a run in its split.csv.
    A path may have backslashes or another letter case, and a bare name is sought in subfolders.
    Names stay as typed, so `NA`, `007`, `7` and `1E5` are four, but Unicode forms and kinds of
    space count as one. A date is kept to the day; a year or a month alone is valid. A box is in
    the upright photo, as a viewer shows it. Numbers all below 2 are shares of its sides, and
    `theta=RADIANS` after them turns it. A table with ATRW's columns `clip`, `frame` and `cameras`
    is also scored by the protocol `atrw`.

    It also reads Timelapse's export, with `RelativePath`, `DateTime` and `DeleteFlag`, and
    camtrapR's table of records. A column of corrected times wins over the others.
    """

    _unsorted = False

    @property
    def protocol(self) -> str | None:
        filmed = {"clip", "frame", "cameras"} <= set(self.table)
        return "atrw" if filmed and set(self.table["cameras"]) <= {"single", "cross", ""} else None

    @classmethod
    def recognises(cls, path: Path) -> float:
        return surest(path, _likeness)

    def list_photos(self, path: Path) -> pd.DataFrame:
        required = ["path"] if self.purpose == "predict" else ["path", "identity"]
        table = self.reader.read(find_table(path, _likeness, "photos"), PHOTO_COLUMNS, required)
        headings = {re.sub(r"[\W_]", "", name.lower()): name for name in table}
        self.date_heading = self.reader.columns.get("date", "date")
        if "date" not in self.reader.columns:
            table = self._with_dates(table, headings)
        if folder := next(filter(None, map(headings.get, _FOLDERS)), None):
            root = self.options.root or self.photo_root(path)
            files = zip(table.pop(folder), table["path"], strict=True)
            table["path"] = [_joined(root, *each) for each in files]
        if flag := headings.get("deleteflag"):
            marked = table.pop(flag).str.lower() == "true"
            table = self.problems.skip(table, marked, "'{path}' is marked for deletion", True)
        self._unsorted = "bbox" not in table and not any(table.get("identity", ()))
        return table

    def find_boxes(self, path: Path) -> Path | None:
        """A detector's file beside a table that only lists the frames of some cards."""
        beside = path.is_dir() and surest(path, detector_likeness, [".json"])
        if beside and self._unsorted and self.purpose == "predict":
            return find_table(path, detector_likeness, "detections", [".json"])
        return None

    def _with_dates(self, table: pd.DataFrame, headings: dict[str, str]) -> pd.DataFrame:
        """Each cell comes from the most telling column that has it."""
        corrected = [name for key, name in headings.items() if _CORRECTED.fullmatch(key)]
        stamped = [headings[key] for key in _STAMPS if key in headings]
        for name in [*stamped[:1], *corrected[:1]]:
            given = table[name].str.contains(_A_DATE)
            if not given.any():  # Such as the seconds into a video.
                continue
            cells, days = table.pop(name), table.get("date", pd.Series("", table.index))
            if name in stamped:  # It only adds the time of day to a date of the user's own.
                given &= is_missing(days) | pd.Series(map(str.startswith, cells, days), table.index)
            table["date"] = cells.where(given, days)
            if "time" in headings and name in corrected:  # That of the date which has given way.
                own = given & cells.str.contains(":")
                table[headings["time"]] = table[headings["time"]].mask(own, "")
            if name in corrected or "date" not in headings:
                self.date_heading = name
        return table


def _joined(root: Path, folder: str, file: str) -> str:
    """A folder of another computer is followed only as far as it also lies under `root`."""
    if re.search(r"[\\/]", file):
        return file
    parts = [part for part in re.split(r"[\\/]", folder) if part not in ("", ".")]
    if PureWindowsPath(folder).anchor:
        found = (at for at in range(1, len(parts) + 1) if root.joinpath(*parts[at:], file).exists())
        if (at := next(found, None)) is None:
            return f"{folder}/{file}"
        parts = parts[at:]
    return "/".join([*parts, file])


def _likeness(file: Path) -> float:
    head = peek(file, PHOTO_COLUMNS)
    if {"path", "identity"} <= set(head.names):
        return 0.8
    if file.suffix.lower() == ".txt" and "path" not in head.names:
        return 0
    # A table with other column names must not be passed over for the folders beside it.
    cells = (cell.strip().lower() for row in head.rows for cell in row)
    return 0.6 if any(cell.endswith(PHOTO_SUFFIXES) for cell in cells) else 0.1
