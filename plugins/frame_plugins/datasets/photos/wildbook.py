"""Wildbook's bulk-import sheet: a row for each encounter, with any number of photos."""

import re
from pathlib import Path

import pandas as pd

import frame
from frame_plugins.datasets.layouts import file_in, layout_of
from frame_plugins.datasets.photos.base import PhotoDataset
from frame_plugins.datasets.tables.cells import date_from_parts
from frame_plugins.datasets.tables.reader import Schema

_COLUMNS: Schema = {
    "Encounter.mediaAsset0": (),
    "identity": ("MarkedIndividual.individualID",),
    "Encounter.individualID": (),
    "encounter": ("Encounter.catalogNumber",),
    "split": (),
    "camera": (),
    "location": ("Encounter.locationID",),
    "latitude": ("Encounter.decimalLatitude",),
    "longitude": ("Encounter.decimalLongitude",),
    **{f"Encounter.{name}": () for name in ("genus", "specificEpithet", "year", "month", "day")},
}
_PHOTO_COLUMN = re.compile(r"encounter\W?media\W?asset\W?\d+", re.IGNORECASE)


class Wildbook(PhotoDataset):
    """A Wildbook bulk-import sheet, with its photos beside or below it."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return layout_of(path) == "wildbook"

    def list_photos(self, path: Path) -> tuple[pd.DataFrame, Path]:
        file = file_in(path, "wildbook")
        sheet = self.reader.read(file, _COLUMNS, ["Encounter.mediaAsset0"])
        if sheet.empty:
            raise frame.FrameError(f"{file} is a Wildbook sheet with a header and no encounters")

        def take(name: str) -> pd.Series:
            return sheet.pop(name) if name in sheet else pd.Series("", sheet.index, dtype=str)

        identity, encounter = take("identity"), take("encounter")
        sheet["identity"] = identity.mask(identity == "", take("Encounter.individualID"))
        sheet["encounter"] = encounter.mask(encounter == "", (sheet.index + 1).astype(str))
        sheet["species"] = (
            take("Encounter.genus") + " " + take("Encounter.specificEpithet")
        ).str.strip()
        sheet["date"] = date_from_parts(*(take(f"Encounter.{n}") for n in ("year", "month", "day")))
        photos = zip(
            *(take(name) for name in list(sheet) if _PHOTO_COLUMN.fullmatch(name)), strict=True
        )
        sheet["path"] = [[cell for cell in cells if cell] or [""] for cells in photos]
        return sheet.explode("path"), file.parent
