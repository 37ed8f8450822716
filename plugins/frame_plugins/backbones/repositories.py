"""Models that timm has saved, on Hugging Face or in a local folder."""

import json
import os
from pathlib import Path
from typing import Any, Self

import timm
from huggingface_hub import hf_hub_download
from pydantic import PositiveInt, model_validator
from torch import Tensor

from frame import FrameError, Options
from frame_plugins.backbones.checkpoints import read_weights, unavailable

HUB, FOLDER = ("hf-hub:", "hf_hub:"), "local-dir:"


class Repository(Options):
    """What its `config.json` says. A run keeps this, and so opens without the repository."""

    source: str
    architecture: str
    arguments: dict[str, Any]
    mean: list[float]
    std: list[float]
    size: PositiveInt
    licence: str | None = None

    @model_validator(mode="after")
    def _only_a_structure(self) -> Self:
        """A run from a stranger holds these, so they must not make timm read a file."""
        loads = [key for key in self.arguments if key.startswith(("pretrained", "checkpoint_path"))]
        if loads or not timm.is_model(self.architecture) or ":" in self.architecture:
            raise ValueError(f"'{(loads or [self.architecture])[0]}' is no part of an architecture")
        return self

    def read(self) -> dict[str, Tensor]:
        if self.source.startswith(FOLDER):
            return read_weights(Path(self.source.removeprefix(FOLDER), "model.safetensors"))
        try:
            return timm.models.load_state_dict_from_hf(
                self.source[len(HUB[0]) :], weights_only=True
            )
        except Exception as error:
            raise unavailable(self.source, error) from error


def source_of(name: str) -> str | None:
    """The name as `hf-hub:ID` or `local-dir:ABSOLUTE PATH`, if it means a repository."""
    if name.startswith(HUB):
        return name
    folder = Path(os.path.expanduser(name.removeprefix(FOLDER)))  # noqa: PTH111 - or ~typo raises
    local = name.startswith(FOLDER) or (folder / "config.json").is_file()
    return f"{FOLDER}{folder.absolute()}" if local else None


def describe(source: str) -> Repository:
    if source.startswith(FOLDER):
        file = Path(source.removeprefix(FOLDER), "config.json")
    else:
        name, _, revision = source[len(HUB[0]) :].partition("@")
        try:
            file = Path(hf_hub_download(name, "config.json", revision=revision or None))
        except Exception as error:
            raise unavailable(source, error) from error
    try:
        config = json.loads(file.read_bytes())
        architecture = config["architecture"]
        known = timm.get_pretrained_cfg(architecture, allow_unregistered=False)
        usual = known.to_dict() if known else {}
        own = config.get("pretrained_cfg", config)
        pooling = {key: config[key] for key in ("global_pool",) if config.get(key)}
        return Repository(
            source=source,
            architecture=architecture,
            arguments=pooling | config.get("model_args", {}),
            mean=(usual | own)["mean"],
            std=(usual | own)["std"],
            size=(usual | own)["input_size"][-1],
            licence=own.get("license"),
        )
    except (OSError, ValueError, KeyError, TypeError, RuntimeError) as error:
        raise FrameError(
            f"{source} is no model that timm has saved, with a config.json that names its"
            f" architecture: {error!r}"
        ) from error
