"""Camtrap DP: camera-trap media, joined to what was observed in them."""

from pathlib import Path

import pandas as pd

import frame
from frame_plugins.datasets.images import Box
from frame_plugins.datasets.layouts import layout_of
from frame_plugins.datasets.photos.base import PhotoDataset
from frame_plugins.datasets.problems import BOX, ROW, SOURCE
from frame_plugins.datasets.tables.cells import is_missing, numbers
from frame_plugins.datasets.tables.reader import Schema, TableReader

_BOX_COLUMNS = ("bboxX", "bboxY", "bboxWidth", "bboxHeight")
_MEDIA: Schema = {
    "mediaID": (),
    "path": ("filePath",),
    "date": ("timestamp",),
    "camera": ("deploymentID",),
}
_OBSERVATIONS: Schema = {
    "identity": ("individualID",),
    "species": ("scientificName",),
    "encounter": ("eventID",),
    **dict.fromkeys(
        ["mediaID", "observationID", "observationType", "sex", "lifeStage", "split"], ()
    ),
    **dict.fromkeys(_BOX_COLUMNS, ()),
}


class CamtrapDP(PhotoDataset):
    """datapackage.json, media.csv and observations.csv. A sample is an animal in one photo."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return layout_of(path) == "camtrap_dp"

    def list_photos(self, path: Path) -> tuple[pd.DataFrame, Path]:
        folder = path if path.is_dir() else path.parent
        media = TableReader().read(folder / "media.csv", _MEDIA, ["mediaID", "path"])
        media = media[[name for name in (*_MEDIA, SOURCE, ROW) if name in media]]
        media = self.problems.skip(
            media, media["mediaID"].duplicated(), "mediaID '{mediaID}' is repeated"
        )
        seen = self.reader.read(folder / "observations.csv", _OBSERVATIONS, ["mediaID"])
        # The standard's own marks for a missing value; here `NA` is nobody's name.
        seen = seen.reindex(columns=[*_OBSERVATIONS, SOURCE, ROW], fill_value="").replace(
            ["NA", "NaN", "nan"], ""
        )
        unseen = media[~media["mediaID"].isin(seen["mediaID"])]

        animal = seen["observationType"].str.lower().isin(["animal", "unclassified", ""])
        of_event = seen["mediaID"] == ""
        if not (useful := animal & (~of_event | (seen["identity"] != ""))).all():
            frame.note(
                f"{(~useful).sum():,} observations of no animal, or of a whole event, are unread."
            )
        seen = self.problems.skip(
            seen[useful], of_event[useful], "'{identity}' is observed in an event, with no mediaID"
        )
        lost = ~seen["mediaID"].isin(media["mediaID"])
        seen = self.problems.skip(seen, lost, "mediaID '{mediaID}' is not in media.csv")
        table = self._boxed(seen).merge(media.drop(columns=[SOURCE, ROW]), on="mediaID")
        table = table.loc[
            :,
            [
                name in ("identity", "path") or name.startswith("_") or (table[name] != "").any()
                for name in table
            ],
        ]
        if self.purpose == "predict" and len(unseen):
            blank = dict.fromkeys(table.columns.difference(unseen.columns), "") | {BOX: None}
            table = pd.concat([table, unseen.assign(**blank)[table.columns]])
        elif len(unseen):
            frame.note(f"{len(unseen):,} media have no observation of their own, and are not read.")
        return table, folder

    def _boxed(self, seen: pd.DataFrame) -> pd.DataFrame:
        sides = pd.concat([numbers(seen, name, None, small=True) for name in _BOX_COLUMNS], axis=1)
        whole = sides.notna().all(axis=1) & (sides <= 1).all(axis=1)
        absent = pd.concat([is_missing(seen[name]) for name in _BOX_COLUMNS], axis=1).all(axis=1)
        boxes = [
            Box(x, y, width, height, relative=True) if sound else None
            for (x, y, width, height), sound in zip(sides.to_numpy().tolist(), whole, strict=True)
        ]
        seen = seen.drop(columns=list(_BOX_COLUMNS)).assign(
            **{BOX: pd.Series(boxes, seen.index, object)}
        )
        return self.problems.skip(seen, ~whole & ~absent, "the box is not four numbers from 0 to 1")
