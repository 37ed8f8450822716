"""Fitting what does not learn by gradient."""

import numpy as np

from frame import Dataset, FrameError, Objective, Step, device_of
from frame_wildlife.observations import ObservationDataset
from frame_wildlife.suitability import Fitted


class Fit(Step):
    """The usual step. When the stage ends, the model is fitted to all training sites at once."""

    def __init__(self, objective: Objective, dataset: Dataset, rows: np.ndarray, seed: int) -> None:
        super().__init__(objective)
        model = objective.model
        if not isinstance(model, Fitted) or not isinstance(dataset, ObservationDataset):
            raise FrameError("the step `fit` needs observations, and a model such as `ensemble`")
        self.model, self.dataset, self.rows, self.seed = model, dataset, rows, seed

    def finish(self) -> None:
        first = ~self.dataset.table["site"].iloc[self.rows].duplicated().to_numpy()
        device = device_of(self.model)
        self.model.cpu().fit(
            self.dataset.tabular(self.rows[first]), np.random.default_rng(self.seed)
        )
        self.model.to(device)
