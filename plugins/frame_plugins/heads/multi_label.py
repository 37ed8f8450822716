"""A head for sites that hold several species at once."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from frame_plugins.heads.classifiers import Linear
from frame_wildlife.nn import ContextNetwork, Shapes, context_classifier

RAREST = 1e-6


class MultiLabel(Linear):
    """A `probability` for each species apart, which starts at its share of the training sites.

    With a `context` network, that scores the species too, and the two add up as evidence. Each
    alone gives `image_logits` and `context_logits`. Outside training, `chosen` marks the likeliest
    species of each site, as many as give the highest expected F1.
    """

    prior: Tensor

    def __init__(
        self,
        width: int,
        classes: int,
        shapes: Shapes,
        prevalence: Sequence[float] | None = None,
        *,
        context: ContextNetwork | None = None,
    ) -> None:
        super().__init__(width, classes)
        nn.init.zeros_(self.classifier.bias)
        self.context = context and context_classifier(shapes, classes, context)
        shares = torch.full([classes], 0.5) if prevalence is None else torch.tensor(prevalence)
        self.register_buffer("prior", shares.logit(RAREST))

    def forward(self, feature: Tensor, context: Tensor) -> dict[str, Tensor]:
        logits, outputs = self.prior + self.classifier(feature), {}
        if self.context:
            place = self.context(context)
            outputs = {"image_logits": logits, "context_logits": self.prior + place}
            logits = logits + place
        outputs |= {"logits": logits, "probability": logits.float().sigmoid()}
        return outputs if self.training else outputs | {"chosen": _best_set(outputs["probability"])}


def _best_set(probability: Tensor) -> Tensor:
    """F1 is twice the hits, over the number chosen plus the number present."""
    ranked, order = probability.sort(dim=1, descending=True)
    sizes = torch.ones_like(ranked).cumsum(1)
    expected = ranked.cumsum(1) / (sizes + ranked.sum(1, keepdim=True))
    taken = sizes <= 1 + expected.argmax(1, keepdim=True)
    return torch.zeros_like(probability).scatter(1, order, taken.to(probability.dtype))
