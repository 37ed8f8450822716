"""The loss of a reconstruction."""

from torch import Tensor, nn
from torch.nn import functional as F


class SquaredError(nn.Module):
    """The mean squared difference between a prediction and its target."""

    def forward(self, prediction: Tensor, target: Tensor) -> Tensor:
        return F.mse_loss(prediction, target)
