"""One random forest for all species."""

import numpy as np
import torch
from pydantic import NonNegativeInt, PositiveInt
from sklearn.ensemble import RandomForestRegressor
from torch import Tensor
from torch.nn import functional as F

from frame import Batch, Fraction
from frame_plugins.models.suitability.columns import POSITION_WIDTH, predictors
from frame_plugins.models.suitability.trees import Trees
from frame_wildlife.nn import Shapes

MIXED_SHARE = 0.3
MOST_TARGETS = 64  # More species are mixed into so many at random, which keeps their distances.
PRIOR = 0.02  # Added to both densities, whose mean over the sites is 1.


class JointForest(Trees):
    """A forest whose splits separate all species at once, so a rare one borrows from the others.

    A species' `logits` compare the density of its presences with that of its background, in the
    leaves that a site reaches. Each split chooses among a share `features` of the predictors and of
    `mixtures` random sums of them. A leaf holds at least `leaf` sites. A map's cost does not grow
    with the species, as it does with a forest for each.
    """

    mixing: Tensor
    densities: Tensor

    def __init__(
        self,
        shapes: Shapes,
        classes: int,
        *,
        trees: PositiveInt = 20,
        depth: PositiveInt = 8,
        leaf: PositiveInt = 20,
        features: Fraction = 0.2,
        mixtures: NonNegativeInt = 20,
    ) -> None:
        super().__init__(trees)
        self.settings = {
            "n_estimators": trees,
            "max_depth": depth,
            "min_samples_leaf": leaf,
            "max_features": features,
        }
        width = shapes["context"][0] - POSITION_WIDTH + 2
        mixing = torch.randn(width, mixtures) * (torch.rand(width, mixtures) < MIXED_SHARE)
        self.register_buffer("mixing", mixing)
        self.register_buffer("densities", torch.zeros(1, 2 * classes))

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        leaves = self.leaves(self._values(batch))
        if leaves.is_cpu and not torch.compiler.is_exporting():
            found = F.embedding_bag(leaves, self.densities, mode="sum")
        else:  # The same sum. ONNX would make a loop of it, and MPS may lack it.
            found = F.embedding(leaves.long(), self.densities).sum(1)
        present, absent = (found / len(self.roots) + PRIOR).log().chunk(2, 1)
        return {"logits": present - absent}

    def fit(self, sites: Batch, rng: np.random.Generator) -> None:
        values, present, absent = self._values(sites), sites["present"], sites["absent"]
        counts, known = present.sum(0).clamp(min=1), present + absent
        weights = known.amax(1).clamp(min=1)  # Above 1 where the sites are a sample.
        # A site that says nothing of a species stands at its mean, and so favours no split.
        targets = (present - known * counts / known.sum(0).clamp(min=1)) / counts.sqrt()
        targets /= weights[:, None]
        if targets.shape[1] > MOST_TARGETS:
            targets = targets @ torch.tensor(rng.normal(size=(len(counts), MOST_TARGETS))).float()
        forest = RandomForestRegressor(**self.settings, random_state=rng.integers(2**31))
        forest.fit(values.numpy(), targets.squeeze(1).numpy(), weights.numpy())
        self.keep([each.tree_ for each in forest.estimators_])
        shares = torch.cat([present / counts, absent / absent.sum(0).clamp(min=1)], 1)
        leaves, sums = self.leaves(values), torch.zeros(len(self.feature), shares.shape[1])
        for reached in leaves.T:
            sums.index_add_(0, reached, shares)
        each = weights.repeat_interleave(len(self.roots))
        sizes = leaves.flatten().bincount(each, len(sums)).clamp(min=1)
        self.densities = sums * weights.sum() / sizes[:, None]

    def _values(self, batch: Batch) -> Tensor:
        values = predictors(batch["context"])
        # In float32, a sum would round by the batch's size, and at times cross a threshold.
        exact = torch.float32 if values.is_mps else torch.float64
        return torch.cat([values, (values.to(exact) @ self.mixing.to(exact)).float()], 1)
