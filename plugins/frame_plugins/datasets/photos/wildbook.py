"""Wildbook's bulk-import sheet: a row for each encounter, with any number of photos."""

import re
from pathlib import Path

import pandas as pd

import frame
from frame_wildlife.photos import NOT_NAMED, PhotoDataset
from frame_wildlife.tables import Schema, date_from_parts, find_table, numbers, peek, surest

_CLOCK = ("Encounter.hour", "Encounter.minutes")
_COLUMNS: Schema = {
    "Encounter.mediaAsset0": (),
    "identity": ("MarkedIndividual.individualID", "Name0.value"),
    "Encounter.individualID": (),
    "encounter": ("Encounter.catalogNumber",),
    "split": (),
    "camera": (),
    "location": ("Encounter.locationID",),
    "latitude": ("Encounter.decimalLatitude",),
    "longitude": ("Encounter.decimalLongitude",),
    **{f"Encounter.{name}": () for name in ("genus", "specificEpithet", "year", "month", "day")},
    **dict.fromkeys(_CLOCK, ()),
}
_PHOTO_COLUMN = re.compile(r"encounter\W?media\W?asset\W?(\d+)", re.IGNORECASE)
_ANNOTATION = re.compile(r"annotation\W?(\d+)\W?(bbox|viewpoint)", re.IGNORECASE)


class Wildbook(PhotoDataset):
    """A Wildbook sheet, for bulk import or from an export, with its photos beside or below it.

    Each row is an encounter, and each `Encounter.mediaAssetN` a sample, with any box and side from
    `AnnotationN`. It is tested on Wild Me's own templates, with generated rows.
    """

    @classmethod
    def recognises(cls, path: Path) -> float:
        return surest(path, _likeness)

    def list_photos(self, path: Path) -> pd.DataFrame:
        file = find_table(path, _likeness, "encounters for Wildbook")
        sheet = self.reader.read(file, _COLUMNS, ["Encounter.mediaAsset0"])
        if sheet.empty:
            raise frame.FrameError(f"{file} is a Wildbook sheet with a header and no encounters")

        def take(name: str) -> pd.Series:
            return sheet.pop(name) if name in sheet else pd.Series("", sheet.index, dtype=str)

        identity, encounter = take("identity"), take("encounter")
        sheet["identity"] = identity.mask(identity == "", take("Encounter.individualID"))
        sheet["identity"] = sheet["identity"].map(lambda n: "" if NOT_NAMED.fullmatch(n) else n)
        sheet["encounter"] = encounter.mask(encounter == "", (sheet.index + 1).astype(str))
        sheet["species"] = (
            take("Encounter.genus") + " " + take("Encounter.specificEpithet")
        ).str.strip()
        sheet["date"] = date_from_parts(*(take(f"Encounter.{n}") for n in ("year", "month", "day")))
        hours, minutes = (numbers(sheet.assign(part=take(n)), "part", ".") for n in _CLOCK)
        if (timed := hours.between(0, 23) & minutes.fillna(0).between(0, 59)).any():
            clock = (hours * 60 + minutes.fillna(0)).where(timed, 0).astype(int)
            sheet["time"] = clock.map(lambda m: f"{m // 60:02}:{m % 60:02}:00").where(timed, "")

        photos = {found[1]: take(found[0]) for found in _matching(_PHOTO_COLUMN, sheet)}
        marks = {(f[1], f[2].lower()): take(f[0]) for f in _matching(_ANNOTATION, sheet)}
        shown = [[n for n, cells in photos.items() if cells[row]] for row in sheet.index]
        sheet["path"] = [
            [photos[n][row] for n in own] or [""]
            for row, own in zip(sheet.index, shown, strict=True)
        ]
        kinds = sorted({kind for _, kind in marks})
        for kind in kinds:
            sheet[kind] = [
                [marks[n, kind][row] if (n, kind) in marks else "" for n in own] or [""]
                for row, own in zip(sheet.index, shown, strict=True)
            ]
        sheet = sheet.explode(["path", *kinds])
        if "bbox" in kinds:  # An annotation of the whole photo may have a box of no size.
            sheet["bbox"] = sheet["bbox"].mask(sheet["bbox"].str.fullmatch(r"[][0., ]*|null"), "")
        return sheet


def _matching(pattern: re.Pattern[str], sheet: pd.DataFrame) -> list[re.Match[str]]:
    return list(filter(None, map(pattern.fullmatch, sheet)))


def _likeness(file: Path) -> float:
    return 0.85 if "Encounter.mediaAsset0" in peek(file, _COLUMNS).names else 0
