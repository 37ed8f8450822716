"""Classifying by position and environment, with no image."""

from torch import Tensor, nn

from frame import Batch, Factory
from frame_wildlife.nn import ContextNetwork, Head, Shapes, context_classifier


class ContextOnly(nn.Module):
    """A residual MLP on position and environment alone. Outputs `embedding` and `logits`.

    A `head` takes the place of its one linear layer.
    """

    def __init__(
        self,
        shapes: Shapes,
        classes: int,
        *,
        context: ContextNetwork = ContextNetwork(),  # noqa: B008
        head: Factory[Head] | None = None,
    ) -> None:
        super().__init__()
        self.context, self.classifier = context_classifier(shapes, classes, context)
        self.head = head and head(width=context.width)
        if head:
            del self.classifier

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        encoded = self.context(batch["context"])
        if self.head:
            return {"embedding": encoded, **self.head(encoded, batch["context"])}
        return {"embedding": encoded, "logits": self.classifier(encoded)}
