"""The contract of a dataset, and how it reports what it cannot use."""

from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
import pandas as pd
from torch import Tensor

from frame.errors import FrameError

Purpose = Literal["train", "evaluate", "predict"]


class Problem(NamedTuple):
    """Something wrong with one sample, which is `skipped` or else only worth a look."""

    file: str
    row: int | None
    reason: str
    skipped: bool = True

    def __str__(self) -> str:
        return f"{self.file}{'' if self.row is None else f', row {self.row}'}: {self.reason}"


class Unreadable(FrameError):
    """Raised by `Dataset.__getitem__`: the engine names the sample, skips it and goes on."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem


class Dataset:
    """Samples, read lazily. A subclass sets `table` and defines `__getitem__`.

    The constructor is offered `seed`, `registry` and:

    - `purpose`: "train", "evaluate", or "predict", which wants every row, labelled or not;
    - `fitted`: the `facts` that a trained run saved, or None in training;
    - `seen`: that run's `split.csv`, as text, when the purpose is "evaluate", or else None.

    A dataset that reads files takes them from an option named `path`.
    """

    task: ClassVar[str | None] = None
    """`--data` chooses among the datasets with the same task as the recipe's. None fits any."""

    thread_safe: ClassVar[bool] = False
    """Whether several threads may read samples at once, which pays where decoding frees the GIL."""

    id_column: str = "id"
    label_column: str = "label"

    table: pd.DataFrame
    """A row for each usable sample, as the user should see it in `split.csv`. The column `split`
    holds "train", the name of a split to score, or "" for a row that is neither."""

    facts: dict[str, Any] = {}  # noqa: RUF012 - replaced, never changed in place
    """What the training rows determine, as JSON. It is saved with the model, and each entry is
    offered to the other components by name. `labels` names the classes, and `classes` counts them.
    """

    problems: Sequence[Problem] = ()

    @classmethod
    def recognises(cls, path: Path) -> bool:
        """Whether `path`, which exists, has this dataset's layout. Looks, and does not load."""
        return False

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, row: int) -> dict[str, Tensor]:
        """Named tensors of fixed shapes. uint8 counts 255ths: it is float32 by the batch stage."""
        raise NotImplementedError

    def splits(self) -> dict[str, np.ndarray]:
        """The positions in `table` of each split. Every split but "train" is scored."""
        groups = self.table.groupby("split", sort=False).indices
        return {str(name): rows for name, rows in groups.items() if name}

    def audit(self) -> Sequence[Problem]:
        """Further problems, which take reading everything to find. `frame check` calls it."""
        return ()

    def remarks(self) -> pd.DataFrame:
        """Columns to put beside predictions, with a row for each row of `table`."""
        return pd.DataFrame(index=self.table.index)

    def fingerprint(self) -> str:
        """Text that changes when the data does, and not when it is moved."""
        return sha256(pd.util.hash_pandas_object(self.table, index=False).to_numpy()).hexdigest()
