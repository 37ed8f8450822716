"""A curve or a row of bars as the few whole numbers from which a page draws it.

A report may hold thousands, which matplotlib would take minutes and megabytes to draw.
"""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, model_validator

WIDTH, HEIGHT = 200, 100


class Curve(BaseModel):
    title: str
    x: list[float] | list[str]
    """Rising numbers for a line, or the names of bars."""
    y: list[float]
    """From 0 to 1."""
    spread: list[float] = []
    supported: list[bool] = []
    """Which points have data. The others are shaded."""

    @model_validator(mode="after")
    def _lengths(self) -> "Curve":
        if {len(each) for each in (self.y, self.spread, self.supported) if each} != {len(self.x)}:
            raise ValueError("x, y, spread and supported must be equally long")
        return self


class Bar(NamedTuple):
    name: str
    value: str
    percent: int
    supported: bool


class Plot(NamedTuple):
    title: str
    bars: list[Bar]
    line: str = ""
    band: str = ""
    clear: tuple[int, int] = (0, WIDTH)
    """Where the part that has data starts and ends."""
    ticks: tuple[str, ...] = ()


def plot_of(curve: Curve) -> Plot:
    y, supported = np.array(curve.y), np.array(curve.supported or [True] * len(curve.y))
    spread = np.array(curve.spread or 0 * y)
    if isinstance(curve.x[0], str):
        each = zip(curve.x, y, spread, supported, strict=True)
        return Plot(
            curve.title,
            [Bar(str(n), f"{v:.2f} ± {s:.2f}", round(100 * v), bool(has)) for n, v, s, has in each],
        )
    values = np.array(curve.x)
    across = ((values - values[0]) / (np.ptp(values) or 1) * WIDTH).round().astype(int)

    def points(heights: np.ndarray) -> list[str]:
        down = ((1 - heights.clip(0, 1)) * HEIGHT).round().astype(int)
        return [f"{left} {top}" for left, top in zip(across, down, strict=True)]

    band = " ".join([*points(y + spread), *points(y - spread)[::-1]])
    half, known = WIDTH // len(values) // 2, across[supported]
    clear = (max(0, known[0] - half), min(WIDTH, known[-1] + half)) if len(known) else (0, 0)
    digits = int(np.clip(1 - np.floor(np.log10(np.ptp(values) or 1)), 0, 9))
    ticks = tuple(f"{each:,.{digits}f}" for each in np.linspace(values[0], values[-1], 3))
    return Plot(curve.title, [], " ".join(points(y)), band, clear, ticks)
