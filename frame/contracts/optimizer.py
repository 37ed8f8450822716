"""The contract of an optimizer, which alone needs torch to be imported."""

import torch

from frame.contracts.kinds import contract


@contract("optimizer")
class Optimizer(torch.optim.Optimizer):
    """Any torch optimizer. Offered `parameters`, by name, the frozen ones too.

    It is also offered `resuming`, which is true when the run has begun and its recipe is fixed.
    """
