"""What each kind of component promises. Components match these by shape, and need not inherit.

A constructor's keyword-only parameters are its options in a recipe. Its other parameters are
filled by name from what the parent offers; each contract lists that. Every component that trains
is also offered the dataset's `facts`, with `shapes` (of one sample, by key), `seed`, `registry`
and `restoring`, which is true when saved weights are about to replace the initial ones.

B is the batch, N the patches, K those kept, P the prefix tokens, and D the width.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

from frame.contracts.dataset import Dataset
from frame.contracts.kinds import contract

if TYPE_CHECKING:  # A recipe's keys are checked without waiting for torch.
    import numpy as np
    from torch import Tensor, nn

Batch = dict[str, "Tensor"]
"""Named tensors whose first dimension is the batch. `index` is each sample's row in the table."""


class Grid(NamedTuple):
    """The layout of an image's patches, which are numbered row by row."""

    rows: int
    columns: int

    @property
    def size(self) -> int:
        return self.rows * self.columns


class Selection(NamedTuple):
    index: Tensor  # type: ignore[assignment]  # Hides `tuple.index`.
    """[B, K] int64: distinct patches to keep."""
    gate: Tensor | None = None
    """[B, K]: a bias on the attention paid to each, through which a selector learns. Minus
    infinity marks padding, for images that keep fewer than K."""


class Encoded(NamedTuple):
    cls: Tensor
    """[B, D]"""
    patches: Tensor
    """[B, K, D]"""
    attention: Callable[[], Tensor]
    """[B, K], on demand and without gradient: how much the class token attends to each patch."""


class Progress(NamedTuple):
    """Given before each step to every module that is `Paced`."""

    stage: str
    epoch: int
    """Counted from 0 in each stage."""
    fraction: float
    """The share of the stage's steps that are done."""


@runtime_checkable
class Paced(Protocol):
    """A module, step or augmentation that changes as training goes on."""

    def set_progress(self, progress: Progress) -> None: ...


Inject = Callable[[int, "Tensor", Callable[["Tensor"], "Tensor"]], "Tensor"]
"""`inject(block, tokens, attend)` stands in for a block's `tokens + attend(tokens)`."""


@contract("augmentation")
class Augmentation(Protocol):
    """Changes training batches on the device, and leaves its input as it was.

    With a class attribute `per_sample = True` it runs in the loader instead, before the others, on
    single samples as the dataset gives them. Torch, numpy and `random` are seeded for each call.
    """

    def __call__(self, batch: Batch) -> Batch: ...


def runs_in_loader(augmentation: Augmentation) -> bool:
    """Whether the augmentation says that it works on single samples."""
    return getattr(augmentation, "per_sample", False)


@contract("backbone")
class Backbone(Protocol):
    """A module from images in 0..1 to features [B, D]. Offered `channels` and `size` (H, W)."""

    width: int

    def __call__(self, image: Tensor) -> Tensor: ...


@contract("backbone")
@runtime_checkable
class TokenBackbone(Backbone, Protocol):
    """A backbone whose patches can be selected and fused on their way through."""

    grid: Grid
    depth: int

    def embed(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """The prefix [B, P, D], class token first, and the patches [B, N, D], with positions."""

    def encode(
        self,
        prefix: Tensor,
        patches: Tensor,
        gate: Tensor | None = None,
        inject: Inject | None = None,
        class_only: bool = False,
    ) -> Encoded:
        """Run the blocks on any subset [B, K, D] of the patches.

        With `class_only`, the caller will not read `patches`, so work on them may be left out.
        """


@contract("selector")
class Selector(Protocol):
    """A module that picks among patches [B, N, D]. Offered `grid` and `width`.

    `attention()` gives [B, N], and may cost a pass through the backbone. With an attribute such
    as `reads = ("context",)`, those entries of the batch follow as further arguments.
    """

    def __call__(self, patches: Tensor, attention: Callable[[], Tensor]) -> Selection: ...


@contract("fusion")
class Fusion(Protocol):
    """A module from x [B, T, D] and context [B, C] to [B, T, out_width]. Late fusion has T = 1.

    Offered `width` and `context_width`. With no attribute `out_width`, the width stays D.
    """

    def __call__(self, x: Tensor, context: Tensor) -> Tensor: ...


@contract("model")
class Model(Protocol):
    """A module from a batch to named outputs, each with the batch as its first dimension.

    It computes no loss. `Run.embed` reads the output `embedding`, and `Run.predict`
    `probability`, or else the softmax of `logits`. An attribute `optional_inputs` maps options to
    the keys that it reads only where a batch has them, so that one which never comes is refused.
    A method `after_training(dataset, rows, seed)` gets the training rows once weights are final.
    """

    def __call__(self, batch: Batch) -> dict[str, Tensor]: ...


@contract("loss")
class Loss(Protocol):
    """A module from the outputs and batch entries that the recipe names to a scalar.

    Offered `width`, the last dimension of its first input. It runs in float32.
    """

    def __call__(self, *inputs: Tensor) -> Tensor: ...


@contract("sampler")
class Sampler(Protocol):
    """Orders an epoch. Offered `table`, the training rows, and `targets`, their class numbers.

    A row with no label has the target -1.
    """

    def __len__(self) -> int:
        """The number of batches in every epoch."""

    def batches(self, rng: np.random.Generator) -> Sequence[Sequence[int]] | np.ndarray:
        """Batches of positions in `table`, drawn with `rng` alone."""


@contract("optimizer")
class AnyOptimizer(Protocol):
    """What a recipe knows of `frame.Optimizer`, whose base class is torch's."""

    param_groups: list[dict[str, Any]]


@contract("schedule")
class Schedule(Protocol):
    """The factor on every learning rate. Offered the stage's `epochs`."""

    def __call__(self, progress: Progress) -> float: ...


@contract("evaluator")
class Evaluator(Protocol):
    """Scores one `split`, and is built anew for the next. Offered the `dataset` and its `table`."""

    def update(self, outputs: dict[str, Tensor], batch: Batch) -> None: ...

    def compute(self) -> dict[str, float]: ...


@contract("step")
class Step:
    """What one step of training does. This default makes one update of the recipe's losses.

    Offered the `objective`, the `dataset`, and `rows`, the positions of its training rows. With
    `epochs: 0`, a step may fit the model in `finish`, and needs no loss, sampler or optimizer.
    """

    def __init__(self, objective: nn.Module) -> None:
        self.objective = objective

    def updates(self, batches: list[Batch]) -> Iterator[tuple[str, Callable[[Batch], Tensor]]]:
        """Yield an optimizer's name and a loss function, for each update in turn.

        The engine averages the function's gradient over `batches`, of which there are
        `train.accumulate`, and steps that optimizer before it asks for the next.
        """
        yield "main", self.objective

    def finish(self) -> None:
        """Called after the stage's last step."""

    def state_dict(self) -> dict[str, Any]:
        """Tensors and JSON values that a resumed run needs."""
        return {}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Take back what `state_dict` gave."""


Around = Callable[[str, Augmentation, Batch], Batch]
"""`around(name, augmentation, batch)` stands in for `augmentation(batch)`."""


class Replay(NamedTuple):
    """A step of training that `take` takes, for a plugin to watch.

    Each module of the `objective` that is a component has a `frame_name`, such as "loss 'triplet'".
    """

    recipe: dict[str, Any]
    dataset: Dataset
    objective: nn.Module
    take: Callable[[Around], object]


@dataclass(frozen=True)
class Event:
    """A moment of a run, with these `values`. Ignore names that you do not know.

    - "started": the resolved recipe. It comes again when a run is resumed.
    - "step": `stage`, `epoch`, `step` (counted over the stage), `lr` and the losses. Reading a loss
      waits for the device.
    - "epoch": that epoch's row of `history.csv`.
    - "stopped": whether the training `failed`, or else was interrupted.
    - "finished": the metrics, beside the trained `run` and its `dataset`.
    """

    name: str
    folder: Path
    values: Mapping[str, Any] = field(default_factory=dict)
    run: Any = None
    """A `frame.Run`."""
    dataset: Dataset | None = None
    evaluators: Mapping[str, Evaluator] = field(default_factory=dict)
    """On "finished", each split's after its `compute`. Empty if an earlier process scored."""


@contract("observer")
class Observer(Protocol):
    """Watches a run, in its first process, and changes nothing. Its failure stops no run.

    One that scores every held-out split once more has `rescores = True`, for a run's budget.
    """

    def __call__(self, event: Event) -> None: ...
