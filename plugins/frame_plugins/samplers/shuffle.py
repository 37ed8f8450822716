"""Plain shuffled batches."""

import numpy as np
from pydantic import PositiveInt


class Shuffle:
    """Shuffled batches of `batch_size`. An epoch has `batches` of them, or else one full pass."""

    def __init__(
        self,
        targets: np.ndarray,
        *,
        batch_size: PositiveInt = 32,
        batches: PositiveInt | None = None,
    ) -> None:
        self.rows, self.batch_size = len(targets), batch_size
        self.count = batches or -(-self.rows // batch_size)

    def __len__(self) -> int:
        return self.count

    def batches(self, rng: np.random.Generator) -> np.ndarray:
        needed = self.count * self.batch_size  # The last batch is filled from a fresh shuffle.
        passes = [rng.permutation(self.rows) for _ in range(-(-needed // self.rows))]
        return np.concatenate(passes)[:needed].reshape(self.count, self.batch_size)
