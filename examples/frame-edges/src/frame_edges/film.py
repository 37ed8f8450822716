from torch import Tensor, nn


class FiLM(nn.Module):
    """Feature-wise linear modulation: the context scales and shifts each channel."""

    def __init__(self, width: int, context_width: int) -> None:
        super().__init__()
        self.generate = nn.Linear(context_width, 2 * width)

    def forward(self, x: Tensor, context: Tensor) -> Tensor:
        scale, shift = self.generate(context)[:, None].chunk(2, dim=2)
        return x * (1 + scale) + shift
