"""What some models need of their backbone, beyond its contract. Each is met by shape."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

from torch import Tensor

from frame import Backbone, Factory, FrameError
from frame_wildlife.nn import ViT, backbone_for


@runtime_checkable
class MapBackbone(Backbone, Protocol):
    """A backbone that also gives its features before pooling."""

    def feature_map(self, image: Tensor) -> Tensor:
        """[B, D, rows, columns]"""


@runtime_checkable
class TextBackbone(Backbone, Protocol):
    """An image encoder and a text encoder that share a space of `joint_width`, as CLIP's do."""

    joint_width: int

    def see(self, image: Tensor, prompts: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The class token [B, D] and the patches [B, N, D], which attend to `prompts` [B, P, D]."""

    def project(self, feature: Tensor) -> Tensor:
        """An image feature in the shared space."""

    def words(self, text: str) -> Tensor:
        """[L, text width]: a text's embeddings, from its start token to its end token."""

    def read(self, words: Tensor) -> Tensor:
        """[B, L, text width] gives [B, joint width]."""


def require_text(backbone: object) -> Any:
    if not isinstance(backbone, TextBackbone):
        raise FrameError("this model needs a text encoder; set model.backbone.use=clip")
    return backbone


def transformer_for(backbone: Factory[Backbone], shape: Sequence[int]) -> ViT:
    built = backbone_for(backbone, shape)
    if not isinstance(built, ViT):
        raise FrameError(
            "this model branches at the last block of a plain vision transformer; change"
            " model.backbone to one"
        )
    return built
