"""Simulated data is drawn once, as ordinary files, and read as a user's would be."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

import frame


def drawn(write: Callable[..., None], *counts: int) -> Path:
    """The files in the user's cache, named after the code that draws them so that none go stale."""
    code = sha256(Path(inspect.getfile(write)).read_bytes()).hexdigest()[:8]
    name = "-".join([write.__name__.removeprefix("write_"), *map(str, counts), code])
    cache = frame.cache_folder("simulated")
    if not (cache / name).exists():
        cache.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=cache) as scratch:
            write(Path(scratch, name), *counts)
            with suppress(OSError):  # Another process drew the same files first.
                Path(scratch, name).rename(cache / name)
    frame.note(
        f"The data is simulated; give --data to use your own. Its files are in {cache / name}"
    )
    return cache / name
