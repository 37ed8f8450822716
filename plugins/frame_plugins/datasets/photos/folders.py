"""A folder for each individual, a flat folder of unlabelled photos, or one photo."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

import frame
from frame_wildlife.photos import (
    NOT_NAMED,
    PHOTO_SUFFIXES,
    VIDEO_SUFFIXES,
    PhotoDataset,
    photos_under,
    read_keywords,
)
from frame_wildlife.tables import find_table, surest, walk

_SPLIT_FOLDERS = {"train", "val", "valid", "validation", "test", "database", "query", "gallery"}
_WRAPPERS = {"images", "photos"}
_TELLING = {"identity", "station", "camera"}
_TIFF = (".tif", ".tiff")
# A side, a day or a month, or a word for photos.
_NO_NAME = re.compile(
    r"(left|right|front|back|rear|top|both)([ _-]?(side|flank))?|l|r"
    r"|(19|20)\d\d([-_.](0[1-9]|1[0-2])([-_.]\d\d)?|(0[1-9]|1[0-2])[0-3]\d)|images|photos",
    re.IGNORECASE,
)
_CAMERAS_OWN = re.compile(r"dcim|[1-9]\d\d[A-Z_][A-Z0-9_]{4}", re.IGNORECASE)
_DETECTOR_KEYS = re.compile(rb'"(detections|img_id)"\s*:')


class PhotoFolders(PhotoDataset):
    """Photos at IDENTITY/..., or at SPLIT/IDENTITY/..., or unlabelled in the folder itself.

    Where folders lie within folders, and those are not sides or dates, any level may name the
    animal. `levels` then says what each one is, from the top: `[camera, identity]` for camtrapR's
    STATION/INDIVIDUAL, or `[identity]` to pass over the deeper ones. Each becomes a column.

    Keywords such as `Individual|Aster`, from digiKam or Lightroom, name the animals in place of the
    folders. For a catalogue, the best frames of each video are read too.
    """

    from_folders = True

    def __init__(self, *args: Any, levels: list[str] | None = None, **kwargs: Any) -> None:
        if levels and (not _TELLING & set(levels) or {"path", "bbox", "mask"} & set(levels)):
            raise frame.FrameError(
                "data.levels must say which level is `identity`, `station` or `camera`, and name"
                " none `path`, `bbox` or `mask`, as in data.levels=[station,identity]"
            )
        self.levels = levels
        super().__init__(*args, **kwargs)

    @classmethod
    def recognises(cls, path: Path) -> float:
        """TIFFs alone may as well be the rasters of a table beside them."""
        plain = {*PHOTO_SUFFIXES, *VIDEO_SUFFIXES} - set(_TIFF)
        for suffixes, score in ((plain, 0.4), (_TIFF, 0.2)):
            if path.suffix.lower() in suffixes if path.is_file() else any(walk(path, suffixes)):
                return score
        return 0

    def list_photos(self, path: Path) -> pd.DataFrame:
        if self.reader.columns and self.purpose == "train":
            raise frame.FrameError(f"data.columns is set, but {path} holds no table of photos")
        if path.is_file():
            return pd.DataFrame({"path": [path]})
        table = photos_under(path, videos=self.purpose == "predict")
        folders = [name.split("/")[:-1] for name in table["path"]]
        tops = {parts[0].lower() for parts in folders if parts}
        if len(tops) == 1 and tops <= _WRAPPERS:
            folders = [parts[1:] for parts in folders]
            tops = {parts[0].lower() for parts in folders if parts}
        if tops and tops <= _SPLIT_FOLDERS and "split" not in (self.levels or ()):
            table["split"] = [parts[0].lower() if parts else "" for parts in folders]
            folders = [parts[1:] for parts in folders]
        tagged = self._keywords(path, table)
        levels = self._levels_of(folders) if self.levels or "identity" not in tagged else []
        self.named_by_folders = "identity" in levels and not self.levels
        for depth, level in enumerate(levels):
            table[level] = [parts[depth] if depth < len(parts) else "" for parts in folders]
        table = table.assign(**{name: tagged[name] for name in tagged if name not in levels})
        if "identity" in table:
            table["identity"] = table["identity"].map(lambda n: "" if NOT_NAMED.fullmatch(n) else n)
        return table

    def _keywords(self, path: Path, table: pd.DataFrame) -> pd.DataFrame:
        """A column for each kind that any photo has."""
        found = [read_keywords(path / name) for name in table["path"]]
        crowded = [len(each.get("identity", ())) > 1 for each in found]
        reason = "'{path}' is tagged as several individuals, so it has no name; give each a box"
        self.problems.flag(table, crowded, reason)
        cells = [{k: v[0] if len(v) == 1 else "" for k, v in each.items()} for each in found]
        tagged = pd.DataFrame(cells, table.index).fillna("")
        if "identity" in tagged:
            named = (tagged["identity"] != "").sum()
            frame.note(f"The names of {named:,} photos are their keywords, and not their folders.")
        return tagged

    def _levels_of(self, folders: list[list[str]]) -> list[str]:
        deepest = max(folders, key=len, default=[])
        if self.levels:
            last = max(at for at, name in enumerate(self.levels) if name in _TELLING)
            last = self.levels.index("identity") if "identity" in self.levels else last
            if last < len(deepest):
                return self.levels
            if not self.fitted:  # Those of a run need not be meant for these folders.
                raise frame.FrameError(
                    f"data.levels puts `{self.levels[last]}` at level {last + 1}, and the deepest"
                    f" folder is '{'/'.join(deepest)}'; name fewer levels"
                )
        if self.purpose == "predict" and any(_CAMERAS_OWN.fullmatch(n) for n in deepest):
            return []  # They are cards, as they came from the cameras.
        inner = {name for parts in folders for name in parts[1:] if not _NO_NAME.fullmatch(name)}
        trained = set(self.fitted.get("labels", ())) if self.fitted else set()
        if len(inner) < 2 or any(parts[0] in trained for parts in folders if parts):
            return ["identity"]
        example = next(parts for parts in folders if inner & set(parts[1:]))
        depth = max(depth for depth, name in enumerate(example) if name in inner)
        above = ["camera", *(f"folder{number}" for number in range(2, depth + 1))]
        doubt = (
            f"in '{'/'.join(example)}', more than one folder may name the animal; set"
            f" data.levels=[{','.join(above)},identity] if '{example[depth]}' does and"
            f" '{example[0]}' is a station, or data.levels=[identity] if '{example[0]}' does"
        )
        if self.purpose != "predict":
            raise frame.FrameError(doubt)
        frame.note(f"The photos are read without names: {doubt}.")
        return []


class DetectedPhotos(PhotoFolders):
    """The JSON output of MegaDetector, PytorchWildlife or SpeciesNet, in the photos' folder.

    A sample is an animal's box. The folders are read as by `photo_folders`. Both of MegaDetector's
    dialects are read: `images` with boxes in shares, and a list with corners in pixels.
    """

    @classmethod
    def recognises(cls, path: Path) -> float:
        return surest(path, detector_likeness, [".json"])

    def list_photos(self, path: Path) -> pd.DataFrame:
        return super().list_photos(self.photo_root(path))

    def find_boxes(self, path: Path) -> Path:
        return find_table(path, detector_likeness, "detections", [".json"])


def detector_likeness(file: Path) -> float:
    with file.open("rb") as stream:
        return 0.55 if _DETECTOR_KEYS.search(stream.read(2**18)) else 0
