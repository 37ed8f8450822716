"""What a model sees in training: the extra views that the recipe's augmentations write."""

from typing import Any

import torch
from torch import Tensor, nn

import frame

FILTER_OPTIONS = ("sigma", "magnitude", "source", "target")


@torch.no_grad()
def with_views(
    run: frame.Run, batch: frame.Batch
) -> tuple[frame.Batch, frame.Batch, dict[str, Tensor]]:
    """The model's outputs, the batch with its views, and each new image under a caption.

    The samples themselves stay unaugmented, so that all the pictures of one line up.
    """
    offered = {**run.facts, "shapes": run.shapes, "seed": run.recipe["seed"], "restoring": True}

    def written(spec: dict[str, Any]) -> frame.Batch:
        augment = run.registry.build("augmentation", spec, **offered)
        if getattr(augment, "per_sample", False):
            return {}
        return {key: value for key, value in augment(batch).items() if key not in batch}

    captioned = {}
    for spec in run.recipe.get("augment", {}).values():
        new = written(spec)
        for key in filter(lambda key: is_image(new[key]), new):
            if spec["use"] == "fft_mix":
                options = {name: spec[name] for name in FILTER_OPTIONS if name in spec}
                captioned["high-pass"] = written({"use": "fft_highpass", **options})[key]
            caption = {"fft_mix": "mix", "fft_highpass": "high-pass"}.get(spec["use"], key)
            captioned[caption] = new[key]
        batch = batch | new
    device = device_of(run.model)
    outputs = run.model({key: value.to(device) for key, value in batch.items()})
    return {key: value.cpu() for key, value in outputs.items()}, batch, captioned


def is_image(value: Tensor) -> bool:
    return value.ndim == 4 and value.is_floating_point()


def device_of(model: nn.Module) -> torch.device:
    return next(model.parameters(), torch.empty(0)).device
