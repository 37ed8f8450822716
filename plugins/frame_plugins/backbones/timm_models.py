"""Any timm model as a backbone."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import timm
import torch
from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt
from timm.models.vision_transformer import Block, VisionTransformer
from torch import Tensor, nn

from frame import FrameError, note, suggest
from frame_plugins.backbones.checkpoints import PUBLISHED, create
from frame_plugins.backbones.normalise import Normalise
from frame_plugins.backbones.vit import ViT


def _known(name: str) -> str:
    architecture, _, tag = name.partition(".")
    if name not in PUBLISHED and not (
        timm.is_model(architecture)
        and (not tag or name in timm.list_pretrained(architecture + "*"))
    ):
        names = [*PUBLISHED, *timm.list_models(), *timm.list_pretrained()]
        hint = suggest(name, names)
        raise ValueError(
            f"no model '{name}'; {hint if len(hint) < 200 else 'see timm.list_models()'}"
        )
    return name


def timm_backbone(
    channels: int,
    size: tuple[int, int],
    restoring: bool = False,
    *,
    name: Annotated[str, AfterValidator(_known)],
    weights: Literal["pretrained", "random"] = "pretrained",
    file: Path | None = None,
    drop_path: Annotated[float, Field(ge=0, lt=1)] = 0.0,
    checkpointing: bool = False,
    blocks: PositiveInt | None = None,
    frozen: PositiveInt | None = None,
    stride: PositiveInt | None = None,
    attention: Literal["last", "rollout"] = "last",
    norm_eps: PositiveFloat | None = None,
) -> nn.Module:
    """A timm model, or DINOv2, Google's ViT or MAE by its name on Hugging Face.

    `file` takes the weights from a local .safetensors file, in timm's or transformers' format.
    `checkpointing` saves memory by computing activations again. For a plain vision transformer,
    `blocks` keeps only the first so many, `frozen` leaves the embedding and the first so many
    untrained, a `stride` under the patch size overlaps the patches, and `attention` is what a
    selector sees: the last block's, or its rollout over all blocks.
    """
    architecture, published_eps = PUBLISHED.get(name, (name, None))
    settings: dict[str, Any] = {"num_classes": 0, "in_chans": 3 if channels == 1 else channels}
    if drop_path:
        settings["drop_path_rate"] = drop_path
    sketch = _sketch(architecture)
    plain = _is_plain_transformer(sketch)
    if plain:
        patch = sketch.patch_embed.patch_size[0]
        settings["dynamic_img_size"] = False
        if min(size) < patch:
            raise FrameError(f"data.size is {min(size)}, less than one {patch} px patch of {name}")
        # timm sizes the position table by whole patches, so ask for the size with the same grid.
        settings["img_size"] = [((side - patch) // (stride or patch) + 1) * patch for side in size]
    elif sketch.pretrained_cfg.get("fixed_input_size"):
        settings["img_size"] = tuple(size)

    source = None if restoring else file or (name if weights == "pretrained" else None)
    model = create(architecture, source, settings)
    if not restoring:
        origin = "random weights" if source is None else f"weights from {file or 'the hub'}"
        cut = f" It is cut after block {blocks}." * bool(plain and blocks)
        cut += f" It is frozen up to block {frozen}." * bool(plain and frozen)
        note(f"Backbone: {name}, with {origin}.{cut}")
    if eps := norm_eps or published_eps:
        for module in model.modules():
            if isinstance(module, nn.LayerNorm):
                module.eps = eps
    normalise = Normalise(model.pretrained_cfg, settings["in_chans"])
    if plain:
        vit = ViT(model, normalise, blocks, stride, attention == "rollout", checkpointing)
        if frozen:
            vit.freeze(frozen)
        return vit
    if (blocks or frozen or stride) and not restoring:
        note(f"{name} is no plain transformer, so `blocks`, `frozen` and `stride` do not apply.")
    if checkpointing:
        model.set_grad_checkpointing()
    return Pooled(model, normalise)


@cache
def _sketch(architecture: str) -> Any:
    """The model's structure, with no weights. Building even that is slow."""
    with torch.device("meta"):
        return timm.create_model(architecture)


def _is_plain_transformer(model: nn.Module) -> bool:
    return (
        type(model) is VisionTransformer
        and model.global_pool == "token"
        and type(model.blocks[0]) is Block
        and isinstance(getattr(model.patch_embed, "proj", None), nn.Conv2d)
        and not hasattr(model.patch_embed, "backbone")
    )


class Pooled(nn.Module):
    """A model that gives one feature for each image, and no tokens."""

    def __init__(self, model: Any, normalise: Normalise) -> None:
        super().__init__()
        self.normalise, self.model = normalise, model
        self.width: int = getattr(model, "head_hidden_size", model.num_features)

    def forward(self, image: Tensor) -> Tensor:
        return self.model(self.normalise(image))
