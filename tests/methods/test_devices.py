"""Every shipped recipe on a device that is not the CPU: `meta`, which every machine has."""

from contextlib import nullcontext
from importlib.util import find_spec

import pytest
import torch
from torch.fx.experimental import _config as shapes
from torch.utils._python_dispatch import TorchDispatchMode

import frame
from frame.config.schema import load_sized
from frame.contracts.components import Progress
from frame.testing.trial import _OneDevice
from frame.training.assemble import assemble, progress_setters
from frame.training.loading import Order
from frame.training.precision import in_precision
from frame.training.stage import StageRunner

META, aten = torch.device("meta"), torch.ops.aten
REGISTRY = frame.Registry()
RECIPES = [each.name for each in REGISTRY.entries("recipe") if each.plugin.name == "frame-wildlife"]
EXTRAS = {"clip": "open_clip", "unireid": "open_clip", "maxent": "elapid"}


class StandInValues(TorchDispatchMode):
    """`meta` holds no values. Where one is read, this gives 1, so that the rest is checked too."""

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if args and isinstance(args[0], torch.Tensor) and args[0].is_meta:
            if func is aten._local_scalar_dense.default:
                return torch.ones((), dtype=args[0].dtype).item()
            if func is aten._to_copy.default and kwargs.get("device") == torch.device("cpu"):
                return torch.ones(args[0].shape, dtype=kwargs.get("dtype") or args[0].dtype)
            if func is aten._unique2.default:
                found = func(torch.ones_like(args[0], device="cpu"), *args[1:], **kwargs)
                return tuple(each.to(META) for each in found)
        return func(*args, **kwargs)


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_reaches_its_losses_and_is_scored_without_leaving_the_device(name, monkeypatch):
    if any(word in name and not find_spec(module) for word, module in EXTRAS.items()):
        pytest.skip("it needs an extra")
    recipe, dataset = load_sized(REGISTRY, name, ["train.precision=fp32"], "smoke", None)
    parts = assemble(recipe, REGISTRY, dataset, torch.device("cpu"))
    for number, (stage_name, stage) in enumerate(recipe.plan().items()):
        if stage.step:  # What is fitted as a stage ends needs real values.
            with StageRunner(parts, number, stage_name, stage) as runner:
                runner.finish()
    rows = parts.rows[:4].tolist()
    ((expected, _),) = frame.infer(parts.model, dataset, rows)

    parts.objective.to(META)
    for each in parts.augmentations.values():
        if isinstance(each, torch.nn.Module) and not frame.runs_in_loader(each):
            with StandInValues():
                each.to(META)
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())  # `meta` has none.
    monkeypatch.setattr(shapes, "meta_nonzero_assume_all_nonzero", True, raising=False)
    seen = []
    parts.model.register_forward_pre_hook(lambda _, given: seen.append(given[0]["index"].device))
    for stage_name, stage in recipe.plan().items():
        parts.objective._active = parts.losses(stage)
        if parts.objective._active:
            reader, augment = parts.pipeline(stage)
            batch = next(reader.batches([Order(rows, (0,))], META))
            for set_progress in progress_setters(parts.objective, *parts.augmentations.values()):
                set_progress(Progress(stage_name, 0, 0.0))
            with _OneDevice(), StandInValues(), torch.no_grad():
                assert parts.objective.train()(augment(batch)).is_meta

    with _OneDevice(), StandInValues():
        ((outputs, batch),) = frame.infer(parts.model, dataset, rows)
    assert set(seen) == {META}
    assert {k: (v.shape, v.device) for k, v in outputs.items()} == {
        k: (v.shape, v.device) for k, v in expected.items()
    }


def test_half_precision_is_on_the_device_of_a_model_that_has_only_buffers(monkeypatch):
    model, devices = torch.nn.BatchNorm1d(2, affine=False, device=META), []
    monkeypatch.setattr(torch, "autocast", lambda device, dtype: devices.append(device))
    in_precision(model, "bf16")
    assert devices == ["meta"]
