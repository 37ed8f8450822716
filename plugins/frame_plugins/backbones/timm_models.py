"""Any timm model as a backbone."""

import json
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import timm
import torch
from pydantic import Field, PositiveFloat, PositiveInt, field_validator, model_validator
from timm.layers import PatchEmbed
from timm.models.vision_transformer import Block, VisionTransformer
from torch import Tensor, nn

from frame import FrameError, Inline, Options, note, suggest
from frame_plugins.backbones.checkpoints import PUBLISHED, create, provenance
from frame_plugins.backbones.lora import Lora, adapt
from frame_plugins.backbones.normalise import Normalise
from frame_plugins.backbones.repositories import FOLDER, HUB, Repository, describe, source_of
from frame_wildlife.nn import ViT


class TimmOptions(Options):
    name: str
    weights: Literal["pretrained", "random"] = "pretrained"
    file: Path | None = None
    drop_path: Annotated[float, Field(ge=0, lt=1)] = 0.0
    checkpointing: bool = False
    blocks: PositiveInt | None = None
    frozen: PositiveInt | None = None
    stride: PositiveInt | None = None
    attention: Literal["last", "rollout"] = "last"
    norm_eps: PositiveFloat | None = None
    lora: Lora | None = None
    repository: Repository | None = None

    @field_validator("name")
    @classmethod
    def _known(cls, name: str) -> str:
        if (bare := name.removeprefix(HUB[0])) in PUBLISHED:
            return bare
        architecture, _, tag = name.partition(".")
        if ":" not in name and timm.is_model(architecture):
            if not tag or name in timm.list_pretrained(architecture + "*"):
                return name
        elif source := source_of(name):
            return source
        hint = suggest(name, [*PUBLISHED, *timm.list_models(), *timm.list_pretrained()])
        raise ValueError(
            f"no model '{name}'; {hint if len(hint) < 200 else 'see timm.list_models()'}"
        )

    @model_validator(mode="after")
    def _described(self) -> Self:
        if not self.name.startswith((*HUB, FOLDER)):
            self.repository = None
        elif not self.repository or self.repository.source != self.name:
            try:
                self.repository = describe(self.name)
            except FrameError as error:
                raise ValueError(str(error)) from error
        return self

    def idle_options(self) -> dict[str, str]:
        idle = {}
        if self.file and self.weights == "random":
            idle["weights"] = "`file` gives the weights; delete one of them"
        if not _is_plain_transformer(self.sketch()):
            asked = [key for key in ("blocks", "frozen", "stride") if getattr(self, key)]
            asked += ["attention"] * (self.attention != "last")
            reason = f"{self.name} is no plain transformer; delete it"
            idle |= dict.fromkeys(asked, reason)
        return idle

    def sketch(self) -> Any:
        if self.repository:
            return _sketch(self.repository.architecture, json.dumps(self.repository.arguments))
        return _sketch(PUBLISHED.get(self.name, (self.name,))[0], "{}")

    def wishes(self) -> dict[str, int]:
        return {"data.size": self.repository.size} if self.repository else {}


def timm_backbone(
    channels: int, size: tuple[int, int], restoring: bool = False, *, options: Inline[TimmOptions]
) -> nn.Module:
    """A timm model, or DINOv2, Google's ViT or MAE by its name on Hugging Face.

    The `name` may also be `hf-hub:ID`, or a folder that timm has saved. Its own normalisation then
    applies, and its own size unless you set `data.size`; `repository` is filled in from it.

    `file` takes the weights from a local .safetensors file, in timm's or transformers' format, and
    with or without a prefix such as `model.` on each key.
    `checkpointing` saves memory by computing activations again. For a plain vision transformer,
    `blocks` keeps only the first so many, `frozen` leaves the embedding and the first so many
    untrained, a `stride` under the patch size overlaps the patches, and `attention` is what a
    selector sees: the last block's, or its rollout over all blocks.

    `lora` freezes the backbone, and trains an update of that `rank` to each linear layer past the
    `frozen` blocks, or to those whose names end in one of `targets`. The update is scaled by
    `alpha` / `rank`, which is 1 by default. It needs the extra `lora`.
    """
    name, file, repository = options.name, options.file, options.repository
    architecture, published_eps = PUBLISHED.get(name, (name, None))
    settings: dict[str, Any] = {}
    if repository:
        architecture, settings = repository.architecture, dict(repository.arguments)
    sketch = options.sketch()
    settings |= {"num_classes": 0, "in_chans": 3 if channels == 1 else channels}
    if options.drop_path:
        settings["drop_path_rate"] = options.drop_path
    blocks, frozen, stride = options.blocks, options.frozen, options.stride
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

    published = options.weights == "pretrained" and not file
    source = None if restoring else file or (name if published else None)
    state = repository.read() if repository and source == name else None
    try:
        model = create(architecture, source, settings, state)
    except TypeError as error:
        if "drop_path_rate" not in str(error):
            raise
        raise FrameError(f"{name} has no `drop_path`; set it to 0") from error
    if not restoring:
        origin = "random weights" if source is None else f"weights from {file or 'the hub'}"
        origin = "its own weights" if state else origin
        cut = f" It is cut after block {blocks}." * bool(plain and blocks)
        cut += f" It is frozen up to block {frozen}." * bool(plain and frozen)
        note(f"Backbone: {name}, with {origin}.{cut}")
    if eps := options.norm_eps or published_eps:
        for module in model.modules():
            if isinstance(module, nn.LayerNorm):
                module.eps = eps
    statistics = repository.model_dump() if repository else model.pretrained_cfg
    normalise = Normalise(statistics, settings["in_chans"])
    built: Any
    if plain:
        rollout = options.attention == "rollout"
        built = ViT(model, normalise, blocks, stride, rollout, options.checkpointing)
        if frozen:
            built.freeze(frozen)
    else:
        if (blocks or frozen or stride) and not restoring:
            note(
                f"{name} is no plain transformer, so `blocks`, `frozen` and `stride` do not apply."
            )
        if options.checkpointing:
            try:
                model.set_grad_checkpointing()
            except (AssertionError, AttributeError) as error:  # How timm says that it has none.
                raise FrameError(f"{name} has no `checkpointing`; set it to false") from error
        built = Pooled(model, normalise)
    if options.lora:
        adapt(model, options.lora, restoring)
    if file or published:
        licence = repository.licence if repository else model.pretrained_cfg.get("license")
        built.provenance = provenance(name, file, licence)
    return built


@cache
def _sketch(architecture: str, arguments: str) -> Any:
    """The model's structure, with no weights. Building even that is slow."""
    with torch.device("meta"):
        return timm.create_model(architecture, **json.loads(arguments))


def _is_plain_transformer(model: nn.Module) -> bool:
    return (
        type(model) is VisionTransformer
        and model.global_pool == "token"
        and type(model.blocks[0]) is Block
        and isinstance(model.patch_embed, PatchEmbed)
    )


class Pooled(nn.Module):
    """A model that gives one feature for each image, and no tokens."""

    def __init__(self, model: Any, normalise: Normalise) -> None:
        super().__init__()
        self.normalise, self.model = normalise, model
        self.width: int = model.head_hidden_size

    def forward(self, image: Tensor) -> Tensor:
        return self.model(self.normalise(image))
