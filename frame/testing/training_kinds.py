"""The contracts of optimizers, schedules, steps, evaluators and observers."""

import math
from collections.abc import Mapping
from copy import deepcopy
from functools import partial
from numbers import Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import torch
from torch import Tensor, nn

from frame.contracts.components import Batch, Event, Progress, Step
from frame.files.run_files import HISTORY
from frame.files.tables import write_table
from frame.files.tensors import load_state, save_state
from frame.testing.promises import require, require_same, require_shape, trying
from frame.testing.subject import Subject
from frame.training.hardware import reseed

EPOCHS = 10


def check_optimizer(subject: Subject) -> None:
    model = deepcopy(subject.setting.offered["objective"])
    model.frozen = nn.Parameter(torch.ones(3), requires_grad=False)

    def built(model: nn.Module) -> Any:
        return subject.build(parameters=dict(model.named_parameters()))

    def descend(model: nn.Module, optimizer: Any) -> float:
        optimizer.zero_grad()
        loss = torch.stack([(each - 2).square().sum() for each in model.parameters()]).sum()
        loss.backward()
        with trying("gradients", "step()"):
            optimizer.step()
        return loss.item()

    optimizer = built(model)
    is_torch = isinstance(optimizer, torch.optim.Optimizer)
    require(is_torch, "construction", "it must give a torch.optim.Optimizer")
    losses = [descend(model, optimizer) for _ in range(3)]
    require(losses[-1] < losses[0], "gradients", "its steps do not lower a quadratic")
    require((model.frozen == 1).all(), "inputs unchanged", "it has moved a frozen parameter")

    twin = deepcopy(model)
    resumed = built(twin)
    with trying("saving and loading", "passing its state through a file"):
        resumed.load_state_dict(_through_a_file(optimizer.state_dict()))
    descend(model, optimizer)
    descend(twin, resumed)
    what = "with the same state_dict(), a copy takes another step"
    require_same(model.state_dict(), twin.state_dict(), "saving and loading", what)


def check_schedule(subject: Subject) -> None:
    schedule = subject.build(epochs=EPOCHS)
    moments = [Progress("train", step // 4, step / (4 * EPOCHS)) for step in range(4 * EPOCHS)]
    with trying("shapes", "a call"):
        factors = [schedule(moment) for moment in moments]
    require(all(isinstance(each, Real) for each in factors), "dtypes", "it must give a float")
    sound = all(0 <= each < math.inf for each in factors)
    require(sound, "finite values", "a factor is negative or not finite")
    resumed = [subject.build(draw=1, epochs=EPOCHS)(moment) for moment in moments]
    detail = "a resumed run would get other factors; compute each from the progress alone"
    require(resumed == factors, "saving and loading", detail)


def check_step(subject: Subject) -> None:
    objective = subject.offered.get("objective", subject.setting.offered["objective"]).train()
    dataset = subject.setting.dataset
    build = partial(subject.build, dataset=dataset, rows=dataset.splits()["train"])
    step = build()
    require(isinstance(step, Step), "construction", "it must subclass frame.Step")
    if objective._active:  # A step that only fits in `finish` has no loss.
        _require_updates(step, objective, subject.setting.augmented)
    with trying("saving and loading", "passing its state through a file"):
        state, resumed = step.state_dict(), build(draw=1)
        resumed.load_state_dict(_through_a_file(state))
        require_same(state, resumed.state_dict(), "saving and loading", "its state is not restored")
        resumed.finish()


def _require_updates(step: Step, objective: nn.Module, batch: Batch) -> None:
    batches = [deepcopy(batch)]
    updates = 0
    with trying("shapes", "an update"):
        for name, function in step.updates(batches):
            updates += 1
            require(isinstance(name, str), "shapes", "an update begins with an optimizer's name")
            objective.zero_grad()
            loss = function(batches[0])
            require_shape(loss, (), f"the loss for '{name}'")
            require(loss.isfinite(), "finite values", f"the loss for '{name}' is not finite")
            with trying("gradients", f"the backward pass for '{name}'"):
                loss.backward()
            reached = any(each.grad is not None for each in objective.parameters())
            require(reached, "gradients", f"the loss for '{name}' reaches no parameter")
    require(updates, "shapes", "it yields no update")
    what = "the batches are not as they were"
    require_same([batch], batches, "inputs unchanged", what, tolerance=0)


def check_evaluator(subject: Subject) -> None:
    given = (subject.setting.predictions(), subject.setting.batch)
    samples = len(given[1]["index"])

    def scores(size: int, seed: int) -> dict[str, Tensor]:
        evaluator = subject.build(split="test", dataset=subject.setting.dataset)
        inputs = deepcopy(given)
        reseed(seed)
        with trying("shapes" if size > 1 else "batch of one", f"scoring batches of {size}"):
            for at in range(0, samples, size):
                evaluator.update(*({k: v[at : at + size] for k, v in x.items()} for x in inputs))
            result = evaluator.compute()
        require(isinstance(result, Mapping), "shapes", "compute() must return a dict")
        with trying("dtypes", "reading its scores as floats"):
            numbers = {str(name): torch.tensor(float(value)) for name, value in result.items()}
        for name, value in numbers.items():
            require(value.isfinite(), "finite values", f"the score '{name}' is not finite")
        require_same(given, inputs, "inputs unchanged", "the inputs are not as they were", 0)
        return numbers

    whole = scores(samples, 1)
    require_same(whole, scores(samples, 2), "repeatable evaluation", "two scorings disagree")
    require_same(whole, scores(1, 1), "batch of one", "the scores depend on the batch size", 1e-5)


def check_observer(subject: Subject) -> None:
    observer = subject.build(dataset=subject.setting.dataset)
    shared = {"stage": "train", "epoch": 1, "lr": 0.1, "loss": 1.0}
    events: dict[str, dict[str, Any]] = {
        "started": {"name": "example", "seed": 0, "train": {"epochs": 1}},
        "step": shared | {"step": 1},
        "epoch": shared | {"seconds": 1.0},
        "an event of a later version": {},
    }
    with TemporaryDirectory() as folder:
        write_table(pd.DataFrame([events["epoch"]]), Path(folder, HISTORY))
        for name, given in events.items():
            values = deepcopy(given)
            with trying("events", f"the event '{name}'"):
                observer(Event(name, Path(folder), values))
            require(values == given, "inputs unchanged", "it has changed the event's values")


def _through_a_file(state: dict[str, Any]) -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        save_state(state, Path(folder, "state"))
        return load_state(Path(folder, "state"))
