"""From the path that a table gives to the file that it means."""

import re
import unicodedata
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from frame_plugins.datasets.folders import walk
from frame_plugins.datasets.images import PHOTO_SUFFIXES

SEARCH_DEPTH = 6


class NoSuchPhoto(Exception):
    """Its message ends a sentence that begins with the photo's name."""


class PhotoFinder:
    """Finds a photo under the first of `roots` that has it, by a path typed on any system."""

    def __init__(self, roots: list[Path]) -> None:
        self.roots = roots

    def find(self, path: str) -> Path:
        if re.match(r"[a-zA-Z][\w+.-]+://", path):
            raise NoSuchPhoto("is a URL, which is never fetched; download it and give its path")
        path = path.replace("\\", "/")
        places = [root / path for root in self.roots]
        if exact := next(filter(_is_file, places), None):
            return exact
        # Windows and macOS ignore letter case, and a bare name may lie in any folder.
        found = self._by_name.get(_folded(Path(path).name), [])
        if "/" in path:
            found = [file for file in found if _folded(file) in map(_folded, places)]
        if len(found) > 1:
            raise NoSuchPhoto(f"may be {found[0]} or {found[1]}; give its folder too")
        if not found:
            raise NoSuchPhoto(f"not found under {self.roots[0].name}/")
        return found[0]

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        files: dict[str, list[Path]] = {}
        for root in reversed(self.roots):
            under_root = defaultdict(list)
            for file in walk(root, PHOTO_SUFFIXES, SEARCH_DEPTH):
                under_root[_folded(file.name)].append(file)
            files |= under_root
        return files


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # Too long a name, or a folder that may not be read.
        return False


def _folded(name: str | Path) -> str:
    return unicodedata.normalize("NFC", str(name)).casefold()
