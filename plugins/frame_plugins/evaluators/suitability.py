"""Scoring habitat suitability."""

import numpy as np
import pandas as pd
import torch
from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor

from frame import Batch, Dataset, FrameError, note
from frame_wildlife.nn import Shapes
from frame_wildlife.observations import ObservationDataset
from frame_wildlife.suitability import MEASURES, Intervals, PositionModel, require_background

NAMES_SHOWN = 8
HELD_OUT = {"cv": "held_out", "region": "held_out_region", "warm": "held_out_warm"}


class Suitability:
    """AUC, TSS and the continuous Boyce index of each species, as `auc/NAME`, and their means.

    Each site counts once. A species is judged if it has `min_records` presences and as many
    absences or background sites; `species` counts those. In the splits `cv`, `region` and `warm`,
    the scores of all parts are pooled, each from the models that never saw it. TSS is taken at its
    best threshold.

    With `draws`, each score has a 95% interval, such as `auc_low` to `auc_high`, from drawing the
    blocks of land again so many times. With `position`, `position_auc` and so on are those of a
    model of position alone, where the data has training rows for it.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        split: str,
        labels: list[str],
        shapes: Shapes,
        dataset: Dataset | None = None,
        *,
        min_records: PositiveInt = 5,
        draws: NonNegativeInt = 0,
        position: bool = False,
    ) -> None:
        require_background(shapes)
        self.table, self.split, self.labels, self.min_records = table, split, labels, min_records
        self.dataset, self.draws, self.position = dataset, draws, position
        self.seen: list[tuple[Tensor, ...]] = []

    def update(self, outputs: dict[str, Tensor], batch: Batch) -> None:
        name = HELD_OUT.get(self.split, "probability")
        if name not in outputs:
            raise FrameError(f"this model gives no '{name}'; make it a member of `ensemble`")
        if outputs["probability"].isnan().any():
            raise FrameError("the model's scores are not finite; train with a lower rate")
        self.seen.append((batch["index"], outputs[name], batch["present"] > 0, batch["absent"] > 0))

    def compute(self) -> dict[str, float]:
        if not self.seen:
            return {}
        rows, columns = self._gathered()
        by_position = self._by_position(rows)
        intervals = Intervals(self.table.iloc[rows], self.draws) if self.draws else None
        judged, few = {}, []
        for at, (name, scores, present, absent) in enumerate(
            zip(self.labels, *columns, strict=True)
        ):
            yes, no = present & (scores >= 0), absent & (scores >= 0)
            if min(yes.sum(), no.sum()) < self.min_records:
                few += [name] * bool(present.any() or (absent.any() and self.split != "warm"))
                continue
            own = {key: measure(scores[yes], scores[no]) for key, measure in MEASURES.items()}
            judged[name] = own | (intervals.of_species(own, scores, yes, no) if intervals else {})
            if by_position is not None:
                rival = by_position[:, at]
                judged[name] |= {
                    f"position_{key}": measure(rival[yes], rival[no])
                    for key, measure in MEASURES.items()
                }
        if few:
            note(
                f"In {self.split}, {len(few):,} species have too few records to judge (under"
                f" {self.min_records} presences or absences; evaluator.min_records sets that):"
                f" {', '.join(few[:NAMES_SHOWN])}{' and others' * (len(few) > NAMES_SHOWN)}."
            )
        if not judged:
            return {}
        table = pd.DataFrame(judged).T
        table = table[[name for key in MEASURES for name in table if key in name]]
        means = table.mean()
        means.update(intervals.of_mean(means[list(MEASURES)].to_dict()) if intervals else {})
        each = {f"{key}/{name}": v for key in table for name, v in table[key].dropna().items()}
        return {**means.dropna().to_dict(), "species": len(table), **each}

    def _gathered(self) -> tuple[np.ndarray, list[np.ndarray]]:
        """A row for each site, and its scores, presences and absences as [species, sites].

        Each batch is let go as it is copied, since all of them may fill a good part of the memory.
        """
        rows = torch.cat([each[0] for each in self.seen]).numpy()
        first = ~self.table["site"].iloc[rows].duplicated().to_numpy()
        shape, read, kept = (len(self.labels), first.sum()), len(rows), first.sum()
        columns = [np.empty(shape, kind) for kind in (np.float32, bool, bool)]
        while self.seen:
            index, *parts = self.seen.pop()
            own, read = first[read - len(index) : read], read - len(index)
            for column, part in zip(columns, parts, strict=True):
                column[:, kept - own.sum() : kept] = part.numpy()[own].T
            kept -= own.sum()
        return rows[first], columns

    def _by_position(self, rows: np.ndarray) -> np.ndarray | None:
        if not self.position or not isinstance(self.dataset, ObservationDataset):
            return None
        if (training := self.dataset.splits().get("train")) is None:
            return None
        return PositionModel(self.dataset, training).held_out(rows, self.split)
