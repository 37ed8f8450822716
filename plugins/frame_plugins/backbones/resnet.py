"""A timm ResNet with the changes that re-identification methods make to it."""

from pathlib import Path
from typing import Annotated, Any, Literal

import timm
from pydantic import AfterValidator, NonNegativeInt, PositiveInt
from timm.layers import BlurPool2d
from torch import Tensor, nn

from frame import FrameError, note, suggest
from frame_plugins.backbones.checkpoints import create, provenance
from frame_plugins.backbones.normalise import Normalise
from frame_plugins.backbones.resnet_layers import BatchInstanceNorm, GeM, NonLocal

PerStage = tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt, NonNegativeInt]


def _known(name: str) -> str:
    names = [
        *timm.list_models(module="resnet"),
        *timm.list_models(module="resnet", pretrained=True),
    ]
    if name not in names:
        hint = suggest(name, names)
        raise ValueError(f"no ResNet '{name}'; {hint if len(hint) < 200 else 'try resnet50'}")
    return name


class ResNet(nn.Module):
    """A timm ResNet that also gives its feature map.

    A `last_stride` of 1 doubles the map's sides. `non_local` says, for each of the four stages, how
    many of its last blocks are followed by a non-local block, which starts as the identity and
    works at `non_local_width`, or else at half of its input's. `norm: batch_instance` makes each
    norm ρ·BN + (1 − ρ)·IN, with a ρ for each channel that starts at 1. The instance norm's scale
    and shift are `copied` from the batch norm, or `fresh`. The power of `gem` pooling starts at 3.
    `file` takes the weights from a local .safetensors file.
    """

    def __init__(
        self,
        channels: int,
        restoring: bool = False,
        *,
        name: Annotated[str, AfterValidator(_known)] = "resnet50.a1_in1k",
        weights: Literal["pretrained", "random"] = "pretrained",
        file: Path | None = None,
        last_stride: Literal[1, 2] = 1,
        non_local: PerStage = (0, 0, 0, 0),
        non_local_width: PositiveInt | None = None,
        norm: Literal["batch", "batch_instance"] = "batch",
        instance_affine: Literal["copied", "fresh"] = "copied",
        pooling: Literal["average", "gem"] = "average",
    ) -> None:
        super().__init__()
        channels = 3 if channels == 1 else channels
        source = None if restoring else file or (name if weights == "pretrained" else None)
        model = create(name, source, {"num_classes": 0, "in_chans": channels})
        if not restoring:
            origin = "random weights" if source is None else f"weights from {file or 'the hub'}"
            note(f"Backbone: {name}, with {origin}.")
        if last_stride == 1:
            _remove_stride(model.layer4[0])
        if norm == "batch_instance":
            for path, module in list(model.named_modules()):
                if isinstance(module, nn.BatchNorm2d):
                    model.set_submodule(path, BatchInstanceNorm(module, instance_affine == "fresh"))
        for number, count in enumerate(non_local, 1):
            stage = model.get_submodule(f"layer{number}")
            if count > len(stage):
                raise FrameError(
                    f"model.backbone.non_local asks for {count} blocks in stage {number}, and"
                    f" {name} has {len(stage)} there"
                )
            for place in range(len(stage) - count, len(stage)):
                width = model.feature_info[number]["num_chs"]
                stage[place] = nn.Sequential(stage[place], NonLocal(width, non_local_width))
        self.normalise = Normalise(model.pretrained_cfg, channels)
        self.model: Any = model
        self.pool = GeM() if pooling == "gem" else nn.AdaptiveAvgPool2d(1)
        self.width: int = model.num_features
        if file or weights == "pretrained":
            self.provenance = provenance(name, file, model.pretrained_cfg.get("license"))

    def forward(self, image: Tensor) -> Tensor:
        return self.pool(self.feature_map(image)).flatten(1)

    def feature_map(self, image: Tensor) -> Tensor:
        """[B, D, rows, columns]"""
        return self.model.forward_features(self.normalise(image))


def _remove_stride(block: nn.Module) -> None:
    for path, module in list(block.named_modules()):
        if isinstance(module, nn.Conv2d):
            module.stride = (1, 1)
        elif isinstance(module, nn.AvgPool2d | BlurPool2d):
            block.set_submodule(path, nn.Identity())
