"""A model joined to its weighted losses."""

from collections.abc import Mapping
from typing import cast

import torch
from torch import Tensor, nn

from frame.config.schema import Wiring
from frame.contracts.components import Batch, Progress
from frame.training.distributed import whole_batch
from frame.training.misfits import blaming


class Objective(nn.Module):
    """`objective(batch)` is the sum of the current stage's weighted losses on `model(batch)`."""

    def __init__(
        self, model: nn.Module, losses: Mapping[str, nn.Module], wiring: Mapping[str, Wiring]
    ) -> None:
        super().__init__()
        self.model = model
        # Not a ModuleDict, which refuses names such as "train" or "type".
        self.losses = nn.Module()
        self.losses._modules.update(losses)
        self._wiring = dict(wiring)
        self._weights = {name: each.weight for name, each in wiring.items()}
        self._active = list(losses)
        self._latest: dict[str, Tensor] = {}

    def forward(self, batch: Batch) -> Tensor:
        values = {**batch, **self.model(batch)}
        needed = dict.fromkeys(key for name in self._active for key in self._wiring[name].inputs)
        inputs = {key: whole_batch(_full_precision(values[key])) for key in needed}
        with torch.autocast(batch["index"].device.type, enabled=False):
            terms = {name: self._term(name, inputs) for name in self._active}
        self._latest = {name: term.detach() for name, term in terms.items()}
        return torch.stack([self._weights[name] * term for name, term in terms.items()]).sum()

    def _term(self, name: str, inputs: Mapping[str, Tensor]) -> Tensor:
        keys, loss = self._wiring[name].inputs, cast(nn.Module, self.losses._modules[name])
        with blaming(f"losses.{name}", {k: inputs[k] for k in keys}, "Check its `inputs`."):
            return loss(*(inputs[key] for key in keys))

    def set_progress(self, progress: Progress) -> None:
        for name, each in self._wiring.items():
            if each.ramp_epochs:
                self._weights[name] = each.weight * min(1, (progress.epoch + 1) / each.ramp_epochs)


def _full_precision(value: Tensor) -> Tensor:
    return value.float() if value.dtype in (torch.float16, torch.bfloat16) else value
