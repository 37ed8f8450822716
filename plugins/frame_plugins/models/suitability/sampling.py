"""Fitting to a sample of very many sites, in which a rare species keeps all of its own."""

import numpy as np
import torch
from torch import Tensor

from frame import Batch


def sample_of(sites: Batch, allowed: Tensor, most: int | None, rng: np.random.Generator) -> Batch:
    """About `most` of the `allowed` sites, of which half are shared evenly among the species.

    `present` and `absent` are divided by each site's chance of being drawn, so their sums stay.
    """
    rows, present = allowed.nonzero()[:, 0], sites["present"]
    if not most or len(rows) <= most:
        return {key: value[rows] for key, value in sites.items()}
    wanted = most / 2 / present.shape[1] / (allowed.float() @ present).clamp(min=1)
    chance = (present @ wanted + most / 2 / len(rows))[rows].clamp(max=1)
    drawn = torch.tensor(rng.random(len(rows))) < chance
    sample = {key: value[rows[drawn]] for key, value in sites.items()}
    return sample | {key: sample[key] / chance[drawn, None] for key in ("present", "absent")}
