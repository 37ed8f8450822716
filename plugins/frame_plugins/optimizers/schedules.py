"""Learning-rate schedules. Each starts with a linear warm-up over a share of the stage."""

import math
from typing import Annotated

from pydantic import Field

from frame import Fraction, Progress

Warmup = Annotated[float, Field(ge=0, lt=1)]


class Cosine:
    """Half a cosine down to zero, after the `warmup` share of the stage."""

    def __init__(self, *, warmup: Warmup = 0.0) -> None:
        self.warmup = warmup

    def __call__(self, progress: Progress) -> float:
        after = max(0.0, progress.fraction - self.warmup) / (1 - self.warmup)
        return _warming(progress, self.warmup) * (1 + math.cos(math.pi * after)) / 2


class Steps:
    """Multiply the rate by `factor` once each of the shares of the stage in `at` is done."""

    def __init__(self, *, at: list[Fraction], factor: Fraction = 0.1, warmup: Warmup = 0.0) -> None:
        self.at, self.factor, self.warmup = at, factor, warmup

    def __call__(self, progress: Progress) -> float:
        passed = sum(progress.fraction >= share for share in self.at)
        return _warming(progress, self.warmup) * self.factor**passed


class Exponential:
    """Multiply the rate by `factor` after each epoch."""

    def __init__(self, *, factor: Fraction = 0.95, warmup: Warmup = 0.0) -> None:
        self.factor, self.warmup = factor, warmup

    def __call__(self, progress: Progress) -> float:
        return _warming(progress, self.warmup) * self.factor**progress.epoch


def _warming(progress: Progress, warmup: float) -> float:
    return min(1.0, 0.1 + 0.9 * progress.fraction / warmup) if warmup else 1.0
