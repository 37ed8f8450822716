"""The simulated animals, read as a user's table of photos would be."""

from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import Field, PositiveInt

import frame
from frame_plugins.datasets.photos.table import PhotoTable
from frame_plugins.datasets.simulated.animals import write_animals
from frame_plugins.datasets.simulated.drawing import drawn
from frame_wildlife.nn import Locator
from frame_wildlife.photos import PhotoOptions
from frame_wildlife.tables import Share


class AnimalOptions(frame.Options):
    size: Annotated[int, Field(gt=0, le=4096)] = 224
    individuals: Annotated[int, Field(ge=4, le=100_000)] = 60
    photos: Annotated[int, Field(ge=2, le=1000)] = 12
    split_by: Literal["identity"] | None = None
    val: Share = 0.0
    folds: Annotated[int, Field(ge=2)] | None = None
    fold: PositiveInt = 1
    locator: frame.Factory[Locator] | None = None
    context: bool | list[Literal["place", "date", "side"]] = False
    unlabelled: bool | Path = False


class SimulatedAnimals(PhotoTable):
    """Simulated patterned animals, under changing pose, light and background."""

    simulated = True

    def __init__(self, *args: Any, options: frame.Inline[AnimalOptions], **kwargs: Any) -> None:
        path = drawn(write_animals, options.individuals, options.photos)
        super().__init__(*args, options=PhotoOptions.of(options, path=path), **kwargs)

    def list_photos(self, path: Path) -> pd.DataFrame:
        """Their only context is the side, since all are drawn facing right."""
        rows = super().list_photos(path)
        return rows.assign(orientation="right") if self.options.context else rows

    @classmethod
    def recognises(cls, path: Path) -> float:
        return 0
