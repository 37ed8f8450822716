"""Plain shuffled batches."""

import numpy as np
from pydantic import PositiveInt

from frame import FrameError


class Shuffle:
    """Shuffled batches of `batch_size`. An epoch has `batches` of them, or else one full pass.

    Rows with no label are drawn only with `unlabelled`.
    """

    def __init__(
        self,
        targets: np.ndarray,
        *,
        batch_size: PositiveInt = 32,
        batches: PositiveInt | None = None,
        unlabelled: bool = False,
    ) -> None:
        self.rows, self.batch_size = np.flatnonzero(unlabelled | (targets >= 0)), batch_size
        if not len(self.rows):
            raise FrameError("no row of the split 'train' has a label")
        self.count = batches or -(-len(self.rows) // batch_size)

    def __len__(self) -> int:
        return self.count

    def batches(self, rng: np.random.Generator) -> np.ndarray:
        needed = self.count * self.batch_size  # The last batch is filled from a fresh shuffle.
        passes = [rng.permutation(self.rows) for _ in range(-(-needed // len(self.rows)))]
        return np.concatenate(passes)[:needed].reshape(self.count, self.batch_size)
