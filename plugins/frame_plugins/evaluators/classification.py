"""Scoring species predictions."""

import torch
from sklearn.metrics import precision_recall_fscore_support
from torch import Tensor

from frame import Batch, FrameError


class Classification:
    """Top-1, top-5 and top-30 accuracy, and the macro precision and recall of the first choice.

    A species that training never saw counts as a miss. Unlabelled rows are left out.
    """

    def __init__(self) -> None:
        self.seen: list[tuple[Tensor, Tensor]] = []

    def update(self, outputs: dict[str, Tensor], batch: Batch) -> None:
        known = batch["label"] >= 0
        logits = outputs["logits"][known]
        if logits.isnan().any():
            raise FrameError("the model's scores are not finite; train with a lower rate")
        if known.any():
            self.seen.append((logits.topk(min(30, logits.shape[1])).indices, batch["label"][known]))

    def compute(self) -> dict[str, float]:
        if not self.seen:
            return {}
        best, label = (torch.cat(each) for each in zip(*self.seen, strict=True))
        hits = best == label[:, None]
        scores = {f"top{k}": hits[:, :k].any(1).double().mean().item() for k in (1, 5, 30)}
        precision, recall, _, _ = precision_recall_fscore_support(
            label, best[:, 0], average="macro", zero_division=0
        )
        return scores | {
            "top30_error": 1 - scores["top30"],
            "precision": precision,
            "recall": recall,
        }
