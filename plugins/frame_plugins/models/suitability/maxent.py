"""The rival Maxent, fitted by elapid."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import torch
from elapid import MaxentModel
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn import functional as F

from frame import Batch
from frame_plugins.models.suitability.columns import is_indicator, predictors
from frame_wildlife.suitability import Fitted

PRESENCES_NEEDED = {"linear": 0, "quadratic": 10, "product": 80, "hinge": 15}
KNOTS = 10
ONE = -1  # The column of ones, after the predictors.


class Maxent(Fitted):
    """elapid's Maxent for each species, whose `logits` are those of its logistic output.

    It has linear features, with quadratic ones from 10 presences, hinges from 15 and products from
    80. `regularisation` is elapid's beta multiplier. It sees at most `background` sites, drawn from
    the species' absences and presences alike. Needs the extra `rivals`.
    """

    terms: Tensor
    """[terms, 6]: species, two columns, the ends of a ramp on their product, and its height."""
    bias: Tensor

    def __init__(
        self, classes: int, *, regularisation: PositiveFloat = 1.5, background: PositiveInt = 3000
    ) -> None:
        super().__init__()
        self.regularisation, self.background = regularisation, background
        self.register_buffer("terms", torch.zeros(0, 6))
        self.register_buffer("bias", torch.zeros(classes))

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        values = F.pad(predictors(batch["context"]), (0, 1), value=1)
        (species, one, other), (low, high, height) = self.terms.T[:3].long(), self.terms.T[3:]
        ramps = ((values[:, one] * values[:, other] - low) / (high - low)).clamp(0, 1)
        own = species[:, None] == torch.arange(self.bias.shape[0], device=species.device)
        return {"logits": self.bias + ramps @ (own * height[:, None])}

    def fit(self, sites: Batch, rng: np.random.Generator) -> None:
        context = predictors(sites["context"])
        values, indicator, terms = context.double().numpy(), is_indicator(context).numpy(), []
        for species in range(len(self.bias)):
            present, absent = (sites[key][:, species].numpy() > 0 for key in ("present", "absent"))
            background = rng.permutation(np.flatnonzero(present | absent))[: self.background]
            rows = values[np.r_[np.flatnonzero(present), background]]
            varies = np.ptp(rows, axis=0) > 0 if present.any() else np.zeros_like(indicator)
            if absent.any() and varies.any():
                found = self._fit_one(rows, int(present.sum()), varies, indicator, rng)
                terms += [(species, *term) for term in found[0]]
                self.bias[species] = found[1]
        self.terms = torch.tensor(terms, dtype=torch.float32).reshape(-1, 6)

    def _fit_one(
        self,
        rows: np.ndarray,
        presences: int,
        varies: np.ndarray,
        indicator: np.ndarray,
        rng: np.random.Generator,
    ) -> tuple[list[tuple[float, ...]], float]:
        """The terms and the bias, from rows whose first are the presences."""
        # elapid needs one predictor that is no category.
        indicator = indicator & (varies & ~indicator).any()
        numbers, categories = (np.flatnonzero(varies & each) for each in (~indicator, indicator))
        kinds = [kind for kind, needed in PRESENCES_NEEDED.items() if presences >= needed]
        model = MaxentModel(
            kinds,
            transform="logistic",
            beta_multiplier=self.regularisation,
            n_hinge_features=KNOTS,
            use_sklearn=True,
            random_state=int(rng.integers(2**31)),
        )
        columns = [*numbers, *categories]
        model.fit(
            rows[:, columns],
            np.arange(len(rows)) < presences,
            categorical=list(range(len(numbers), len(columns))) or None,
        )
        ramps = zip(_ramps(rows, kinds, numbers, categories), model.beta_scores_, strict=True)
        terms: list = [(*ramp, height) for ramp, height in ramps if height and ramp[2] != ramp[3]]
        return terms, float(model.alpha_ + model.entropy_)


def _ramps(
    rows: np.ndarray, kinds: list[str], numbers: np.ndarray, categories: np.ndarray
) -> Iterator[tuple[int, int, float, float]]:
    """elapid's features in its order. Each is a ramp from 0 to 1 on a product of two columns."""
    rows = np.c_[rows, np.ones(len(rows))]
    alone = [(each, ONE) for each in numbers]
    products = {
        "linear": alone,
        "quadratic": [(each, each) for each in numbers],
        "product": list(combinations(numbers, 2)) or alone,
    }
    for one, other in (pair for kind in kinds for pair in products.get(kind, ())):
        values = rows[:, one] * rows[:, other]
        yield one, other, values.min(), values.max()
    for column in numbers if "hinge" in kinds else ():
        knots = np.linspace(rows[:, column].min(), rows[:, column].max(), KNOTS)
        yield from ((column, ONE, knot, knots[-1]) for knot in knots[:-1])
        yield from ((column, ONE, knots[0], knot) for knot in knots[1:])
    for column in categories:
        yield from ((column, ONE, 1, 0), (column, ONE, 0, 1))
