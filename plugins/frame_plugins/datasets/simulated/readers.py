"""The datasets of simulated species."""

from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from pydantic import Field

import frame
from frame_plugins.datasets.simulated.drawing import drawn
from frame_plugins.datasets.simulated.niche import write_niche
from frame_plugins.datasets.simulated.species import write_landscape
from frame_wildlife.observations import ObservationDataset, ObservationOptions, SampleOptions


class SimulatedOptions(SampleOptions):
    observations: Annotated[int, Field(ge=50, le=100_000)] = 3000
    secret: bool = True

    def idle_options(self) -> dict[str, str]:
        reason = "simulated sites are no secret; set data.secret=true"
        own = {"position_km": reason} if self.position_km and not self.secret else {}
        return super().idle_options() | own


class SimulatedSpecies(ObservationDataset):
    """Simulated species that depend on both the imagery and the environment.

    Unless the sites are `secret`, a model learns their exact positions, whatever `position_km` is.
    """

    simulated = True
    _write: Any = staticmethod(write_landscape)

    def __init__(self, *args: Any, options: frame.Inline[SimulatedOptions], **kwargs: Any) -> None:
        super().__init__(*args, options=self._on_disk(options), **kwargs)

    def list_rows(self, path: Path) -> pd.DataFrame:
        return self.read_table(path / "observations.csv")

    @classmethod
    def of_samples(cls, samples: Any, options: Any, fitted: dict[str, Any]) -> frame.Dataset:
        return super().of_samples(samples, cls._on_disk(options), fitted)

    @classmethod
    def _on_disk(cls, options: SimulatedOptions) -> ObservationOptions:
        shared = {name: value for name, value in options if name in SampleOptions.model_fields}
        shared["position_km"] *= options.secret
        return ObservationOptions(path=drawn(cls._write, options.observations), **shared)


class SimulatedNiche(SimulatedSpecies):
    """Simulated species with a known niche and biased records. An unbiased survey is `test`."""

    _write = staticmethod(write_niche)

    def list_rows(self, path: Path) -> pd.DataFrame:
        files = {"train": "records.csv", "test": "survey.csv"}
        tables = [self.read_table(path / file).assign(split=name) for name, file in files.items()]
        return pd.concat(tables, ignore_index=True)
