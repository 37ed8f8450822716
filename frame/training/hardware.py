"""The device, the precision that suits it, and seeding."""

import os
import random
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

import numpy as np
import torch

from frame.config.sizing import device_kind
from frame.contracts.errors import FrameError

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def choose_device(wanted: str = "auto") -> torch.device:
    """The device of this kind, or with "auto" the best one here."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    wanted = device_kind(wanted)
    if not present.get(wanted, True):
        raise FrameError(f"there is no {wanted} device here; use train.device=auto")
    if wanted == "cuda":
        return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    return torch.device(wanted)


def device_of(model: torch.nn.Module) -> torch.device:
    """Where the model is. One that is fitted without gradients may have buffers alone."""
    return next(chain(model.parameters(), model.buffers()), torch.empty(0, device="cpu")).device


def choose_precision(wanted: str, device: torch.device) -> str:
    """Half precision only where the hardware has it: emulated, it is slower than fp32."""
    if wanted != "auto":
        return wanted
    if device.type == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported():
        return "bf16"
    return "fp32"


def choose_workers(wanted: int | None, device: torch.device) -> int:
    """On a CPU, loader processes would only take cores from the model."""
    if wanted is not None:
        return wanted
    if device.type != "cuda":
        return 0
    return min(12, max(1, (os.cpu_count() or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", 1)) - 1))


def reseed(*position: int, device: torch.device | None = None) -> None:
    """Seed from a position in the run, so that resuming needs no saved random state."""
    seed = hash(position) % 2**32  # A tuple of integers hashes alike in every process.
    random.seed(seed)
    np.random.seed(seed)
    torch.default_generator.manual_seed(seed)
    if device is not None and device.type != "cpu":
        torch.get_device_module(device).manual_seed(seed)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """As `reseed` for the CPU, and afterwards the generators are as they were."""
    python, numpy = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng([]):
            reseed(seed)
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)


def is_out_of_memory(error: Exception) -> bool:
    signs = ("out of memory", "can't allocate memory")
    return isinstance(error, MemoryError) or any(sign in str(error) for sign in signs)


@contextmanager
def advice_on_memory() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        raise FrameError(
            "Out of memory. Use a smaller batch (under train.sampler) with train.accumulate=2 or"
            " more, a smaller train.eval_batch, or the model's activation checkpointing."
        ) from error
