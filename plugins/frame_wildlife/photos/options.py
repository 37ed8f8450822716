"""The recipe keys that every layout of photos takes."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveInt

import frame
from frame_wildlife.nn.locator import Locator
from frame_wildlife.photos.context import Wanted
from frame_wildlife.tables.cells import DateOrder
from frame_wildlife.tables.splits import Share

SplitBy = Literal["identity", "encounter", "date"]


class PhotoOptions(frame.Options):
    path: Path
    size: Annotated[int, Field(gt=0, le=4096)] = 224
    root: Path | None = None
    columns: dict[str, str] | None = None
    date_order: DateOrder | None = None
    species: str | None = None
    boxes: Path | None = None
    min_confidence: Share = 0.2
    categories: list[str] | None = None
    locator: frame.Factory[Locator] | None = None
    split_by: SplitBy | None = None
    test: Share = 0.3
    val: Share = 0.0
    folds: Annotated[int, Field(ge=2)] | None = None
    fold: PositiveInt = 1
    cache_mb: NonNegativeFloat = 1024
    context: Wanted = False
    unlabelled: bool | Path = False

    @classmethod
    def of(cls, others: frame.Options, **changes: Any) -> Self:
        """Those among another dataset's options that are also these."""
        return cls(**{key: value for key, value in others if key in cls.model_fields} | changes)
