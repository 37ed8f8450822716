"""A bell or a slope along each variable: too stiff to learn one region's accidents."""

import numpy as np
import torch
from pydantic import PositiveFloat
from torch import Tensor

from frame import Batch, Fraction
from frame_plugins.models.suitability.columns import POSITION_WIDTH, is_indicator, predictors
from frame_plugins.models.suitability.logistic import ridge_logistic
from frame_wildlife.nn import Shapes
from frame_wildlife.suitability import Fitted

FURTHEST = 4.0  # In deviations. A square would otherwise rule all else at an outlier.
FULL_SAY = 50  # From so many presences, a species counts fully in what the species share.
KIN = 10  # With fewer species than this, less is taken from the others.


class QuadraticLogistic(Fitted):
    """Logistic regression on each predictor and its square, with a ridge `penalty`.

    It is fitted twice. The second time, the `shared` part of the penalty is eased along the
    gradients that the first fit found in all species together, so a rare species leans on them.
    """

    squared: Tensor
    weight: Tensor
    bias: Tensor

    def __init__(
        self, shapes: Shapes, classes: int, *, penalty: PositiveFloat = 15, shared: Fraction = 0.8
    ) -> None:
        super().__init__()
        self.penalty, self.shared = penalty, shared
        width = shapes["context"][0] - POSITION_WIDTH + 2
        self.register_buffer("squared", torch.zeros(width))
        self.register_buffer("weight", torch.zeros(2 * width, classes))
        self.register_buffer("bias", torch.zeros(classes))

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        return {"logits": torch.addmm(self.bias, self._terms(batch), self.weight)}

    def fit(self, sites: Batch, rng: np.random.Generator) -> None:
        self.squared = 0.5 * ~is_indicator(predictors(sites["context"]))
        terms, present, absent = self._terms(sites), sites["present"], sites["absent"]
        alone, _ = ridge_logistic(terms, present, absent, self.penalty)
        usual = (alone * present.sum(0).clamp(max=FULL_SAY)) @ alone.T
        varied = int((terms.amax(0) > terms.amin(0)).sum())
        usual *= varied / usual.trace().clamp(min=1e-12)
        shared = min(self.shared, 0.99) * min(1, (len(self.bias) - 1) / KIN)
        basis = torch.linalg.cholesky(shared * usual + (1 - shared) * torch.eye(len(usual)))
        weight, self.bias = ridge_logistic(terms @ basis, present, absent, self.penalty)
        self.weight = basis @ weight

    def _terms(self, batch: Batch) -> Tensor:
        values = predictors(batch["context"]).clamp(-FURTHEST, FURTHEST)
        return torch.cat([values, self.squared * values.square()], 1)
