"""The contracts of optimizers, schedules, steps, evaluators and observers."""

import math
from collections.abc import Mapping
from copy import deepcopy
from numbers import Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch import Tensor, nn

from frame.checkpoint import load_state, save_state
from frame.contracts import Event, Progress, Step
from frame.hardware import reseed
from frame.testing.promises import require, require_same, require_shape, trying
from frame.testing.subject import Subject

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
    step = subject.build()
    require(isinstance(step, Step), "construction", "it must subclass frame.Step")
    batches = [deepcopy(subject.setting.augmented)]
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
    require_same([subject.setting.augmented], batches, "inputs unchanged", what, tolerance=0)
    with trying("saving and loading", "passing its state through a file"):
        state, resumed = step.state_dict(), subject.build(draw=1)
        resumed.load_state_dict(_through_a_file(state))
        require_same(state, resumed.state_dict(), "saving and loading", "its state is not restored")
        resumed.finish()


def check_evaluator(subject: Subject) -> None:
    given = (subject.setting.outputs, subject.setting.batch)
    samples = len(given[1]["index"])

    def scores(size: int, seed: int) -> dict[str, Tensor]:
        evaluator, inputs = subject.build(split="test"), deepcopy(given)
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
    observer = subject.build()
    row = {"stage": "train", "epoch": 1, "seconds": 1.0, "lr": 0.1, "loss": 1.0}
    with TemporaryDirectory() as folder:
        for name in ("epoch", "an event of a later version"):
            values = dict(row)
            with trying("events", f"the event '{name}'"):
                observer(Event(name, Path(folder), values))
            require(values == row, "inputs unchanged", "it has changed the event's values")


def _through_a_file(state: dict[str, Any]) -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        save_state(state, Path(folder, "state"))
        return load_state(Path(folder, "state"))
