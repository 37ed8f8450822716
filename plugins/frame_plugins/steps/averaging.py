"""Weight averaging (Izmailov et al. 2018)."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any

import torch
from pydantic import Field
from torch import Tensor

from frame import Batch, Objective, Progress, Step


class WeightAverage(Step):
    """The usual step. The stage ends on the mean of the weights after each step from `start` on.

    `start` is a share of the stage. The running statistics of batch norms are averaged too.
    """

    def __init__(
        self, objective: Objective, *, start: Annotated[float, Field(ge=0, lt=1)] = 0.5
    ) -> None:
        super().__init__(objective)
        self.start, self.begun, self.count = start, start == 0, 0
        self.means: dict[str, Tensor] = {}

    def set_progress(self, progress: Progress) -> None:
        self.begun = progress.fraction >= self.start

    def updates(self, batches: list[Batch]) -> Iterator[tuple[str, Callable[[Batch], Tensor]]]:
        yield from super().updates(batches)
        if self.begun:
            self.count += 1
            for name, value in self._weights().items():
                mean = self.means.get(name)
                self.means[name] = value.clone() if mean is None else mean.to(value.device)
                self.means[name].lerp_(value, 1 / self.count)

    def finish(self) -> None:
        self.objective.load_state_dict(self.means, strict=False)

    def state_dict(self) -> dict[str, Any]:
        return {"count": self.count, "means": self.means}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.count, self.means = state["count"], state["means"]

    def _weights(self) -> dict[str, Tensor]:
        state = self.objective.state_dict()
        return {name: value for name, value in state.items() if torch.is_floating_point(value)}
