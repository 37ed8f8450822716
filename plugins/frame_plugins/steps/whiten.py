"""Fitting a model's whitening to the training animals."""

from typing import Any

import numpy as np
import pandas as pd
import torch
from pydantic import PositiveInt

import frame
from frame import Dataset, FrameError, Objective, Step

LEAST_OF_EACH = 4


class Whiten(Step):
    """The usual step. When the stage ends, `model.whitening` is fitted to the training photos.

    It reads at most so many `photos`, with no augmentation, and several of each individual.
    """

    def __init__(
        self,
        objective: Objective,
        dataset: Dataset,
        rows: np.ndarray,
        seed: int,
        registry: frame.Registry,
        *,
        photos: PositiveInt = 1000,
    ) -> None:
        super().__init__(objective)
        self.model, self.dataset, self.registry = objective.model, dataset, registry
        self.whitener: Any = getattr(self.model, "whitener", None)
        if self.whitener is None:
            raise FrameError("the step `whiten` has nothing to fit; set model.whitening={}")
        self.rows = _repeated(dataset, rows, photos, seed)
        if not len(self.rows):
            raise FrameError("the step `whiten` needs two training photos of some individual")

    def finish(self) -> None:
        read = frame.infer(self.model, self.dataset, self.rows, workers=0, registry=self.registry)
        pairs = [(outputs["statistics"], batch["label"]) for outputs, batch in read]
        self.whitener.fit(*map(torch.cat, zip(*pairs, strict=True)))


def _repeated(dataset: Dataset, rows: np.ndarray, most: int, seed: int) -> np.ndarray:
    """Rows of the individuals that have several. They take turns, with a few photos each."""
    names = pd.Series(dataset.table[dataset.label_column].to_numpy()[rows], rows)
    names = names[(names.fillna("") != "") & names.duplicated(keep=False)]
    names = names.sample(frac=1, random_state=seed)
    turns = names.groupby(names).cumcount() // LEAST_OF_EACH
    order = np.lexsort((pd.factorize(names)[0], turns))
    return np.sort(names.index[order[:most]])
