"""Scoring the set of species that is predicted for each site."""

from collections.abc import Sequence

import torch
from torch import Tensor

from frame import Batch, FrameError


class SpeciesSets:
    """The `f1` of each site's `chosen` species, averaged over sites, as GeoLifeCLEF scores it.

    `site_precision` and `site_recall` are averaged likewise, and `set_size` is how many species are
    chosen. A species that training never saw counts as a miss. `commonest_f1` is the floor: that of
    naming the commonest species everywhere, as many as a training site holds on average.
    """

    def __init__(self, prevalence: Sequence[float] = ()) -> None:
        shares = torch.tensor(prevalence)
        self.commonest = shares.argsort(descending=True, stable=True)[: round(sum(prevalence))]
        self.counts: list[Tensor] = []

    def update(self, outputs: dict[str, Tensor], batch: Batch) -> None:
        if "chosen" not in outputs:
            raise FrameError("the evaluator species_sets needs model.head=multi_label")
        if "richness" not in batch:
            raise FrameError("the evaluator species_sets needs a set of species at each site")
        if outputs["probability"].isnan().any():
            raise FrameError("the model's scores are not finite; train with a lower rate")
        chosen, label, richness = outputs["chosen"], batch["label"], batch["richness"]
        counts = [(chosen * label).sum(1), chosen.sum(1), richness, label[:, self.commonest].sum(1)]
        self.counts.append(torch.stack(counts, dim=1)[richness > 0].double())

    def compute(self) -> dict[str, float]:
        if not sum(map(len, self.counts)):
            return {}
        hits, size, richness, blind_hits = torch.cat(self.counts).T
        scores = {
            "f1": 2 * hits / (size + richness),
            "site_precision": hits / size,
            "site_recall": hits / richness,
            "set_size": size,
            "commonest_f1": 2 * blind_hits / (len(self.commonest) + richness),
        }
        return {name: float(each.mean()) for name, each in scores.items()}
