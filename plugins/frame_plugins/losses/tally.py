"""Counting by gradient descent, so that a count resumes and distributes as any training does."""

from torch import Tensor, nn


class Tally(nn.Module):
    """Minus the counts at the labels: a step of plain SGD at rate 1 adds 1 for each sample."""

    def forward(self, counts: Tensor, label: Tensor) -> Tensor:
        return -counts.gather(1, label[:, None]).sum()
