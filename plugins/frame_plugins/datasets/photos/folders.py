"""A folder for each individual, a flat folder of unlabelled photos, or one photo."""

from pathlib import Path, PureWindowsPath

import pandas as pd

import frame
from frame_plugins.datasets.folders import walk
from frame_plugins.datasets.images import PHOTO_SUFFIXES, UNSUPPORTED_SUFFIXES
from frame_plugins.datasets.layouts import file_in, layout_of
from frame_plugins.datasets.photos.base import PhotoDataset
from frame_plugins.datasets.photos.megadetector import read_detections
from frame_plugins.datasets.problems import ROW, SOURCE

_SPLIT_FOLDERS = {"train", "val", "valid", "validation", "test", "database", "query", "gallery"}
_WRAPPERS = {"images", "photos"}


class PhotoFolders(PhotoDataset):
    """Photos at IDENTITY/..., or at SPLIT/IDENTITY/..., or unlabelled in the folder itself."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return layout_of(path) == "photo_folders"

    def list_photos(self, path: Path) -> tuple[pd.DataFrame, Path]:
        if self.reader.columns and self.purpose == "train":
            raise frame.FrameError(f"data.columns is set, but {path} holds no table of photos")
        if path.is_file():
            return listing([path.name]), path.parent
        table = photos_under(path)
        folders = [name.split("/")[:-1] for name in table["path"]]
        tops = {parts[0].lower() for parts in folders if parts}
        if len(tops) == 1 and tops <= _WRAPPERS:
            folders = [parts[1:] for parts in folders]
            tops = {parts[0].lower() for parts in folders if parts}
        if tops and tops <= _SPLIT_FOLDERS:
            table["split"] = [parts[0].lower() if parts else "" for parts in folders]
            folders = [parts[1:] for parts in folders]
        table["identity"] = [parts[0] if parts else "" for parts in folders]
        return table, path


class DetectedPhotos(PhotoFolders):
    """MegaDetector's JSON output, in the folder of the photos. A sample is an animal's box."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return layout_of(path) == "megadetector"

    def list_photos(self, path: Path) -> tuple[pd.DataFrame, Path]:
        file = self.find_boxes(path)
        table, folder = super().list_photos(file.parent)
        present = {Path(name).name for name in table["path"]}
        for name in read_detections(file):
            if PureWindowsPath(name).name not in present:
                reason = f"photo '{name}' not found under {folder.name}/"
                self.problems.append(frame.Problem(file.name, None, reason))
        return table, folder

    def find_boxes(self, path: Path) -> Path:
        return file_in(path, "megadetector")


def photos_under(folder: Path) -> pd.DataFrame:
    """Photos in formats that cannot be read are listed too, so that they get reported."""
    files = walk(folder, PHOTO_SUFFIXES + UNSUPPORTED_SUFFIXES)
    return listing([file.relative_to(folder).as_posix() for file in files])


def listing(paths: list[str]) -> pd.DataFrame:
    return pd.DataFrame({"path": paths, SOURCE: paths}, dtype=str).assign(**{ROW: 0})
