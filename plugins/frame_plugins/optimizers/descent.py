"""Torch's optimizers, with groups of parameters chosen by name."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Annotated, Any

import torch
from pydantic import Field, NonNegativeFloat
from torch import nn

from frame import Fraction, FrameError, Options
from frame_plugins.optimizers.layers import depths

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
    resuming: bool = False,
    *,
    lr: NonNegativeFloat,
    momentum: Momentum = 0.9,
    weight_decay: NonNegativeFloat = 0.0,
    groups: Groups = None,
    only: str = "*",
    layer_decay: Fraction | None = None,
) -> torch.optim.Optimizer:
    """SGD with momentum, on the parameters that match `only`.

    Each takes the `lr` and `weight_decay` of the first of `groups` that it matches; a rate of 0
    leaves it out. Vectors, such as biases and a mask's scores, decay only if a group says so.
    With `layer_decay`, a backbone's last block has its rate times that factor, the block before it
    times its square, and so on down to the embedding (Clark et al. 2020).
    """
    grouped = _grouped(parameters, lr, weight_decay, groups, only, layer_decay, resuming)
    optimizer = torch.optim.SGD(grouped, momentum=momentum, fused=True)
    # Fused SGD allocates its momentum without filling it. If the first step is skipped, as is
    # routine in fp16, whatever that memory held would become the momentum.
    for group in grouped if momentum else ():
        for parameter in group["params"]:
            optimizer.state[parameter]["momentum_buffer"] = torch.zeros_like(parameter)
    return optimizer


def adam(
    parameters: Parameters,
    resuming: bool = False,
    *,
    lr: NonNegativeFloat,
    weight_decay: NonNegativeFloat = 0.0,
    groups: Groups = None,
    only: str = "*",
    layer_decay: Fraction | None = None,
) -> torch.optim.Optimizer:
    """Adam, with decay added to the gradient. The other options are as for `sgd`."""
    grouped = _grouped(parameters, lr, weight_decay, groups, only, layer_decay, resuming)
    return torch.optim.Adam(grouped, fused=True)


def adamw(
    parameters: Parameters,
    resuming: bool = False,
    *,
    lr: NonNegativeFloat,
    weight_decay: NonNegativeFloat = 0.05,
    groups: Groups = None,
    only: str = "*",
    layer_decay: Fraction | None = None,
) -> torch.optim.Optimizer:
    """Adam with decoupled decay. The other options are as for `sgd`."""
    grouped = _grouped(parameters, lr, weight_decay, groups, only, layer_decay, resuming)
    return torch.optim.AdamW(grouped, fused=True)


def _grouped(
    parameters: Parameters,
    lr: float,
    decay: float,
    groups: Groups,
    only: str,
    layer_decay: float | None,
    resuming: bool,
) -> list[dict[str, Any]]:
    groups = groups or {}
    patterns = {name: group.match or f"*{name}*" for name, group in groups.items()}
    for pattern in (only, *patterns.values()):
        if not any(fnmatchcase(name, pattern) for name in parameters):
            examples = ", ".join(dict.fromkeys(".".join(n.split(".")[:3]) for n in parameters))
            raise FrameError(
                f"the optimizer's pattern '{pattern}' matches no parameter; mend or delete it under"
                f" train.optimizer. Their names begin: {examples}"
            )
    own = [name for name in parameters if fnmatchcase(name, only)]
    if not resuming:
        _require_members(patterns, own, only)
    depth = depths(parameters) if layer_decay else {}
    if layer_decay and not any(depth.get(name) for name in own):
        raise FrameError(
            "the optimizer's `layer_decay` would change nothing, since it trains no backbone that"
            " has numbered blocks; delete it"
        )
    by_pattern = {patterns[name]: group for name, group in groups.items()}
    members: dict[tuple[float, float], list[nn.Parameter]] = {}
    for name in own:
        parameter = parameters[name]
        group = next((g for each, g in by_pattern.items() if fnmatchcase(name, each)), Group())
        rate = lr if group.lr is None else group.lr
        rate *= (layer_decay or 1) ** depth.get(name, 0)
        usual = decay * (parameter.ndim > 1)
        own_decay = usual if group.weight_decay is None else group.weight_decay
        if parameter.requires_grad and rate > 0:
            members.setdefault((rate, own_decay), []).append(parameter)
    if not members:
        raise FrameError("the optimizer has nothing to train: all is frozen, or has a rate of 0")
    return [{"params": each, "lr": r, "weight_decay": d} for (r, d), each in members.items()]


def _require_members(patterns: Mapping[str, str], names: list[str], only: str) -> None:
    """Refuse a group that is the first match of no parameter."""
    owners: dict[str, str] = {}
    for group, pattern in patterns.items():
        matched = [name for name in names if fnmatchcase(name, pattern)]
        if not matched:
            raise FrameError(
                f"the optimizer's group '{group}' would change nothing, since `only` ('{only}')"
                f" leaves out all that '{pattern}' matches; mend or delete one of them"
            )
        if all(name in owners for name in matched):
            earlier = list(dict.fromkeys(owners[name] for name in matched))
            raise FrameError(
                f"the optimizer's group '{group}' would change nothing, since all that '{pattern}'"
                f" matches goes to the earlier group {' or '.join(map(repr, earlier))}. Put"
                f" '{group}' first: delete the other, as with"
                f" train.optimizer.groups.{earlier[0]}=null, and give it again after '{group}'."
            )
        owners = dict.fromkeys(matched, group) | owners
