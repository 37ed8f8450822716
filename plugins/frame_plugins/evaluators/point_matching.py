import torch
from torch import Tensor

import frame

AT_ONCE = 1024


class PointMatching:
    """`point_rank1`: the share of points whose partner is nearer than all points of other animals.

    It tells how training goes. `frame run` on an identification recipe tells what that is worth.
    """

    def __init__(self) -> None:
        self.seen: list[tuple[Tensor, Tensor, Tensor]] = []

    def update(self, outputs: dict[str, Tensor], batch: frame.Batch) -> None:
        self.seen.append((outputs["embedding"], outputs["partner_embedding"], batch["label"]))

    def compute(self) -> dict[str, float]:
        if not self.seen:
            return {}
        points, partners, labels = (torch.cat(each) for each in zip(*self.seen, strict=True))
        right = 0
        for rows in torch.arange(len(labels)).split(AT_ONCE):
            scores = points[rows] @ partners.T
            rivals = scores.masked_fill(labels[rows, None] == labels, -torch.inf).amax(dim=1)
            right += int((scores[range(len(rows)), rows] > rivals).sum())
        return {"point_rank1": right / len(labels)}
