"""From the path that a table gives to the file that it means."""

import os
import re
import unicodedata
from collections import defaultdict
from functools import cached_property
from pathlib import Path

import pandas as pd

from frame_wildlife.photos.images import PHOTO_SUFFIXES, UNSUPPORTED_SUFFIXES, VIDEO_SUFFIXES
from frame_wildlife.tables.folders import legible, walk

SEARCH_DEPTH = 6


def photos_under(folder: Path, videos: bool = False) -> pd.DataFrame:
    """The column `path`. Formats that cannot be read are listed too, so that they get reported."""
    files = walk(folder, PHOTO_SUFFIXES + UNSUPPORTED_SUFFIXES + VIDEO_SUFFIXES * videos)
    paths = [legible(file.relative_to(folder).as_posix()) for file in files]
    return pd.DataFrame({"path": paths}, dtype=str)


class NoSuchPhoto(Exception):
    """Its message ends a sentence that begins with the photo's name."""


class PhotoFinder:
    """Finds a photo under `root`, by a path typed on any system."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def find(self, path: str) -> Path:
        if re.match(r"[a-zA-Z][\w+.-]+://", path):
            raise NoSuchPhoto("is a URL, which is never fetched; download it and give its path")
        path = path.replace("\\", "/")
        if os.path.isfile(self.root / path):  # noqa: PTH113 - too long a name makes Path's raise
            return self.root / path
        # Windows and macOS ignore letter case, and a bare name may lie in any folder.
        found = self._by_name.get(_folded(Path(path).name), [])
        if "/" in path:
            found = [file for file in found if _folded(file) == _folded(self.root / path)]
        if len(found) > 1:
            raise NoSuchPhoto(legible(f"may be {found[0]} or {found[1]}; give its folder too"))
        if not found:
            raise NoSuchPhoto(f"not found under {legible(self.root.name)}/")
        return found[0]

    def find_or_suppose(self, path: str) -> Path:
        try:
            return self.find(path)
        except NoSuchPhoto:
            return self.root / path

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        files = defaultdict(list)
        for file in walk(self.root, PHOTO_SUFFIXES + VIDEO_SUFFIXES, SEARCH_DEPTH):
            files[_folded(file.name)].append(file)
        return files


def _folded(name: str | Path) -> str:
    return unicodedata.normalize("NFC", legible(str(name))).casefold()
