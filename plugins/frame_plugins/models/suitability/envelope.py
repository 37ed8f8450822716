"""How like a species' own records a place is, whatever lay around them."""

import numpy as np
import torch
from pydantic import NonNegativeFloat
from torch import Tensor

from frame import Batch
from frame_plugins.models.suitability.columns import POSITION_WIDTH, is_indicator, predictors
from frame_wildlife.nn import Shapes
from frame_wildlife.suitability import Fitted

LEAST_VARIANCE = 0.05
TAIL = 4.0  # A heavy tail, so that one odd variable does not outvote all the others.


class Envelope(Fitted):
    """A soft box around the records, which keeps falling beyond the training data.

    The other members learn what tells the records from one region's background, and say nothing
    sound where the background is another. Here a variable counts by how far the records differ
    from the background along it, for this species and for all. A species' breadth is drawn towards
    the usual one, as if by `prior` more records.
    """

    centre: Tensor
    narrowness: Tensor
    weight: Tensor
    bias: Tensor

    def __init__(self, shapes: Shapes, classes: int, *, prior: NonNegativeFloat = 5) -> None:
        super().__init__()
        self.prior = prior
        width = shapes["context"][0] - POSITION_WIDTH + 2
        for name in ("centre", "narrowness", "weight"):
            self.register_buffer(name, torch.zeros(classes, width))
        self.register_buffer("bias", torch.zeros(classes))

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        return {"logits": self.bias + self._likeness(predictors(batch["context"]))}

    def fit(self, sites: Batch, rng: np.random.Generator) -> None:
        values, sides = predictors(sites["context"]), (sites["present"], sites["absent"])
        counts = sides[0].sum(0)[:, None]
        present, absent = (side / side.sum(0).clamp(min=1) for side in sides)
        (mean, variance), (around, scatter) = (_moments(s, values) for s in (present, absent))
        usual = (variance * counts).sum(0) / counts.sum()
        variance = (counts * variance + self.prior * usual) / (counts + self.prior).clamp(min=1)
        variance, scatter = variance + LEAST_VARIANCE, scatter + LEAST_VARIANCE
        # The Kullback-Leibler divergence of the records from the background, along each variable.
        apart = (variance + (mean - around).square()) / scatter - 1 - (variance / scatter).log()
        apart = apart * (counts > 0) * ~is_indicator(values)
        weight = apart + apart.sum(0) / (counts > 0).sum()
        self.centre, self.narrowness = mean, 1 / (TAIL * variance)
        self.weight = weight / weight.sum(1, keepdim=True).clamp(min=1e-9)

        # Linear discriminant analysis turns the likeness into logits, which are flat if it is idle.
        likeness = torch.cat([self._likeness(part) for part in values.split(1024)])
        high, low = ((side * likeness).sum(0) for side in (present, absent))
        within = (present * (likeness - high).square() + absent * (likeness - low).square()).sum(0)
        slope = (high - low).clamp(min=0) / (within / 2 + 1e-3)
        self.weight, self.bias = self.weight * slope[:, None], -slope * (high + low) / 2

    def _likeness(self, values: Tensor) -> Tensor:
        away = (values[:, None] - self.centre).square() * self.narrowness  # [N, species, C]
        return -(away.log1p() * self.weight).sum(2)


def _moments(shares: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    """The mean and variance [species, C] of the sites, weighted by each species' `shares`."""
    mean = shares.T @ values
    return mean, (shares.T @ values.square() - mean.square()).clamp(min=0)
