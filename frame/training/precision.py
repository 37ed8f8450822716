"""Applying a model in half precision."""

import torch
from torch import nn

from frame.contracts.components import Batch
from frame.training.hardware import DTYPES, choose_device, choose_precision, device_of

# Below this, reading the data takes the time, and half precision would only lose digits.
LARGE_PARAMETERS = 5_000_000


def accelerated(model: nn.Module) -> nn.Module:
    """On the best device here, in the precision that is quickest on it."""
    return in_precision(model.to(choose_device()), "auto")


def in_precision(model: nn.Module, wanted: str) -> nn.Module:
    """The model itself in float32, and otherwise one around it whose outputs still are."""
    device = device_of(model)
    if wanted == "auto" and sum(each.numel() for each in model.parameters()) < LARGE_PARAMETERS:
        return model
    dtype = DTYPES[choose_precision(wanted, device)]
    return model if dtype == torch.float32 else _Autocast(model, device, dtype).eval()


class _Autocast(nn.Module):
    def __init__(self, model: nn.Module, device: torch.device, dtype: torch.dtype) -> None:
        super().__init__()
        self.model, self.autocast = model, torch.autocast(device.type, dtype)

    def forward(self, batch: Batch) -> Batch:
        with self.autocast:
            outputs = self.model(batch)
        return {k: v.float() if v.is_floating_point() else v for k, v in outputs.items()}
