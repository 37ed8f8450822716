"""The network that reads position and environment."""

from torch import Tensor, nn


class ContextMLP(nn.Module):
    """A linear layer, then residual blocks of two layers with dropout."""

    def __init__(
        self, inputs: int, width: int = 256, blocks: int = 4, dropout: float = 0.5
    ) -> None:
        super().__init__()
        self.enter = nn.Sequential(nn.Linear(inputs, width), nn.ReLU())
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.Linear(width, width),
                nn.ReLU(),
                nn.Dropout(dropout),
                nn.Linear(width, width),
                nn.ReLU(),
            )
            for _ in range(blocks)
        )

    def forward(self, context: Tensor) -> Tensor:
        encoded = self.enter(context)
        for block in self.blocks:
            encoded = encoded + block(encoded)
        return encoded
