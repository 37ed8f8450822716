"""Pretrained weights: finding them, converting transformers' format, and loading them strictly."""

import re
from pathlib import Path
from textwrap import shorten
from typing import Any

import timm
import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors.torch import load_file
from torch import Tensor

from frame import FrameError
from frame_plugins.backbones.prefixes import unprefixed

# Repository: timm's architecture with the same input statistics, and the LayerNorm epsilon.
PUBLISHED: dict[str, tuple[str, float | None]] = {
    "facebook/dinov2-small": ("vit_small_patch14_dinov2.lvd142m", None),
    "facebook/dinov2-base": ("vit_base_patch14_dinov2.lvd142m", None),
    "facebook/dinov2-large": ("vit_large_patch14_dinov2.lvd142m", None),
    "google/vit-base-patch16-224": ("vit_base_patch16_224.orig_in21k_ft_in1k", 1e-12),
    "facebook/vit-mae-base": ("vit_base_patch16_224.mae", 1e-12),
    "facebook/vit-mae-large": ("vit_large_patch16_224.mae", 1e-12),
    "facebook/vit-mae-huge": ("vit_huge_patch14_224.mae", 1e-12),
}

_UNUSED = re.compile(r"(decoder|classifier|pooler)\.|embeddings\.mask_token")
_RENAMES = {
    r"embeddings\.cls_token": "cls_token",
    r"embeddings\.position_embeddings": "pos_embed",
    r"embeddings\.patch_embeddings\.projection": "patch_embed.proj",
    r"^layernorm\.": "norm.",
    r"encoder\.layer\.": "blocks.",
    r"layernorm_before": "norm1",
    r"layernorm_after": "norm2",
    r"attention\.output\.dense": "attn.proj",
    r"attention\.attention": "attn",
    r"intermediate\.dense": "mlp.fc1",
    r"output\.dense": "mlp.fc2",
    r"layer_scale(\d)\.lambda1": r"ls\1.gamma",
}


def create(
    architecture: str,
    source: str | Path | None,
    settings: dict[str, Any],
    state: dict[str, Tensor] | None = None,
) -> Any:
    """A timm model with the weights of a file or a published name, or else random ones.

    `state` holds the source's weights, where they have been read already.
    """
    if source is None:
        return timm.create_model(architecture, **settings)
    overlay = None
    if state or isinstance(source, Path) or source in PUBLISHED:
        # timm stops checking the keys once it has a classifier to drop, so drop that here.
        heads = timm.get_pretrained_cfg_value(architecture, "classifier") or ()
        prefixes = tuple(f"{head}." for head in ([heads] if isinstance(heads, str) else heads))
        state = state or read_weights(source)
        if isinstance(source, Path):
            state = unprefixed(state, ["embeddings.cls_token"], source)
            state = unprefixed(state, _keys(architecture, settings), source)
        state = from_transformers(state)
        state = {key: tensor for key, tensor in state.items() if not key.startswith(prefixes)}
        overlay = {"state_dict": state, "num_classes": 0, "custom_load": False}
    try:
        return timm.create_model(architecture, True, pretrained_cfg_overlay=overlay, **settings)
    except Exception as error:
        if overlay is None:
            raise unavailable(str(source), error) from error
        # Each of torch's lines is cut, since the missing keys come first and may be hundreds.
        reason = " ".join(shorten(line, 200) for line in str(error).splitlines()[:4])
        raise FrameError(f"the weights of {source} do not fit {architecture}: {reason}") from error


def _keys(architecture: str, settings: dict[str, Any]) -> list[str]:
    with torch.device("meta"):
        return list(timm.create_model(architecture, **settings).state_dict())


def from_transformers(state: dict[str, Tensor]) -> dict[str, Tensor]:
    """The same weights under timm's names. Those already in timm's format pass unchanged."""
    if not any("embeddings.cls_token" in key for key in state):
        return state
    renamed = {}
    for key, tensor in state.items():
        key = re.sub(r"^(vit|dinov2)\.", "", key)
        if not _UNUSED.match(key):
            for old, new in _RENAMES.items():
                key = re.sub(old, new, key)
            renamed[key] = tensor
    for key in [key for key in renamed if ".query." in key]:
        parts = [renamed.pop(key.replace("query", part)) for part in ("query", "key", "value")]
        renamed[key.replace("query", "qkv")] = torch.cat(parts)
    return renamed


def read_weights(source: str | Path) -> dict[str, Tensor]:
    if isinstance(source, str):
        cached = try_to_load_from_cache(source, "model.safetensors")
        try:
            source = (
                cached if isinstance(cached, str) else hf_hub_download(source, "model.safetensors")
            )
        except Exception as error:
            raise unavailable(source, error) from error
    try:
        return load_file(source)
    except Exception as error:
        raise FrameError(
            f"cannot read weights from {source}: {error}. Only .safetensors files are read, since"
            " a pickle can run code."
        ) from error


def unavailable(name: str, error: Exception) -> FrameError:
    reason = str(error).strip().partition("\n")[0]
    return FrameError(
        f"cannot get the pretrained weights of {name} ({reason}). Give the backbone a local"
        " `file`, or set its `weights` to random."
    )


def provenance(name: str, file: Path | None, licence: str | None) -> str:
    """For the model card. The published `licence` says nothing of a user's own `file`."""
    terms = f"under the licence {licence}" if licence and not file else "whose terms are not known"
    return f"{file or name}, {terms}"
