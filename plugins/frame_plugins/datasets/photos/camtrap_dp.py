"""Camtrap DP: camera-trap media, joined to what was observed in them."""

from pathlib import Path

import pandas as pd

import frame
from frame_wildlife.photos import Box, PhotoDataset
from frame_wildlife.tables import ROW, SOURCE, Schema, TableReader, is_missing, numbers

_FILES = ("datapackage.json", "media.csv", "observations.csv")
_BOX_COLUMNS = ("bboxX", "bboxY", "bboxWidth", "bboxHeight")
_EVENT_COLUMNS = ("deploymentID", "eventStart", "eventEnd", "count")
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
    **dict.fromkeys(_BOX_COLUMNS + _EVENT_COLUMNS, ()),
}
_DEPLOYMENTS: Schema = {"camera": ("deploymentID",), "latitude": (), "longitude": ()}


class CamtrapDP(PhotoDataset):
    """datapackage.json, media.csv and observations.csv. A sample is an animal in one photo.

    The deployment is the camera, and the event the encounter. An individual observed in a whole
    event names that deployment's media from `eventStart` to `eventEnd`, if it was alone.
    """

    @classmethod
    def recognises(cls, path: Path) -> float:
        folder = path if path.is_dir() else path.parent
        whole = path.is_dir() or path.name in _FILES
        return 0.9 if whole and all((folder / name).exists() for name in _FILES[:2]) else 0

    def list_photos(self, path: Path) -> pd.DataFrame:
        folder = self.photo_root(path)
        standard = TableReader(files=self.reader.files)  # data.columns is about the observations.
        standard.files += folder.glob(_FILES[0])
        media = standard.read(folder / "media.csv", _MEDIA, ["mediaID", "path"])
        media = media[[name for name in (*_MEDIA, SOURCE, ROW) if name in media]]
        media = self.problems.skip(
            media, media["mediaID"].duplicated(), "mediaID '{mediaID}' is repeated"
        )
        seen = self.reader.read(folder / "observations.csv", _OBSERVATIONS)
        # The standard's own marks for a missing value; here `NA` is nobody's name.
        seen = seen.reindex(columns=[*_OBSERVATIONS, SOURCE, ROW], fill_value="").replace(
            ["NA", "NaN", "nan"], ""
        )
        observed = seen["mediaID"]

        animal = seen["observationType"].str.lower().isin(["animal", "unclassified", ""])
        of_event = seen["mediaID"] == ""
        if unread := (~animal | (of_event & (seen["identity"] == ""))).sum():
            frame.note(f"{unread:,} observations of no animal, or of an unnamed event, are unread.")
        named = self._media_of_events(seen[animal & of_event], media)
        seen = _with_events(seen[animal & ~of_event], named, observed)
        unseen = media[~media["mediaID"].isin(observed) & ~media["mediaID"].isin(seen["mediaID"])]

        lost = ~seen["mediaID"].isin(media["mediaID"])
        seen = self.problems.skip(seen, lost, "mediaID '{mediaID}' is not in media.csv")
        table = self._boxed(seen.drop(columns=list(_EVENT_COLUMNS)))
        table = table.merge(media.drop(columns=[SOURCE, ROW]), on="mediaID")
        kept = ("identity", "path", "bbox", SOURCE, ROW)
        table = table[[name for name in table if name in kept or (table[name] != "").any()]]
        if self.purpose == "predict" and len(unseen):
            table = pd.concat([table, unseen])
        elif len(unseen):
            frame.note(f"{len(unseen):,} media have no observation of their own, and are not read.")
        if "camera" in table and (file := folder / "deployments.csv").is_file():
            self.stations_file = file
            sites = standard.read(file, _DEPLOYMENTS).reindex(columns=list(_DEPLOYMENTS))
            sites = sites.drop_duplicates("camera").set_index("camera")
            # For `capture` alone: with an underscore, they stay out of the table.
            table = table.assign(**{f"_{name}": table["camera"].map(sites[name]) for name in sites})
        return table

    def _media_of_events(self, events: pd.DataFrame, media: pd.DataFrame) -> pd.DataFrame:
        """Each observation of a lone individual, once for each of its event's media."""
        event = ["deploymentID", "encounter", "eventStart", "eventEnd"]
        named = events["identity"] != ""
        events = events[~(named & events.duplicated([*event, "identity"]))]
        crowded = events.duplicated(event, keep=False) | (numbers(events, "count", ".") > 1)
        named = events["identity"] != ""
        reason = "'{identity}' shares its event with other animals, so any photo may show another"
        events = self.problems.skip(events[named], crowded[named], reason)

        media = media.reindex(columns=list(_MEDIA), fill_value="")
        media = (
            media.assign(time=_instants(media["date"])).dropna(subset="time").sort_values("time")
        )
        of_camera = dict(iter(media.groupby("camera")))
        starts, ends = _instants(events["eventStart"]), _instants(events["eventEnd"])
        found: list[list[str]] = []
        for camera, start, end in zip(
            events["deploymentID"], starts, ends.fillna(starts), strict=True
        ):
            if camera not in of_camera or pd.isna(start):
                found.append([])
                continue
            times, names = of_camera[camera]["time"], of_camera[camera]["mediaID"]
            found.append(
                names.iloc[times.searchsorted(start) : times.searchsorted(end, "right")].tolist()
            )
        reason = "'{identity}' is observed in an event whose deployment and times match no media"
        events = events.assign(mediaID=pd.Series(found, events.index, object))
        return self.problems.skip(events, [not each for each in found], reason).explode("mediaID")

    def _boxed(self, seen: pd.DataFrame) -> pd.DataFrame:
        sides = pd.concat([numbers(seen, name, None, small=True) for name in _BOX_COLUMNS], axis=1)
        whole = sides.notna().all(axis=1) & (sides <= 1).all(axis=1)
        absent = pd.concat([is_missing(seen[name]) for name in _BOX_COLUMNS], axis=1).all(axis=1)
        boxes = [
            Box(x, y, width, height, relative=True) if sound else None
            for (x, y, width, height), sound in zip(sides.to_numpy().tolist(), whole, strict=True)
        ]
        seen = seen.drop(columns=list(_BOX_COLUMNS)).assign(
            bbox=pd.Series(boxes, seen.index, object)
        )
        return self.problems.skip(seen, ~whole & ~absent, "the box is not four numbers from 0 to 1")


def _with_events(own: pd.DataFrame, of_events: pd.DataFrame, observed: pd.Series) -> pd.DataFrame:
    """A photo's own observations come first. Its event names a lone animal that has no name."""
    sole = of_events.drop_duplicates("mediaID", keep=False).set_index("mediaID")
    open_to = (own["identity"] == "") & ~own["mediaID"].duplicated(keep=False)
    for name in ("identity", "encounter"):
        told = own["mediaID"].map(sole[name]).astype(object).fillna("")
        own = own.assign(**{name: own[name].mask(open_to & (own[name] == ""), told)})
    return pd.concat([own, of_events[~of_events["mediaID"].isin(observed)]], ignore_index=True)


def _instants(column: pd.Series) -> pd.Series:
    return pd.to_datetime(column, format="ISO8601", utc=True, errors="coerce").dt.as_unit("us")
