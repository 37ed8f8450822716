"""A table of observations, with GeoTIFFs beside it."""

from pathlib import Path

import pandas as pd

from frame_plugins.datasets.layouts import OBSERVATION_COLUMNS, file_in, layout_of
from frame_plugins.datasets.observations.base import TEXT_COLUMNS, ObservationDataset
from frame_plugins.datasets.observations.context import POSITION


class ObservationTable(ObservationDataset):
    """A CSV, TSV or XLSX table with the columns `latitude`, `longitude` and `species`."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return layout_of(path) == "observation_table"

    def list_rows(self, path: Path) -> pd.DataFrame:
        required = POSITION if self.purpose == "predict" else [*POSITION, "species"]
        file = file_in(path, "observation_table")
        return self.reader.read(file, OBSERVATION_COLUMNS, required, TEXT_COLUMNS)
