"""The network that reads position and environment."""

from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveInt
from torch import Tensor, nn

from frame import Options
from frame_plugins.models.parts import Shapes


class ContextNetwork(Options):
    width: PositiveInt = 256
    blocks: NonNegativeInt = 4
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.5


def context_classifier(shapes: Shapes, classes: int, network: ContextNetwork) -> nn.Sequential:
    encoder = ContextMLP(shapes["context"][0], **dict(network))
    return nn.Sequential(encoder, nn.Linear(network.width, classes))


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
