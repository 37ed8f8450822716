"""One stage of training: its batches, its optimizers, and a single step."""

from collections.abc import Iterator
from contextlib import nullcontext
from fnmatch import fnmatchcase
from itertools import islice
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor

from frame.config.schema import Train
from frame.contracts.components import Around, Batch, Progress, Replay, Step
from frame.contracts.errors import FrameError, suggest
from frame.training import distributed
from frame.training.assemble import Assembly, progress_setters
from frame.training.hardware import DTYPES, choose_precision, choose_workers, reseed
from frame.training.loading import Order
from frame.training.misfits import blaming


class StageRunner:
    """A context in which the stage's frozen parameters stay frozen."""

    def __init__(self, parts: Assembly, number: int, name: str, settings: Train) -> None:
        self.parts, self.name, self.settings = parts, name, settings
        self._key = (parts.recipe.seed, number)
        self._sampler = parts.sampler(settings)
        self.steps_per_epoch = -(-len(self._sampler or ()) // settings.accumulate)
        self._reader, self._augment = parts.pipeline(settings)
        self._paced_samples = bool(progress_setters(*self._reader.augmentations))
        self._loader: Iterator[Batch] = iter(())
        self._next: tuple[int, int] | None = None
        """The epoch and step at which `_loader` stands."""
        self._spoilt = torch.tensor(-1, device=parts.device)
        """The epoch's first step that was not finite. From that one on, no weight changes."""

        objective, offered = parts.objective, parts.offered
        objective._active = parts.losses(settings)
        parameters = dict(objective.named_parameters())
        self._frozen = [
            parameter.requires_grad_(False)
            for key, parameter in parameters.items()
            if parameter.requires_grad and any(fnmatchcase(key, p) for p in settings.freeze or ())
        ]
        factories = {"main": settings.optimizer, **(settings.other_optimizers or {})}
        self._optimizers: dict[str, Any] = {
            k: f(**offered, parameters=parameters) for k, f in factories.items() if f
        }
        self._base_rates = [group["lr"] for group in self._groups]
        self.set_length(settings.epochs)
        own = {"objective": objective, "dataset": parts.dataset, "rows": parts.rows}
        self._step = settings.step(**offered | own) if settings.step else Step(objective)
        self._setters = progress_setters(objective, self._step, *parts.augmentations.values())
        self._caller = distributed.synchronised(objective)

        dtype = DTYPES[choose_precision(settings.precision, parts.device)]
        self._autocast = torch.autocast(parts.device.type, dtype, enabled=dtype != torch.float32)
        self._scaler = torch.amp.GradScaler(parts.device.type, enabled=dtype == torch.float16)

    def __enter__(self) -> "StageRunner":
        return self

    def __exit__(self, *error: object) -> None:
        self._loader = iter(())  # Dropping it ends its workers.
        for parameter in self._frozen:
            parameter.requires_grad_(True)

    def set_length(self, epochs: int) -> None:
        """The schedule stretches over these epochs, from the next step on."""
        self.settings, self._next = self.settings.model_copy(update={"epochs": epochs}), None
        schedule = self.settings.schedule
        self._schedule = schedule and schedule(**self.parts.offered, epochs=epochs)

    def batches(self, epoch: int, first_step: int = 0) -> Iterator[list[Batch]]:
        """This process's batches for each remaining step of an epoch."""
        assert self._sampler is not None
        count = self.settings.accumulate
        if self._next != (epoch, first_step):
            # One loader reads on into later epochs, so its workers stay and never run dry. An
            # augmentation that follows the progress must reach them anew at each epoch.
            last = epoch + 1 if self._paced_samples else max(epoch + 1, self.settings.epochs)
            orders = (
                o for e in range(epoch, last) for o in self._orders(e, first_step * (e == epoch))
            )
            workers = choose_workers(self.settings.workers, self.parts.device)
            self._loader = self._reader.batches(orders, self.parts.device, workers)
        self._next = None
        remaining = islice(self._loader, len(self._sampler) - first_step * count)
        while group := list(islice(remaining, count)):
            yield group
        if not self._paced_samples and epoch + 1 < self.settings.epochs:
            self._next = (epoch + 1, 0)

    def _orders(self, epoch: int, first_step: int) -> Iterator[Order]:
        assert self._sampler is not None
        rank, world = distributed.rank(), distributed.world()
        drawn = self._sampler.batches(np.random.default_rng([*self._key, epoch]))
        if len(drawn) != len(self._sampler):
            raise FrameError(f"the sampler has {len(self._sampler)} batches, and drew {len(drawn)}")
        for number in range(first_step * self.settings.accumulate, len(drawn)):
            rows = self.parts.rows[np.asarray(drawn[number])]
            if len(rows) % world:
                raise FrameError(f"a batch of {len(rows)} does not divide among {world} processes")
            share = len(rows) // world
            mine = rows[rank * share : (rank + 1) * share].tolist()
            yield Order(mine, (*self._key, epoch, number), rank * share)

    def step(self, epoch: int, number: int, batches: list[Batch]) -> dict[str, Tensor]:
        """Train on one step's batches, and give the losses without waiting for the device."""
        fraction = (epoch + number / self.steps_per_epoch) / max(1, self.settings.epochs)
        progress = Progress(self.name, epoch, fraction)
        reseed(*self._key, epoch, number, 0, 0, device=self.parts.device)
        for set_progress in self._setters:
            set_progress(progress)
        factor = self._schedule(progress) if self._schedule else 1.0
        for group, rate in zip(self._groups, self._base_rates, strict=True):
            group["lr"] = rate * factor
        with torch.no_grad():
            batches = [self._augment(batch) for batch in batches]
        if distributed.rank():  # All augment the whole batch alike, and then draw apart.
            reseed(*self._key, epoch, number, distributed.rank(), 0, device=self.parts.device)

        losses: dict[str, Tensor] = {}
        for name, function in self._step.updates(batches):
            if name not in self._optimizers:
                known = suggest(name, self._optimizers)
                raise FrameError(f"the step needs train.other_optimizers.{name}; {known}")
            # Only now does the model meet a batch of the sampler's size.
            first = blaming("the first step", batches[0], "Check the size under train.sampler.")
            with nullcontext() if epoch or number else first:
                self._backward(name, function, batches, losses)
                self._update(self._optimizers[name], number, sum(losses.values()))
        return losses

    def replay(self, epoch: int, number: int) -> Replay:
        def take(around: Around) -> None:
            self._reader, self._augment = self.parts.pipeline(self.settings, around)
            self.settings, self._next = self.settings.model_copy(update={"workers": 0}), None
            self.step(epoch, number, next(self.batches(epoch, number)))

        return Replay(self.parts.recipe.dump(), self.parts.dataset, self.parts.objective, take)

    def require_finite(self, epoch: int) -> None:
        if (number := int(self._spoilt)) >= 0:
            hooks = self.parts.registry.listeners("frame_not_finite")
            said = [text for _, hook in hooks for text in hook(replay=self.replay(epoch, number))]
            raise FrameError(
                f"the loss or its gradient is not finite at step {number + 1} of epoch {epoch + 1}"
                f" in the stage '{self.name}'. {' '.join(said)}"
            )

    def finish(self) -> None:
        self._step.finish()

    @property
    def _groups(self) -> list[dict[str, Any]]:
        """Not kept, since loading an optimizer's state replaces them."""
        return [group for each in self._optimizers.values() for group in each.param_groups]

    @property
    def rate(self) -> float:
        return float(max(group["lr"] for group in self._optimizers["main"].param_groups))

    def state_dict(self) -> dict[str, Any]:
        return {key: each.state_dict() for key, each in self._stateful().items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for key, each in self._stateful().items():
            each.load_state_dict(state[key])

    def _stateful(self) -> dict[str, Any]:
        optimizers = {f"optimizer {name}": each for name, each in self._optimizers.items()}
        return {**optimizers, "step": self._step, "scaler": self._scaler}

    def _backward(self, name: str, function: Any, batches: list[Batch], losses: Batch) -> None:
        objective = self.parts.objective
        for place, batch in enumerate(batches, 1):
            quiet = place < len(batches) and distributed.world() > 1
            objective._latest = {}
            with cast(Any, self._caller).no_sync() if quiet else nullcontext():
                with self._autocast:
                    loss = self._caller(function, batch)
                self._scaler.scale(loss / len(batches)).backward()
            label = "loss" if name == "main" else f"loss ({name})"
            terms = {f"{label}.{key}": value for key, value in objective._latest.items()}
            for key, value in {label: loss.detach(), **terms}.items():
                losses[key] = losses.get(key, 0) + value / len(batches)

    def _update(self, optimizer: Any, number: int, loss: Any) -> None:
        owned = [each for group in optimizer.param_groups for each in group["params"]]
        if not self._scaler.is_enabled():  # In fp16 a gradient that overflows is routine.
            gradients = [each.grad for each in owned if each.grad is not None]
            loss = loss + torch.nn.utils.get_total_norm(g for g in gradients if not g.is_sparse)
        self._spoilt = self._spoilt.masked_fill((self._spoilt < 0) & ~loss.isfinite(), number)
        if self.settings.clip_norm:
            self._scaler.unscale_(optimizer)
            torch.nn.utils.clip_grad_norm_(owned, self.settings.clip_norm)
        # A fused optimizer skips a step by itself, so that no step waits for the device.
        fused = getattr(optimizer, "defaults", {}).get("fused") and self.parts.device.type != "mps"
        if fused:
            optimizer.found_inf = (self._spoilt >= 0).float()
        if fused or self._scaler.is_enabled() or self._spoilt < 0:
            self._scaler.step(optimizer)
            self._scaler.update()
        for each in self._optimizers.values():
            each.zero_grad()
