"""Torch's optimizers, with groups of parameters chosen by name."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Annotated, Any

import torch
from pydantic import Field, NonNegativeFloat
from torch import nn

from frame import FrameError, Options

Parameters = Mapping[str, nn.Parameter]
Momentum = Annotated[float, Field(ge=0, lt=1)]


class Group(Options):
    """Parameters whose names match the pattern `match`, or else contain the group's name."""

    match: str | None = None
    lr: NonNegativeFloat | None = None
    weight_decay: NonNegativeFloat | None = None


Groups = dict[str, Group] | None


def sgd(
    parameters: Parameters,
    *,
    lr: NonNegativeFloat,
    momentum: Momentum = 0.9,
    weight_decay: NonNegativeFloat = 0.0,
    groups: Groups = None,
    only: str = "*",
) -> torch.optim.Optimizer:
    """SGD with momentum, on the parameters that match `only`.

    Each takes the `lr` and `weight_decay` of the first of `groups` that it matches; a rate of 0
    leaves it out. Vectors, such as biases and a mask's scores, decay only if a group says so.
    """
    return torch.optim.SGD(
        _grouped(parameters, lr, weight_decay, groups, only), momentum=momentum, fused=True
    )


def adam(
    parameters: Parameters,
    *,
    lr: NonNegativeFloat,
    weight_decay: NonNegativeFloat = 0.0,
    groups: Groups = None,
    only: str = "*",
) -> torch.optim.Optimizer:
    """Adam, with decay added to the gradient. `groups` and `only` are as for `sgd`."""
    return torch.optim.Adam(_grouped(parameters, lr, weight_decay, groups, only), fused=True)


def adamw(
    parameters: Parameters,
    *,
    lr: NonNegativeFloat,
    weight_decay: NonNegativeFloat = 0.05,
    groups: Groups = None,
    only: str = "*",
) -> torch.optim.Optimizer:
    """Adam with decoupled decay. `groups` and `only` are as for `sgd`."""
    return torch.optim.AdamW(_grouped(parameters, lr, weight_decay, groups, only), fused=True)


def _grouped(
    parameters: Parameters, lr: float, decay: float, groups: Groups, only: str
) -> list[dict[str, Any]]:
    patterns = {group.match or f"*{name}*": group for name, group in (groups or {}).items()}
    for pattern in (only, *patterns):
        if not any(fnmatchcase(name, pattern) for name in parameters):
            examples = ", ".join(dict.fromkeys(".".join(n.split(".")[:3]) for n in parameters))
            raise FrameError(
                f"the optimizer's pattern '{pattern}' matches no parameter; mend or delete it under"
                f" train.optimizer. Their names begin: {examples}"
            )
    members: dict[tuple[float, float], list[nn.Parameter]] = {}
    for name, parameter in parameters.items():
        group = next((g for pattern, g in patterns.items() if fnmatchcase(name, pattern)), Group())
        rate = lr if group.lr is None else group.lr
        own = decay * (parameter.ndim > 1) if group.weight_decay is None else group.weight_decay
        if parameter.requires_grad and fnmatchcase(name, only) and rate > 0:
            members.setdefault((rate, own), []).append(parameter)
    if not members:
        raise FrameError("the optimizer has nothing to train: all is frozen, or has a rate of 0")
    return [{"params": each, "lr": r, "weight_decay": d} for (r, d), each in members.items()]
