"""The recipe keys that every layout of observations shares."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

import frame
from frame_wildlife.rasters.geotiff import Bands, Tags
from frame_wildlife.tables.cells import DateOrder, Decimal
from frame_wildlife.tables.splits import Share

Side = Annotated[int, Field(gt=0, le=4096)]


class SampleOptions(frame.Options):
    """How observations become samples and splits, wherever they come from."""

    size: Side = 64
    patch: Side = 64
    rasters: Path | None = None
    imagery: bool = True
    environment: list[str] | None = None
    categorical: list[str] | None = None
    few_levels: Annotated[int, Field(ge=0, le=200)] = 0
    position_km: Annotated[float, Field(ge=0, le=1000)] = 0
    home: bool = False
    unlabelled: bool = False
    background: Annotated[
        Literal["target_group", "random"] | Path | None, Field(union_mode="left_to_right")
    ] = None
    background_points: Annotated[int, Field(gt=0, le=1_000_000)] = 10_000
    split_by: Literal["block", "date"] | None = None
    block_km: Annotated[float, Field(ge=0.001)] | None = None
    buffer_km: Annotated[float, Field(ge=0)] | None = None
    val: Share = 0.15
    test: Share = 0.15
    folds: Annotated[int, Field(ge=0, le=100)] = 0
    fold: Annotated[int, Field(ge=1)] | None = None


class ObservationOptions(SampleOptions):
    """With where the files are, and how to read them."""

    path: Path
    bands: Bands | None = None
    tags: dict[str, Tags] | None = None
    columns: dict[str, str] | None = None
    species_columns: list[str] | None = None
    crs: str | None = None
    decimal: Decimal | None = None
    date_order: DateOrder | None = None
    max_uncertainty_m: Annotated[float, Field(gt=0)] = 1000
    keep: list[Literal["captive", "obscured"]] | None = None
