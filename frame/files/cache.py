"""Where files that can be made again are kept."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder(name: str) -> Path:
    """A folder in the user's cache, which may not exist yet. `XDG_CACHE_HOME` moves it anywhere."""
    moved = os.environ.get("XDG_CACHE_HOME")
    return (Path(moved, "frame") if moved else user_cache_path("frame", appauthor=False)) / name
