"""Simulated datasets. Each is drawn once, as ordinary files, and read as a user's would be."""

import inspect
import os
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import pandas as pd
from pydantic import Field, PositiveInt

import frame
from frame_plugins.datasets.observations.table import ObservationTable
from frame_plugins.datasets.photos.table import PhotoTable
from frame_plugins.datasets.simulated.animals import write_animals
from frame_plugins.datasets.simulated.species import write_landscape


class SimulatedAnimals(PhotoTable):
    """Simulated patterned animals, under changing pose, light and background."""

    def __init__(
        self,
        purpose: frame.Purpose,
        seed: int,
        fitted: dict[str, Any] | None,
        seen: pd.DataFrame | None,
        *,
        size: PositiveInt = 224,
        individuals: Annotated[int, Field(ge=4)] = 60,
        photos: Annotated[int, Field(ge=2)] = 12,
        val: Annotated[float, Field(ge=0, lt=1)] = 0.0,
    ) -> None:
        path = _drawn(write_animals, individuals, photos)
        super().__init__(purpose, seed, fitted, seen, path=path, size=size, val=val)

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return False


class SimulatedSpecies(ObservationTable):
    """Simulated species that depend on both the imagery and the environment."""

    def __init__(
        self,
        purpose: frame.Purpose,
        seed: int,
        fitted: dict[str, Any] | None,
        seen: pd.DataFrame | None,
        *,
        size: PositiveInt = 64,
        patch: Annotated[int, Field(gt=0, le=4096)] = 64,
        observations: Annotated[int, Field(ge=50, le=100_000)] = 3000,
        unlabelled: bool = False,
    ) -> None:
        path = _drawn(write_landscape, observations)
        super().__init__(
            purpose, seed, fitted, seen, path=path, size=size, patch=patch, unlabelled=unlabelled
        )

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return False


def _drawn(write: Callable[..., None], *counts: int) -> Path:
    """The files in the user's cache, named after the code that draws them so that none go stale."""
    code = sha256(Path(inspect.getfile(write)).read_bytes()).hexdigest()[:8]
    name = "-".join([write.__name__.removeprefix("write_"), *map(str, counts), code])
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "frame", "simulated")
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
