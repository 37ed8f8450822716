"""CLIP's two encoders, from open_clip, opened up so that both can take learnt tokens."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import open_clip
import torch
from open_clip.pretrained import download_pretrained
from pydantic import AfterValidator
from torch import Tensor, nn

from frame import FrameError, note, suggest
from frame_plugins.backbones.checkpoints import provenance, read_weights, unavailable
from frame_plugins.backbones.normalise import Normalise
from frame_plugins.backbones.prefixes import prefixes_of

_TINY = {
    "embed_dim": 16,
    "vision_cfg": {"layers": 2, "width": 32, "head_width": 16, "patch_size": 16},
    "text_cfg": {"layers": 2, "width": 16, "heads": 2},
}
_PLAIN_KEYS = {
    "vision_cfg": {"image_size", "layers", "width", "head_width", "patch_size", "mlp_ratio"},
    "text_cfg": {"context_length", "vocab_size", "layers", "width", "heads"},
}
_STATISTICS = {"mean": open_clip.OPENAI_DATASET_MEAN, "std": open_clip.OPENAI_DATASET_STD}


def _is_plain(name: str) -> bool:
    """Whether it has OpenAI's design: a ViT with a class token, and a causal text encoder."""
    config = open_clip.get_model_config(name)
    return (
        name.startswith("ViT")
        and config.keys() <= {"embed_dim", "quick_gelu", *_PLAIN_KEYS}
        and all(config[tower].keys() <= keys for tower, keys in _PLAIN_KEYS.items())
    )


def _known(name: str) -> str:
    names = ["tiny", *filter(_is_plain, open_clip.list_models())]
    if name not in names:
        raise ValueError(f"no CLIP of OpenAI's design is called '{name}'; {suggest(name, names)}")
    return name


class Clip(nn.Module):
    """A CLIP vision transformer and its text encoder, by open_clip's `name` and pretraining `tag`.

    `file` takes the weights from a local .safetensors file in open_clip's format. The name `tiny`
    is a small model for tests, and has no pretrained weights. Needs the extra `clip`.
    """

    def __init__(
        self,
        channels: int,
        size: tuple[int, int],
        restoring: bool = False,
        *,
        name: Annotated[str, AfterValidator(_known)] = "ViT-B-16",
        tag: str = "openai",
        weights: Literal["pretrained", "random"] = "pretrained",
        file: Path | None = None,
    ) -> None:
        super().__init__()
        if channels not in (1, 3):
            raise FrameError(f"CLIP reads grey or colour images, and these have {channels} bands")
        published = open_clip.get_pretrained_cfg(name, tag)
        tags = open_clip.list_pretrained_tags_by_model(name) if name != "tiny" else []
        if tags and not published:
            raise FrameError(f"model.backbone.tag: {name} has no '{tag}'; {suggest(tag, tags)}")
        config: dict[str, Any] = dict(_TINY if name == "tiny" else open_clip.get_model_config(name))
        config["vision_cfg"] = config["vision_cfg"] | {"image_size": tuple(size)}
        config["quick_gelu"] = config.get("quick_gelu") or published.get("quick_gelu", False)
        if min(size) < (patch := config["vision_cfg"]["patch_size"]):
            raise FrameError(f"data.size is {min(size)}, less than one {patch} px patch of {name}")
        model = open_clip.CLIP(**config)
        if not restoring:
            origin = "random weights"
            if file or weights == "pretrained":
                _load(model, name, file or _download(name, published), users=file is not None)
                origin = f"weights from {file or 'the hub'}"
            note(f"Backbone: CLIP {name}, with {origin}.")

        self.normalise = Normalise(_STATISTICS | published, 3)
        self.image: Any = model.visual
        del model.visual, model.logit_scale
        self.text: Any = model
        self.width: int = config["vision_cfg"]["width"]
        self.joint_width: int = config["embed_dim"]
        if file or weights == "pretrained":
            self.provenance = provenance(f"CLIP {name} ({tag})", file, None)

    def forward(self, image: Tensor) -> Tensor:
        return self.see(image)[0]

    def see(self, image: Tensor, prompts: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The class token [B, D] and the patches [B, N, D], which attend to `prompts` [B, P, D]."""
        tower = self.image
        patches = tower.conv1(self.normalise(image)).flatten(2).mT
        cls = tower.class_embedding.expand(patches.shape[0], 1, -1)
        tokens = tower.ln_pre(torch.cat([cls, patches], dim=1) + tower.positional_embedding)
        if prompts is not None:
            tokens = torch.cat([tokens, prompts], dim=1)
        tokens = tower.ln_post(tower.transformer(tokens))
        return tokens[:, 0], tokens[:, 1 : 1 + patches.shape[1]]

    def project(self, feature: Tensor) -> Tensor:
        """An image feature in the space that it shares with texts."""
        return feature @ self.image.proj

    def words(self, text: str) -> Tensor:
        """[L, text width]: a text's embeddings, from its start token to its end token."""
        tokens = open_clip.tokenize(text, 1000)[0]
        length = int(tokens.argmax()) + 1
        if length > self.text.context_length:
            limit = self.text.context_length
            raise FrameError(f"'{text[:40]}...' has {length} tokens, and CLIP reads only {limit}")
        return self.text.token_embedding(tokens[:length])

    def read(self, words: Tensor) -> Tensor:
        """[B, L, text width] gives [B, joint width]. Attention is causal, so none is padded."""
        tower, length = self.text, words.shape[1]
        tokens = words + tower.positional_embedding[:length]
        tokens = tower.transformer(tokens, attn_mask=tower.attn_mask[:length, :length])
        return tower.ln_final(tokens[:, -1]) @ tower.text_projection


def _download(name: str, published: dict[str, Any]) -> Path:
    advice = "Give the backbone a local `file`, or set its `weights` to random."
    if not published:
        raise FrameError(f"CLIP {name} has no pretrained weights. {advice}")
    try:
        return Path(download_pretrained(published))
    except Exception as error:
        raise unavailable(f"CLIP {name}", error) from error


def _load(model: nn.Module, name: str, file: Path, users: bool) -> None:
    if users and file.suffix != ".safetensors":
        raise FrameError(f"{file}: only .safetensors files are read, since a pickle can run code")
    try:
        open_clip.load_checkpoint(model, str(file), strict=True)
    except Exception as error:
        reason = " ".join(str(error).split())[:400]
        with suppress(Exception):  # It may be no file of weights at all.
            prefix, *_ = prefixes_of(read_weights(file), model.state_dict())
            reason = f"its keys begin with '{prefix}'; save them without that"
        raise FrameError(f"cannot load {file} into CLIP {name}: {reason}") from error
