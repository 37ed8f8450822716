"""What a model reads of a batch: the views that training adds, and the patches that it keeps."""

import inspect
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

import frame
from frame_wildlife.reports.pictures import is_image
from frame_wildlife.reports.scoring import offered


@runtime_checkable
class Gridded(Protocol):
    """A model whose outputs `attention`, `kept` and `KEY_kept` number the patches of its `grid`."""

    grid: frame.Grid


@dataclass
class Kept:
    image: str
    """The key of the image whose patches these are."""
    patches: Tensor
    """[B, K]"""
    in_scoring: bool
    """Or else only in training."""

    def mask(self, grid: frame.Grid) -> Tensor:
        """[B, N]"""
        return torch.zeros(len(self.patches), grid.size).scatter(1, self.patches, 1)


@torch.no_grad()
def with_views(run: frame.Run, batch: frame.Batch) -> tuple[frame.Batch, dict[str, str]]:
    """The batch with what the recipe's augmentations add to it, and what each new image is.

    The samples themselves stay unaugmented, so that all the pictures of one line up.
    """
    views: dict = {}
    for spec in run.recipe["augment"].values():
        augment = run.registry.build("augmentation", spec, **offered(run))
        if not frame.runs_in_loader(augment):
            new = {key: value for key, value in augment(batch).items() if key not in batch}
            about = purpose(run, "augmentation", spec["use"])
            views |= {key: about for key, value in new.items() if is_image(value)}
            batch = batch | new
    return batch, views


@torch.no_grad()
def outputs_of(model: nn.Module, batch: frame.Batch) -> frame.Batch:
    outputs = model({key: value.to(frame.device_of(model)) for key, value in batch.items()})
    return {key: value.cpu() for key, value in outputs.items()}


def selections(
    scoring: frame.Batch, training: frame.Batch, images: list[str], grid: frame.Grid
) -> list[Kept]:
    """From the outputs without and with the views. To keep every patch is no selection."""
    outputs = training | scoring
    found = [
        Kept(image, outputs[name], name in scoring)
        for name, image in [("kept", images[0]), *((f"{key}_kept", key) for key in images)]
        if name in outputs
    ]
    return [kept for kept in found if not kept.mask(grid).all()]


def on_animal(kept: Tensor, animals: list[Tensor], grid: frame.Grid) -> tuple[float, float]:
    """Of the patches `kept` [B, N], and of all, the share that lie at least half on the animal."""
    # Enlarged first, so that a coarse mask's cells fall evenly on the patches.
    size = (8 * grid.rows, 8 * grid.columns)
    fine = [F.interpolate(each.float()[None, None], size, mode="area") for each in animals]
    on = F.avg_pool2d(torch.cat(fine), 8).flatten(1) >= 0.5
    return float((kept * on).sum() / kept.sum()), float(on.float().mean())


def purpose(run: frame.Run, kind: str, name: str) -> str:
    """A component's name, with the first paragraph of its docstring."""
    text = inspect.cleandoc(run.registry.find(kind, name).load().__doc__ or "")
    summary = " ".join(text.partition("\n\n")[0].replace("`", "").split())
    return f"{name}: {summary}" if summary else f"{name}."
