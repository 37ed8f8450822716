"""The contract of a dataset, and how it reports what it cannot use."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

import pandas as pd

from frame.contracts.errors import FrameError
from frame.contracts.kinds import contract

if TYPE_CHECKING:
    import numpy as np
    from torch import Tensor

Purpose = Literal["train", "evaluate", "predict"]


class Problem(NamedTuple):
    """Something wrong with one sample, which is `skipped` or else only worth a look."""

    file: str
    row: int | None
    reason: str
    skipped: bool = True
    filtered: bool = False
    """Skipped on purpose, by a rule of the dataset, and so no sign of damage."""

    def __str__(self) -> str:
        return f"{self.file}{'' if self.row is None else f', row {self.row}'}: {self.reason}"


class Unreadable(FrameError):
    """Raised by `Dataset.__getitem__`: the engine names the sample, skips it and goes on."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem


@contract("dataset")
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

    wraps: ClassVar[bool] = False
    """Whether it reads its path through other datasets, so that `--data` never replaces it."""

    thread_safe: ClassVar[bool] = False
    """Whether several threads may read samples at once, which pays where decoding frees the GIL."""

    simulated: ClassVar[bool] = False
    """Reports and maps say so."""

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
    def recognises(cls, path: Path) -> float:
        """How sure it is, from 0 to 1, that `path` has this layout. Looks, and does not load.

        The surest dataset reads the path, which exists. True is 1, and below 0.5 is a guess.
        """
        return 0

    @classmethod
    def of_samples(cls, samples: Any, options: Any, fitted: dict[str, Any]) -> Dataset:
        """What a user holds in memory, to predict on, given a run's data `options` and facts."""
        raise FrameError(
            f"this run's dataset reads only files; give a path, and not a {type(samples).__name__}"
        )

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, row: int) -> dict[str, Tensor]:
        """Named tensors of fixed shapes. uint8 counts 255ths: it is float32 by the batch stage."""
        raise NotImplementedError

    def splits(self) -> dict[str, np.ndarray]:
        """The positions in `table` of each split. Every split but "train" is scored."""
        groups = self.table.groupby("split", sort=False).indices
        return {str(name): rows for name, rows in groups.items() if name}

    def trait(self, name: str) -> str | int | float | None:
        """What a recipe's `sizing` asks of the data, or None. It must not depend on the split."""
        return len(self) if name == "samples" else None

    def audit(self) -> Sequence[Problem]:
        """Further problems, which take reading everything to find. `frame check` calls it."""
        return ()

    def names(self) -> pd.DataFrame:
        """The columns that tell the rows of `table` apart, wherever they are written."""
        return self.table[[self.id_column]]

    def input_files(self) -> Iterable[Path]:
        """Every file that is read. No output replaces one, and a run records what they held."""
        return ()

    def remarks(self) -> pd.DataFrame:
        """Columns to put beside predictions, with a row for each row of `table`."""
        return pd.DataFrame(index=self.table.index)

    def fingerprint(self) -> str:
        """Text that changes when the data does, and not when it is moved."""
        return sha256(pd.util.hash_pandas_object(self.table, index=False).to_numpy()).hexdigest()
