"""Low-rank adaptation (Hu et al. 2022), by peft."""

from typing import Annotated, Any

from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn

from frame import FrameError, Options, note, suggest

WRAPPED = "base_layer."


class Lora(Options):
    rank: PositiveInt = 8
    alpha: PositiveFloat | None = None
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.0
    targets: Annotated[list[str], Field(min_length=1)] | None = None


def adapt(model: nn.Module, lora: Lora, restoring: bool) -> None:
    """Freeze the model, and give an adapter to each chosen layer that would have trained."""
    try:
        import peft  # It takes seconds.
    except ModuleNotFoundError as error:
        raise FrameError("`lora` needs peft; run: pip install 'frame-wildlife[lora]'") from error
    names = _layers(model, lora.targets)
    alpha: Any = lora.alpha or lora.rank  # peft takes any number, and declares an int.
    config = peft.LoraConfig(
        r=lora.rank,
        lora_alpha=alpha,
        lora_dropout=lora.dropout,
        target_modules=names,
    )
    peft.inject_adapter_in_model(config, model)
    for layer in map(model.get_submodule, names):
        layer.register_state_dict_post_hook(_save_unwrapped)
        layer.register_load_state_dict_pre_hook(_load_unwrapped)
    if not restoring:
        trained = sum(each.numel() for each in model.parameters() if each.requires_grad)
        note(f"LoRA trains {trained:,} weights, in {len(names)} layers of the backbone.")


def _layers(model: nn.Module, targets: list[str] | None) -> list[str]:
    """By default the linear layers, or in a network that has none, the convolutions."""
    able = {
        name: layer
        for name, layer in model.named_modules()
        if isinstance(layer, nn.Linear) or (isinstance(layer, nn.Conv2d) and layer.groups == 1)
        if layer.weight.requires_grad
    }
    if not able:
        raise FrameError("model.backbone.lora: every layer is frozen; lower model.backbone.frozen")
    if targets is None:
        return [name for name in able if isinstance(able[name], nn.Linear)] or list(able)
    for target in targets:
        if not any(f".{name}".endswith(f".{target}") for name in able):
            hint = suggest(target, {name.rpartition(".")[2] for name in able})
            raise FrameError(f"model.backbone.lora.targets: no layer '{target}' trains; {hint}")
    return [name for name in able if f".{name}".endswith(tuple(f".{each}" for each in targets))]


def _save_unwrapped(_: Any, state: dict[str, Tensor], prefix: str, *rest: Any) -> None:
    """A layer's own weights keep the names that they have without LoRA, so that `init` fits."""
    for name in ("weight", "bias"):
        if prefix + WRAPPED + name in state:
            state[prefix + name] = state.pop(prefix + WRAPPED + name)


def _load_unwrapped(_: Any, state: dict[str, Tensor], prefix: str, *rest: Any) -> None:
    for name in ("weight", "bias"):
        if prefix + name in state:
            state[prefix + WRAPPED + name] = state.pop(prefix + name)
