"""The engine against a bare loop, and AdaFreq against a plain timm script.

python benchmarks/training.py PHOTOS    # a folder with metadata.csv
"""

import sys
from itertools import count
from pathlib import Path

import albumentations as A
import numpy as np
import timm
import torch
from fft import high_pass, numpy_mix
from PIL import Image
from timing import compare, seconds
from torch import nn
from torch.nn import functional as F
from torch.utils.flop_counter import FlopCounterMode

import frame
from frame.assemble import assemble
from frame.engine import Position, Trainer
from frame.opening import open_dataset
from frame.schema import load_recipe
from frame.stage import StageRunner
from frame_plugins.losses.triplet import Triplet

STEPS, SIZE = 1, 112
SETTINGS = ["model.backbone.weights=random", "train.epochs=1", f"train.sampler.batches={STEPS}"]
SETTINGS += ["train.precision=fp32", "train.device=cpu"]


class Engine:
    """The engine's own loop, an epoch at a call, less the checkpoint at each epoch's end."""

    def __init__(self, recipe: str, data: Path, *overrides: str) -> None:
        registry = frame.Registry()
        settings = load_recipe(registry, recipe, [*SETTINGS, *overrides], data=data)
        dataset = open_dataset(settings.data, registry, "train", 0)
        self.parts = assemble(settings, registry, dataset, torch.device("cpu"))
        self.stage = StageRunner(self.parts, 0, "train", settings.train)
        self.trainer = Trainer(self.parts, Path(), lambda history: None)
        self.trainer._save = lambda stage: None
        for row in self.parts.rows:  # As after the first epoch, with the photos in the cache.
            dataset[row]

    def __call__(self) -> None:
        self.trainer.at = Position()
        self.trainer._train_stage(self.stage, [])


def bare_loop(engine: Engine):
    """The same model, samples and optimizer, with nothing around them."""
    model, dataset, triplet = engine.parts.model, engine.parts.dataset, Triplet()
    optimizer = torch.optim.AdamW(model.parameters(), 1e-5, fused=True)
    drawn = engine.parts.rows[engine.stage._sampler.batches(np.random.default_rng(0))]

    def epoch() -> None:
        for rows in drawn:
            batch = torch.utils.data.default_collate([dataset[row] for row in rows])
            out, label = model({"rgb": batch["rgb"] / 255}), batch["label"]
            (F.cross_entropy(out["logits"], label) + triplet(out["feature"], label)).backward()
            optimizer.step()
            optimizer.zero_grad()

    return epoch


def plain_script(engine: Engine):
    """AdaFreq from JPEG files: numpy FFT for each image, and explicit attention in every block."""
    dataset, triplet, gain, maps = engine.parts.dataset, Triplet(), high_pass(SIZE), []
    vit = timm.create_model("vit_small_patch14_dinov2", img_size=SIZE)
    for block in vit.blocks:
        block.attn.fused_attn = False
    vit.blocks[-1].attn.attn_drop.register_forward_hook(lambda _, __, out: maps.append(out))
    necks = [
        nn.Sequential(nn.BatchNorm1d(384), nn.Linear(384, dataset.facts["classes"])) for _ in "ab"
    ]
    optimizer = torch.optim.AdamW(nn.ModuleList([vit, *necks]).parameters(), 1e-5)
    augment = A.Compose(
        [A.Rotate(180), A.Affine(rotate=(-15, 15), p=1), A.RandomBrightnessContrast()]
    )
    labels = {row: dataset[row]["label"] for row in engine.parts.rows}
    seeds = count()

    def load(row: int):
        photo = Image.open(dataset.file(row)).convert("RGB").resize((SIZE, SIZE))
        image = augment(image=np.asarray(photo))["image"].astype(np.float32) / 255
        view = torch.from_numpy(numpy_mix(image, gain)).float().expand(3, -1, -1)
        return torch.from_numpy(image).permute(2, 0, 1), view, labels[row]

    def epoch() -> None:
        for rows in engine.stage._sampler.batches(np.random.default_rng(next(seeds))):
            rgb, view, label = torch.utils.data.default_collate(
                list(map(load, engine.parts.rows[rows]))
            )
            first = vit.forward_features(rgb)
            kept = maps.pop().detach().mean(1)[:, 0, 1:].topk(32).indices + 1
            index = F.pad(kept, (1, 0))[..., None].expand(-1, -1, 384)
            second = vit.norm(vit.blocks(vit._pos_embed(vit.patch_embed(view)).gather(1, index)))
            maps.clear()
            loss = 3.2 * F.smooth_l1_loss(second[:, 1:], first.gather(1, index)[:, 1:])
            for tokens, neck in zip((first, second), necks, strict=True):
                loss = (
                    loss + F.cross_entropy(neck(tokens[:, 0]), label) + triplet(tokens[:, 0], label)
                )
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()

    return epoch


def share_of_peak(engine: Engine, step_seconds: float) -> None:
    square = torch.rand(2048, 2048)
    peak = 2 * 2048**3 / min(seconds(lambda: square @ square) for _ in range(8))
    with FlopCounterMode(display=False) as counter:
        engine()
    rate = counter.get_total_flops() / STEPS / step_seconds
    print(f"ViT step: {rate / 1e9:.0f} GFLOP/s, {rate / peak:.0%} of a peak of {peak / 1e9:.0f}")


if __name__ == "__main__":
    photos = Path(sys.argv[1])
    vit_engine = Engine("baselines/vit", photos, "augment=null")
    taken = compare("ViT step, against a bare loop", vit_engine, bare_loop(vit_engine), rounds=7)
    share_of_peak(vit_engine, taken / STEPS)
    tiny = ["augment=null", "model.backbone.name=test_vit", "model.backbone.blocks=1"]
    tiny_engine = Engine("baselines/vit", photos, *tiny, "train.sampler.batches=20")
    compare("20 steps of a tiny model, against a bare loop", tiny_engine, bare_loop(tiny_engine), 7)
    adafreq = Engine("adafreq", photos)
    compare("AdaFreq step, against a plain script", adafreq, plain_script(adafreq), rounds=5)
