"""An embedding that discounts the ways in which photos of one animal differ."""

import numpy as np
import pandas as pd
import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from frame import Dataset, Options, infer

LEAST_SPREAD = 1e-4
LEAST_OF_EACH = 4


class Whitening(Options):
    shrinkage: PositiveFloat = 1.0
    photos: PositiveInt = 1000


def statistics_of(cls: Tensor, patches: Tensor, present: Tensor) -> Tensor:
    """[B, 3 D]: the class token, and the mean and the spread of the `present` patches [B, K]."""
    patches, shares = patches.float(), (present / present.sum(1, keepdim=True))[..., None]
    mean = (patches * shares).sum(1)
    spread = ((patches - mean[:, None]).square() * shares).sum(1).sqrt()
    return torch.cat([cls.float(), mean, spread], dim=1)


class Whitener(nn.Module):
    """Within-class covariance normalisation (Hatch, Kajarekar and Stolcke 2006).

    Until it is fitted, it only scales to unit length.
    """

    mean: Tensor
    matrix: Tensor

    def __init__(self, width: int, options: Whitening) -> None:
        super().__init__()
        self.shrinkage, self.photos = options.shrinkage, options.photos
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("matrix", torch.eye(width))

    def forward(self, statistics: Tensor) -> Tensor:
        return F.normalize(((statistics - self.mean) @ self.matrix).float())

    def fit_to(self, model: nn.Module, dataset: Dataset, rows: np.ndarray, seed: int) -> None:
        """To the `statistics` that the model gives for some of these rows, with no augmentation."""
        read = infer(model, dataset, _several_of_each(dataset, rows, self.photos, seed), workers=0)
        pairs = [(outputs["statistics"], batch["label"]) for outputs, batch in read]
        self.fit(*map(torch.cat, zip(*pairs, strict=True)))

    def fit(self, statistics: Tensor, labels: Tensor) -> None:
        values = statistics.double()
        mean, spread = values.mean(0), values.std(0).clamp_min(LEAST_SPREAD)
        values = (values - mean) / spread
        own = [values[labels == label] for label in labels.unique()]
        residuals = torch.cat([each - each.mean(0) for each in own])
        variances, directions = torch.linalg.eigh(residuals.T @ residuals / len(values))
        # There are fewer photos than directions, so many seem not to vary at all.
        floor = self.shrinkage * variances.mean().clamp_min(LEAST_SPREAD**2)
        gains = (floor / (variances.clamp_min(0) + floor)).sqrt()
        self.mean.copy_(mean)
        self.matrix.copy_(directions * gains @ directions.T / spread[:, None])


def _several_of_each(dataset: Dataset, rows: np.ndarray, most: int, seed: int) -> np.ndarray:
    """Individuals take turns, with a few photos each. One with a single photo shows no change."""
    names = pd.Series(dataset.table[dataset.label_column].to_numpy()[rows], rows)
    names = names[names.fillna("") != ""]
    repeated = names.duplicated(keep=False)
    names = (names[repeated] if repeated.any() else names).sample(frac=1, random_state=seed)
    turns = names.groupby(names).cumcount() // LEAST_OF_EACH
    order = np.lexsort((pd.factorize(names)[0], turns))
    return np.sort(names.index[order[:most]])
