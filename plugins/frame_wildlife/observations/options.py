"""The recipe keys that every layout of observations shares."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

import frame
from frame_wildlife.rasters.geotiff import Bands, Tags
from frame_wildlife.tables.cells import DateOrder, Decimal
from frame_wildlife.tables.splits import Share

MAX_SIDE = 4096
Side = Annotated[int, Field(gt=0, le=MAX_SIDE)]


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
    reach_km: Literal["auto"] | Annotated[float, Field(ge=1, le=20_000)] | None = None
    thin: Literal["cell"] | Annotated[float, Field(gt=0, le=1000)] | None = None
    split_by: Literal["block", "date"] | None = None
    block_km: Literal["autocorrelation"] | Annotated[float, Field(ge=0.001)] | None = None
    buffer_km: Annotated[float, Field(ge=0)] | None = None
    val: Share = 0.15
    test: Share = 0.15
    folds: Annotated[int, Field(ge=0, le=100)] = 0
    fold: Annotated[int, Field(ge=1)] | None = None
    transfer: bool = False
    warmth: str | None = None

    def idle_options(self) -> dict[str, str]:
        idle: dict[str, str] = {}
        if not self.background:
            given = (name for name in ("reach_km", "thin", "transfer") if getattr(self, name))
            idle |= dict.fromkeys(given, "it is for suitability; set data.background")
        elif self.transfer and (not self.folds or self.fold):
            idle["transfer"] = "it is a part of cross-validation; set data.folds=5"
        elif self.reach_km and isinstance(self.background, Path):
            idle["reach_km"] = "your own background points are used as they are"
        if self.warmth and (not self.transfer or "transfer" in idle):
            idle["warmth"] = "it is for the test of transfer; set data.transfer and data.folds"
        return idle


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
    keep: list[Literal["captive", "obscured", "flagged"]] | None = None
