"""What happens to each cell under a scenario, and the areas that those cells add up to."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

UNSUITABLE, LOST, STABLE, GAINED, BEYOND = range(5)
CLASSES = [
    ("unsuitable", "#ffffff"),
    ("lost", "#d55e00"),
    ("stable", "#8fcfa8"),
    ("gained", "#0072b2"),
    ("suitable, but out of reach", "#efe3b0"),
]


class Ranges(NamedTuple):
    """Whether each cell is suitable: [cells, species], and [cells, members, species] or None."""

    together: np.ndarray
    by_member: np.ndarray | None

    def only(self, cells: np.ndarray) -> "Ranges":
        return Ranges(*(None if each is None else each[cells] for each in self))  # type: ignore[arg-type]


def classes_of(today: np.ndarray, future: np.ndarray, near: np.ndarray) -> np.ndarray:
    classes = np.array([[UNSUITABLE, GAINED], [LOST, STABLE]], np.uint8)[1 * today, 1 * future]
    return np.where(near, classes, BEYOND * (today | future)).astype(np.uint8)


class Tally:
    """Square kilometres under one scenario, for each species, summed window by window."""

    def __init__(self, species: int) -> None:
        self._sums: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(species))

    def add(self, km2: np.ndarray, **marks: np.ndarray) -> None:
        """Each mark is [cells, species], or [cells, members, species]."""
        for name, marked in marks.items():
            self._sums[name] = self._sums[name] + np.tensordot(km2, marked, 1)

    def add_change(
        self, km2: np.ndarray, today: Ranges, future: Ranges, near: np.ndarray, novel: np.ndarray
    ) -> None:
        was, will = today.together & near, future.together & near
        self.add(km2, loss=was & ~will, stable=was & will, gain=will & ~was)
        self.add(km2, novel=will & novel[:, None])
        self.add(km2, beyond_today=today.together & ~near, beyond_future=future.together & ~near)
        if today.by_member is not None and future.by_member is not None:
            was, will = today.by_member & near[:, None], future.by_member & near[:, None]
            self.add(km2, member_today=was, member_loss=was & ~will, member_gain=will & ~was)

    def table(self) -> pd.DataFrame:
        """Each percentage is of today's range, but that of novelty is of the future's."""
        sums = self._sums
        today, future = sums["loss"] + sums["stable"], sums["stable"] + sums["gain"]
        areas = {"today": today} | {name: sums[name] for name in ("loss", "stable", "gain")}
        areas |= {"future_no_dispersal": sums["stable"], "future_full_dispersal": future}
        shares = {
            "loss": _percent(sums["loss"], today),
            "gain": _percent(sums["gain"], today),
            "change_no_dispersal": _percent(sums["stable"] - today, today),
            "change_full_dispersal": _percent(future - today, today),
        }
        for name in ("loss", "gain") if "member_today" in sums else ():
            each = pd.DataFrame(_percent(sums[f"member_{name}"], sums["member_today"]))
            shares |= {f"{name}_members_low": each.min(), f"{name}_members_high": each.max()}
        shares["novel_climate"] = _percent(sums["novel"], future)
        aside = {name: sums[name] for name in ("beyond_today", "beyond_future", "no_future_data")}
        return pd.DataFrame(
            {f"{name}_km2": _rounded(each) for name, each in areas.items()}
            | {f"{name}_percent": np.round(each, 1) for name, each in shares.items()}
            | {f"{name}_km2": _rounded(each) for name, each in aside.items()}
        )


def _percent(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return 100 * part / np.where(whole > 0, whole, np.nan)


def _rounded(km2: np.ndarray) -> list[float]:
    return [round(each, 1) if each > 1000 else float(f"{each:.5g}") for each in km2]
