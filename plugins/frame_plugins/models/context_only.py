"""Classifying by position and environment, with no image."""

from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveInt
from torch import Tensor, nn

from frame import Batch, Options
from frame_plugins.models.context import ContextMLP
from frame_plugins.models.parts import Shapes


class ContextNetwork(Options):
    width: PositiveInt = 256
    blocks: NonNegativeInt = 4
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.5


def context_classifier(shapes: Shapes, classes: int, network: ContextNetwork) -> nn.Sequential:
    encoder = ContextMLP(shapes["context"][0], **dict(network))
    return nn.Sequential(encoder, nn.Linear(network.width, classes))


class ContextOnly(nn.Module):
    """A residual MLP on position and environment alone. Outputs `embedding` and `logits`."""

    def __init__(
        self,
        shapes: Shapes,
        classes: int,
        *,
        context: ContextNetwork = ContextNetwork(),  # noqa: B008
    ) -> None:
        super().__init__()
        self.context, self.classifier = context_classifier(shapes, classes, context)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        encoded = self.context(batch["context"])
        return {"embedding": encoded, "logits": self.classifier(encoded)}
