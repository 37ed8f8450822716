"""Kernel logistic regression: a smooth surface for each species."""

import math

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor

from frame import Batch
from frame_plugins.models.suitability.columns import POSITION_WIDTH, is_indicator, predictors
from frame_plugins.models.suitability.logistic import ridge_logistic
from frame_wildlife.nn import Shapes
from frame_wildlife.suitability import Fitted

SEGMENTS = 16
INDICATOR_WEIGHT = 0.7  # Two categories then lie one standard deviation apart.
ROUNDING = 1e-2  # Added to squared distances, whose rounding errors a root would magnify near 0.
BLUR = 0.1  # Of each deviation. Draws from two or three sites would lie in line with them.


class KernelLogistic(Fitted):
    """Logistic regression on the likeness of a site to each of `centres` made-up sites.

    They are drawn from a normal distribution that is fitted to the training sites, so the weights
    hold no real one.

    Likeness is exp(-`decay` × distance). Distance is measured on the variables' quantiles, so skew
    and outliers do no harm, and position counts `position_weight` times as much as all variables
    together. A species' presences weigh as much as its background, and its ridge `penalty` is
    divided by their number.
    """

    starts: Tensor
    widths: Tensor
    rises: Tensor
    scale: Tensor
    centres: Tensor
    weight: Tensor
    bias: Tensor

    def __init__(
        self,
        shapes: Shapes,
        classes: int,
        *,
        centres: PositiveInt = 400,
        decay: PositiveFloat = 0.5,
        penalty: PositiveFloat = 0.12,
        position_weight: NonNegativeFloat = 1.0,
    ) -> None:
        super().__init__()
        self.count, self.decay, self.penalty = centres, decay, penalty
        self.position_weight = position_weight
        width = shapes["context"][0] - POSITION_WIDTH + 2
        # Each predictor is warped by a sum of ramps.
        self.register_buffer("starts", torch.zeros(SEGMENTS, width))
        self.register_buffer("widths", torch.ones(SEGMENTS, width))
        self.register_buffer("rises", torch.zeros(SEGMENTS, width))
        self.register_buffer("scale", torch.ones(()))
        self.register_buffer("centres", torch.zeros(1, width))
        self.register_buffer("weight", torch.zeros(1, classes))
        self.register_buffer("bias", torch.zeros(classes))

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        likeness = self._likeness(self._warp(predictors(batch["context"])))
        return {"logits": torch.addmm(self.bias, likeness, self.weight)}

    def fit(self, sites: Batch, rng: np.random.Generator) -> None:
        values = predictors(sites["context"])
        self._fit_warp(values)
        points = self._warp(values)
        self.scale = -self.decay / points.var(0, correction=0).sum().clamp(min=1e-6).sqrt()
        self.centres = _drawn_like(points, self.count, rng)
        # Nyström: on these features, a ridge penalty is the kernel's own norm.
        strength, directions = torch.linalg.eigh(self._likeness(self.centres).double())
        kept = strength > 1e-5 * strength.max()
        basis = (directions[:, kept] / strength[kept].sqrt()).float()
        weight, self.bias = ridge_logistic(
            self._likeness(points) @ basis, sites["present"], sites["absent"], self.penalty
        )
        self.weight = basis @ weight

    def _warp(self, values: Tensor) -> Tensor:
        ramps = ((values[:, None] - self.starts) / self.widths).clamp(0, 1) - 0.5
        return (ramps * self.rises).sum(1)

    def _likeness(self, points: Tensor) -> Tensor:
        squares = torch.addmm(self.centres.square().sum(1), points, self.centres.T, alpha=-2)
        squares += points.square().sum(1, keepdim=True) + ROUNDING
        return squares.sqrt_().mul_(self.scale).exp_()

    def _fit_warp(self, values: Tensor) -> None:
        self.starts.zero_(), self.widths.fill_(1), self.rises.zero_()
        indicator = is_indicator(values)
        for at, column in enumerate(values.T.contiguous().sort().values):
            knots = column[torch.linspace(0, len(column) - 1, SEGMENTS + 1).long()].unique()
            if at < 2:
                heights = knots
            elif indicator[at]:
                heights = INDICATOR_WEIGHT * knots
            else:
                ranks = sum(torch.searchsorted(column, knots, right=side) for side in (False, True))
                heights = math.sqrt(12) * ranks / (2 * len(column))  # Of unit variance.
            used = slice(len(knots) - 1), at
            self.starts[used], self.widths[used] = knots[:-1], knots.diff()
            self.rises[used] = heights.diff()
        variance = self._warp(values).var(0, correction=0)
        if variance[:2].any() and variance[2:].any():
            self.rises[:, :2] *= (
                self.position_weight * (variance[2:].sum() / variance[:2].sum()) ** 0.5
            )


def _drawn_like(points: Tensor, count: int, rng: np.random.Generator) -> Tensor:
    values = points.double().numpy()
    covariance = np.cov(values, rowvar=False, ddof=0) + np.diag(BLUR**2 * values.var(0))
    drawn = rng.multivariate_normal(values.mean(0), covariance, count, "ignore", method="eigh")
    return torch.tensor(drawn).float()
