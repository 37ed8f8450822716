"""The training loop: stages, epochs and steps, with checkpoints between any two steps."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from torch import Tensor

from frame.contracts.components import Evaluator
from frame.contracts.notes import note
from frame.contracts.progress import track
from frame.files.tensors import save_state
from frame.training import distributed
from frame.training.assemble import Assembly
from frame.training.best import Best
from frame.training.inference import evaluate
from frame.training.stage import StageRunner

# Reading a loss waits for an accelerator, so there it is checked only this often.
STEPS_BETWEEN_CHECKS = {"cpu": 1, "cuda": 50, "mps": 50}
# The end of an epoch is saved unless the last checkpoint is younger than this.
SECONDS_BETWEEN_EPOCH_SAVES = 30


class Stopped(SystemExit):
    """A signal ended the run, after a checkpoint."""

    def __init__(self, number: int) -> None:
        super().__init__(128 + number)


@dataclass
class Position:
    """The next step to take, and what the history needs from the steps before it."""

    stage: int = 0
    epoch: int = 0
    step: int = 0
    seconds: float = 0.0
    sums: dict[str, Tensor] = field(default_factory=dict)
    history: list[dict[str, Any]] = field(default_factory=list)


class Trainer:
    def __init__(
        self,
        parts: Assembly,
        checkpoint: Path,
        on_step: Callable[[dict[str, Any]], None],
        on_epoch: Callable[[list[dict[str, Any]]], None],
        length: Callable[[str, int, int], int] = lambda stage, done, epochs: epochs,
    ) -> None:
        self.parts, self.checkpoint = parts, checkpoint
        self.on_step, self.on_epoch, self.length = on_step, on_epoch, length
        self.at, self.best = Position(), Best()
        self.evaluators: dict[str, Evaluator] = {}
        """Each split's, as it was last scored."""
        self._saved_at = time.monotonic()

    def train(self, state: dict[str, Any] | None = None) -> None:
        """From the start, or from the `state` of a checkpoint."""
        parts = self.parts
        if state:
            self.at = Position(**state["position"])
            self.at.sums = {key: value.to(parts.device) for key, value in self.at.sums.items()}
            self.best = Best(**state["best"])
            parts.objective.load_state_dict(state.pop("weights"))
            note(f"Resuming after {len(self.at.history)} epochs and {self.at.step} steps.")
        distributed.share_norms(parts.model)
        if parts.recipe.train.compile:
            parts.model.compile()
        for number, (name, settings) in enumerate(parts.recipe.plan().items()):
            if number < self.at.stage:
                continue
            with StageRunner(parts, number, name, settings) as stage, _signals() as caught:
                if state:
                    stage.load_state_dict(state["stage"])
                    state = None
                self._train_stage(stage, caught)
                if settings.epochs:
                    self._save(stage)
                self._timed(stage.finish)
            self.at, self.best.waited = Position(number + 1, history=self.at.history), 0
        if key := parts.recipe.train.best:
            if settings.step or not self.best.weights:  # A step may change the weights as it ends.
                self.best.consider(key, self.score("val").get("val", {}), parts.model, "the end")
            parts.model.load_state_dict(self.best.weights or parts.model.state_dict())
            note(f"Kept the weights from {self.best.when}, whose {key} on 'val' is the best.")
        if settle := getattr(parts.model, "after_training", None):
            self._timed(partial(settle, parts.dataset, parts.rows, parts.recipe.seed))

    def score(self, only: str | None = None) -> dict[str, dict[str, float]]:
        parts, settings = self.parts, self.parts.recipe.train
        return evaluate(
            parts.model,
            parts.dataset,
            parts.recipe.evaluator.given(**parts.offered),
            only or settings.score_only,
            self.evaluators,
            batch_size=settings.eval_batch,
            workers=settings.workers,
            registry=parts.registry,
        )

    def _train_stage(self, stage: StageRunner, caught: list[int]) -> None:
        at, settings, steps = self.at, stage.settings, stage.steps_per_epoch
        interval = STEPS_BETWEEN_CHECKS[self.parts.device.type]
        done = at.epoch * steps + at.step
        with track(label=stage.name, total=settings.epochs * steps, done=done) as bar:
            while at.epoch < (epochs := self.length(stage.name, at.epoch, stage.settings.epochs)):
                if epochs != stage.settings.epochs:
                    stage.set_length(epochs)
                    bar.total = epochs * steps
                if settings.patience and self.best.waited >= settings.patience:
                    note(
                        f"Stopped '{stage.name}' after epoch {at.epoch}: 'val' no longer improves."
                    )
                    break
                self.parts.objective.train()
                started = time.monotonic() - at.seconds
                for batches in stage.batches(at.epoch, at.step):
                    losses = stage.step(at.epoch, at.step, batches)
                    for key, loss in losses.items():
                        at.sums[key] = at.sums.get(key, 0) + loss
                    at.step, at.seconds = at.step + 1, time.monotonic() - started
                    bar.update()
                    where = {"stage": stage.name, "epoch": at.epoch + 1, "lr": stage.rate}
                    self.on_step({**where, "step": at.epoch * steps + at.step, **losses})
                    if at.step % interval == 0:
                        stage.require_finite(at.epoch)
                    if distributed.anyone(bool(caught)):
                        self._save(stage)
                        note("Stopped and saved. The same command with --resume goes on.")
                        raise Stopped(caught[0] if caught else signal.SIGTERM)
                    if time.monotonic() - self._saved_at > 60 * settings.checkpoint_minutes:
                        self._save(stage)
                self._end_epoch(stage)

    def _timed(self, fit: Callable[[], None]) -> None:
        """What is fitted after the last epoch is timed with it."""
        started = time.monotonic()
        fit()
        for last in self.at.history[-1:]:
            last["seconds"] = round(last["seconds"] + time.monotonic() - started, 3)

    def _end_epoch(self, stage: StageRunner) -> None:
        at, settings = self.at, stage.settings
        stage.require_finite(at.epoch)
        row = {"stage": stage.name, "epoch": at.epoch + 1, "seconds": round(at.seconds, 3)}
        row |= {"lr": stage.rate} | {key: total.item() / at.step for key, total in at.sums.items()}
        every = settings.validate_every or int(bool(settings.best))
        last = settings.best and at.epoch + 1 == settings.epochs
        if last or (every and (at.epoch + 1) % every == 0):
            scores = self.score("val").get("val", {})
            row |= {f"val.{name}": value for name, value in scores.items()}
            if settings.best:
                when = f"epoch {at.epoch + 1} of '{stage.name}'"
                self.best.consider(settings.best, scores, self.parts.model, when)
        at.history.append(row)
        at.epoch, at.step, at.seconds, at.sums = at.epoch + 1, 0, 0.0, {}
        if time.monotonic() - self._saved_at > min(
            SECONDS_BETWEEN_EPOCH_SAVES, 60 * settings.checkpoint_minutes
        ):
            self._save(stage)
        self.on_epoch(at.history)

    def _save(self, stage: StageRunner) -> None:
        stage.require_finite(self.at.epoch)
        if distributed.rank() == 0:
            weights = self.parts.objective.state_dict()
            state = {"position": asdict(self.at), "weights": weights, "stage": stage.state_dict()}
            save_state(state | {"best": vars(self.best)}, self.checkpoint)
        self._saved_at = time.monotonic()


@contextmanager
def _signals() -> Iterator[list[int]]:
    """Hold back Ctrl-C and SIGTERM until the step ends. A second Ctrl-C stops at once."""
    caught: list[int] = []

    def hold(number: int, _: object) -> None:
        if caught and number == signal.SIGINT and distributed.world() == 1:
            raise KeyboardInterrupt
        caught.append(number)

    in_main = threading.current_thread() is threading.main_thread()
    before = {n: signal.signal(n, hold) for n in (signal.SIGINT, signal.SIGTERM) if in_main}
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if caught:  # It came after the last step, whose stage is saved.
        raise Stopped(caught[0])
