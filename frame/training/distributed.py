"""Several processes under torchrun. With one process, each function here does nothing."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor, nn

T = TypeVar("T")

# Flags and objects travel between hosts by gloo, so that no step waits for an accelerator.
_hosts: Any = None


def rank() -> int:
    return 0 if _hosts is None else dist.get_rank()


def world() -> int:
    return 1 if _hosts is None else dist.get_world_size()


@contextmanager
def joined(device: torch.device) -> Iterator[None]:
    global _hosts
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield
        return
    if device.type == "cuda":
        torch.cuda.set_device(device)
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    _hosts = dist.new_group(backend="gloo")
    yield
    # Without the barrier gloo can abort at teardown. After an error, exiting is what ends the job.
    dist.barrier(_hosts)
    _hosts = None
    dist.destroy_process_group()


@contextmanager
def alone() -> Iterator[None]:
    """Work that only this process does, and that must not wait for the others."""
    global _hosts
    hosts, _hosts = _hosts, None
    try:
        yield
    finally:
        _hosts = hosts


def collect(value: T) -> list[T]:
    """Every process's value, in order of rank."""
    if world() == 1:
        return [value]
    values: list[Any] = [None] * world()
    dist.all_gather_object(values, value, _hosts)
    return values


def anyone(flag: bool) -> bool:
    if world() == 1:
        return flag
    count = torch.tensor(int(flag))
    dist.all_reduce(count, group=_hosts)
    return bool(count)


def share_buffers(module: nn.Module) -> None:
    """Give every process the first one's running statistics."""
    for buffer in module.buffers() if world() > 1 else ():
        dist.broadcast(buffer, 0)


def whole_batch(share: Tensor) -> Tensor:
    """Every process's share of a batch, joined, so that a loss sees what one process would."""
    return share if world() == 1 else _Join.apply(share)


def on_whole_batch(change: Callable[[Any], Any], share: dict[str, Tensor]) -> Any:
    """This process's share of what `change` makes of the whole batch."""
    changed = change({key: whole_batch(value) for key, value in share.items()})
    return {k: v.chunk(world())[rank()] for k, v in changed.items()} if world() > 1 else changed


def share_norms(module: nn.Module) -> None:
    """Let each batch norm of features, such as a neck's, see the whole batch in training."""
    for norm in module.modules() if world() > 1 else ():
        if isinstance(norm, nn.BatchNorm1d):
            vars(norm)["forward"] = partial(_normed_together, norm)


def _normed_together(norm: nn.Module, share: Tensor) -> Tensor:
    if world() == 1 or not norm.training:
        return type(norm).forward(norm, share)
    sizes = collect(len(share))  # A step may cut the batch unevenly.
    shares = [share.new_zeros(size, *share.shape[1:]) for size in sizes]
    whole = _Sum.apply(torch.cat([*shares[: rank()], share, *shares[rank() + 1 :]]))
    return type(norm).forward(norm, whole).split(sizes)[rank()]


class _Sum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, term: Tensor) -> Tensor:
        dist.all_reduce(total := term.clone(memory_format=torch.contiguous_format))
        return total

    backward = forward


class _Join(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, share: Tensor) -> Tensor:
        shares = [share.new_empty(share.shape) for _ in range(world())]
        dist.all_gather(shares, share.contiguous())
        return torch.cat(shares)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        # Each process has the whole loss's gradient for its share. DDP averages; we want the sum.
        return gradient.chunk(world())[rank()] * world()


class _Caller(nn.Module):
    """Lets any function of the module's parameters pass through DDP's `forward`."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, function: Callable[[Any], Tensor], argument: Any) -> Tensor:
        return function(argument)


def synchronised(module: nn.Module) -> nn.Module:
    """`caller(function, batch)`, whose gradients are averaged. Wrap anew after any (un)freezing."""
    if world() == 1 or not any(each.requires_grad for each in module.parameters()):
        return _Caller(module)
    return nn.parallel.DistributedDataParallel(_Caller(module), find_unused_parameters=True)
