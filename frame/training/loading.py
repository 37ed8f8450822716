"""From rows of a dataset to batches on a device."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import tee
from typing import NamedTuple

import torch
from torch.utils.data import DataLoader, default_collate

from frame.contracts.components import Augmentation, Batch
from frame.contracts.dataset import Dataset, Problem, Unreadable
from frame.contracts.errors import FrameError
from frame.contracts.notes import note
from frame.registry.plugins import Registry
from frame.training.hardware import reseed
from frame.training.misfits import blaming
from frame.training.threads import on_every_core


class Order(NamedTuple):
    """One batch to read. A training batch has a `seed`."""

    rows: Sequence[int]
    seed: tuple[int, ...] | None = None
    first: int = 0
    """Its start in the global batch: a sample's augmentation is the same in any process."""


class Reader:
    """Reads whole batches, in this process or in a loader's worker."""

    def __init__(
        self,
        dataset: Dataset,
        augmentations: Sequence[Augmentation] = (),
        registry: Registry | None = None,
    ) -> None:
        # First, so that a spawned worker imports plugin files before it meets their classes.
        self.registry = registry
        self.dataset = dataset
        self.augmentations = augmentations

    def __getitem__(self, order: Order) -> tuple[Batch, list[Problem]]:
        samples, problems = [], []
        for place, sample in enumerate(self._read_all(order)):
            if isinstance(sample, Problem):
                problems.append(sample)
                continue
            if order.seed is not None and self.augmentations:
                reseed(*order.seed, order.first + place)
                for augment in self.augmentations:
                    sample = augment(sample)
            samples.append(sample)
        if samples and order.seed is not None:
            # Training batches keep their size, which several processes must agree on.
            samples = [samples[place % len(samples)] for place in range(len(order.rows))]
        advice = "All samples must have the same shapes, also after `augment`."
        with blaming("stacking a batch", {}, advice):
            return (default_collate(samples) if samples else {}), problems

    def _read_all(self, order: Order) -> list[Batch | Problem]:
        # The model's cores are idle meanwhile. Training mostly reads a cache, which they slow.
        threaded = self.dataset.thread_safe and not order.seed
        return list((on_every_core if threaded else map)(self._read, order.rows))

    def _read(self, row: int) -> Batch | Problem:
        try:
            return {**self.dataset[int(row)], "index": torch.tensor(int(row))}
        except Unreadable as error:
            return error.problem

    def batches(
        self, orders: Iterable[Order], device: torch.device, workers: int = 0
    ) -> Iterator[Batch]:
        """A batch for each order. Outside training, it is empty if no row could be read."""
        orders, ahead = tee(orders)
        loader: DataLoader = DataLoader(
            self,  # type: ignore[arg-type]
            sampler=ahead,
            batch_size=None,
            collate_fn=_unchanged,
            num_workers=workers,
            pin_memory=device.type == "cuda",
            generator=torch.Generator(),  # Or else starting it would draw from the global one.
            worker_init_fn=_leave_signals_to_parent,
        )
        for order, (batch, problems) in zip(orders, loader, strict=True):
            for problem in problems:
                record(self.dataset, problem)
            if not batch and order.seed is not None:
                raise FrameError(f"no sample of a whole batch could be read: {problems[0]}")
            yield {key: _on_device(value, device) for key, value in batch.items()}


def record(dataset: Dataset, problem: Problem) -> None:
    if problem not in dataset.problems:
        dataset.problems = [*dataset.problems, problem]
        note(f"Skipped {problem}")


def _on_device(value: torch.Tensor, device: torch.device) -> torch.Tensor:
    value = value.to(device, non_blocking=device.type == "cuda")
    return value / 255 if value.dtype == torch.uint8 else value


def _unchanged(item: object) -> object:
    return item


def _leave_signals_to_parent(worker: int) -> None:
    """Ctrl-C, and a scheduler's SIGTERM, go to a whole group; the parent must get to save first."""
    if sys.platform != "win32":
        os.setpgid(0, 0)
