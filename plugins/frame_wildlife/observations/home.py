"""Telling whether places have the climate and the region that a model was trained in.

There, position stands in for whatever the variables miss. Anywhere else it misleads.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

DISTRICT_SITES, MOST_DISTRICTS = 30, 128
REACH = 0.25  # In deviations of position. Its say is whole so far from a district, and then fades.
LEAST_SCATTER = 0.03  # In deviations of a variable, of which rounding alone leaves 0.02.
BIAS = 0.5  # In local scatters: recorders keep to valleys and roads, and a map does not.
CHANCE = 2.5  # In standard errors, beyond the length that noise gives a vector on average.


class Home(nn.Module):
    """The training area as districts, each with a plane through every variable.

    It is built from the fact `home`, and reads a standardised `context` [N, C]. A district sums up
    many sites, so none of them can be read back.
    """

    low: Tensor
    high: Tensor
    planes: Tensor
    whitening: Tensor
    columns: Tensor

    def __init__(self, fact: Mapping[str, Any]) -> None:
        super().__init__()
        for name in ("low", "high", "planes", "whitening"):
            self.register_buffer(name, torch.tensor(fact[name]).float(), persistent=False)
        self.register_buffer("columns", torch.tensor(fact["columns"]).long(), persistent=False)

    def forward(self, context: Tensor) -> Tensor:
        """[N]: how far each row is at home, with the climate judged on all of them together."""
        return self.nearness(context) * (self.strangeness(*self.tally(context)) <= 1)

    def nearness(self, context: Tensor) -> Tensor:
        """[N]: 1 in the training region, fading to 0 outside it."""
        return (2 - self._distances(context).amin(1) / REACH).clamp(0, 1)

    def tally(self, context: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each district's count of rows [D] and sum of departures [D, V], and the products [V, V].

        Departures are in local scatters. The tallies of parts add up to that of the whole.
        """
        distance, district = self._distances(context).min(1)
        numbers = torch.arange(self.low.shape[0], device=context.device)
        inside = ((district[:, None] == numbers) & (distance[:, None] <= REACH)).float()
        places = context[:, :2].clamp(self.low[district], self.high[district])
        planes = self.planes[district]
        expected = planes[:, 2] + (places[:, :, None] * planes[:, :2]).sum(1)
        departures = (context[:, self.columns] - expected) @ self.whitening
        departures = departures * inside.sum(1, keepdim=True)
        return inside.sum(0), inside.T @ departures, departures.T @ departures

    def strangeness(self, counts: Tensor, sums: Tensor, products: Tensor) -> Tensor:
        """Above 1, the rows depart from the training climate by more than bias and chance explain.

        Each district counts once, since neighbouring places depart together. Another climate moves
        all rows alike, whereas unvisited peaks move a few by far, and so widen their scatter too.
        """
        districts = (counts > 0).float().sum().clamp(min=1)
        shift = (sums / counts.clamp(min=1)[:, None]).sum(0) / districts
        allowed = BIAS + (self.columns.shape[0] ** 0.5 + CHANCE) / districts.sqrt()
        length, rows = shift.square().sum().sqrt(), counts.sum().clamp(min=1)
        along, mean = shift / length.clamp(min=1e-6), sums.sum(0) / rows
        variance = (along[:, None] * products * along).sum() / rows - (along * mean).sum().square()
        return length / variance.clamp(min=1).sqrt() / allowed

    def _distances(self, context: Tensor) -> Tensor:
        places = context[:, None, :2]
        return (places - places.clamp(self.low, self.high)).square().sum(2).sqrt()


def describe_home(context: np.ndarray, columns: list[int]) -> dict[str, Any]:
    """What `Home` needs, from the training rows' context and the places of its quantities."""
    sites = np.unique(context[:, [0, 1, *columns]].astype(float), axis=0)
    least = max(DISTRICT_SITES, len(sites) // MOST_DISTRICTS)
    low, high, planes, departures = [], [], [], []
    for district in _districts(sites, least):
        places, values = district[:, :2], district[:, 2:]
        offsets = places - places.mean(0)
        slopes = np.linalg.lstsq(offsets, values - values.mean(0), rcond=1e-3)[0]
        slopes *= len(district) >= DISTRICT_SITES
        level = values.mean(0) - places.mean(0) @ slopes
        low.append(places.min(0))
        high.append(places.max(0))
        planes.append(np.vstack([slopes, level]))
        departures.append(values - level - places @ slopes)
    left = np.vstack(departures)
    variance, axes = np.linalg.eigh(left.T @ left / len(left))
    whitening = axes / np.sqrt(variance.clip(0) + LEAST_SCATTER**2)
    found = {"low": low, "high": high, "planes": planes, "whitening": whitening}
    return {"columns": columns} | {name: np.round(each, 3).tolist() for name, each in found.items()}


def _districts(sites: np.ndarray, least: int) -> Iterator[np.ndarray]:
    """Halves along the longer side, for as long as both keep `least` sites."""
    for axis in np.argsort(-np.ptp(sites[:, :2], axis=0)):
        middle = np.median(sites[:, axis])
        sides = (sites[:, axis] < middle, sites[:, axis] <= middle)
        first = min(sides, key=lambda side: abs(side.mean() - 0.5))
        if least <= first.sum() <= len(sites) - least:
            yield from _districts(sites[first], least)
            yield from _districts(sites[~first], least)
            return
    yield sites
