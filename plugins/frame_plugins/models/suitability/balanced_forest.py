"""The rival that ecologists know as the down-sampled random forest."""

import numpy as np
import torch
from pydantic import PositiveInt
from sklearn.tree import DecisionTreeRegressor
from torch import Tensor

from frame import Batch
from frame_plugins.models.suitability.columns import predictors
from frame_plugins.models.suitability.trees import Trees


class BalancedForest(Trees):
    """A forest of scikit-learn's `trees` for each species, whose `logits` are those of its votes.

    Each tree is grown in full, on the presences drawn with replacement and as many background
    sites. Each split chooses among the square root of the number of predictors.
    """

    votes: Tensor

    def __init__(self, classes: int, *, trees: PositiveInt = 200) -> None:
        super().__init__(classes * trees)
        self.trees = trees
        self.register_buffer("votes", torch.full((1,), 0.5))

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        votes = self.votes[self.leaves(predictors(batch["context"])).long()]
        return {"logits": votes.unflatten(1, (-1, self.trees)).mean(2).logit(1e-6)}

    def fit(self, sites: Batch, rng: np.random.Generator) -> None:
        values, grown = predictors(sites["context"]).numpy(), []
        state = np.random.RandomState(rng.integers(2**31))
        for present, absent in zip(sites["present"].T, sites["absent"].T, strict=True):
            sides = [np.flatnonzero(absent), np.flatnonzero(present)]
            sides = sides if all(map(len, sides)) else [np.zeros(1, int)] * 2  # Even votes.
            count = len(sides[1])
            for _ in range(self.trees):
                rows = np.concatenate([rng.choice(side, count) for side in sides])
                # On 0 and 1, squared error splits as Gini's impurity does.
                tree = DecisionTreeRegressor(max_features="sqrt", random_state=state)
                grown.append(
                    tree.fit(values[rows], np.repeat([0.0, 1.0], count), None, False).tree_
                )
        self.keep(grown)
        self.votes = torch.tensor(np.concatenate([tree.value.ravel() for tree in grown])).float()
