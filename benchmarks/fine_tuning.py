"""LoRA beside a full fine-tune: `python benchmarks/fine_tuning.py TIGERS OUT`.

Each run has a process of its own, so that its peak memory is its own. Finished runs are kept.
"""

import json
import resource
import subprocess
import sys
import time
from contextlib import nullcontext, suppress
from pathlib import Path

import pandas as pd

SHARED = [
    "model.backbone={name: vit_tiny_patch16_224.augreg_in21k_ft_in1k, blocks: null, frozen: null}",
    "sized_for={heading: upright, samples: any}",
    "data={size: 112, cache_mb: 0}",
    "observers=null",
]
VARIANTS = {
    "full": [],
    "lora": ["model.backbone.lora.rank=8", "train.optimizer.groups.backbone.lr=3e-3"],
    "untrained": ["train.epochs=0"],
}
# A large backbone takes three steps, for their cost alone.
BASE = ["model.backbone.name=google/vit-base-patch16-224", "train.sampler.batches=3"]
VARIANTS |= {f"{name}-base": [*VARIANTS[name], *BASE] for name in ("full", "lora")}
RUNS = [(name, seed) for seed in range(3) for name in ("full", "lora")]
RUNS += [("untrained", 0), ("full-base", 0), ("lora-base", 0)]


class Meter:
    def __init__(self, one_epoch):
        self.figures, self.one_epoch = {}, one_epoch

    def frame_event(self, event):
        if event.name == "started":
            self.started, self.before = time.process_time(), peak_mb()
        elif event.name == "epoch":
            self.figures["training CPU s"] = time.process_time() - self.started
            self.figures |= {"peak MB": peak_mb(), "added by training, MB": peak_mb() - self.before}
            if self.one_epoch:
                sys.exit()


def peak_mb():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure(data, folder, name, seed):
    import frame

    meter, settings = Meter(name.endswith("base")), [*SHARED, *VARIANTS[name], f"seed={seed}"]
    row = {"variant": name}
    with suppress(SystemExit) if meter.one_epoch else nullcontext():
        asked = {"data": data, "out": folder, "resume": True, "plugins": [meter]}
        run = frame.run("baselines/vit", settings, **asked)
        trained = sum(each.numel() for each in run.model.parameters() if each.requires_grad)
        row |= {"trained weights": trained, **run.metrics["test"]}
    row |= meter.figures
    Path(folder, "figures.json").write_text(json.dumps(row))


if __name__ == "__main__":
    data, out, *one = sys.argv[1:]
    if one:
        measure(data, out, *one)
        sys.exit()
    files = [Path(out, f"{name}-{seed}", "figures.json") for name, seed in RUNS]
    for file, (name, seed) in zip(files, RUNS, strict=True):
        if not file.exists():
            subprocess.run(
                [sys.executable, __file__, data, file.parent, name, str(seed)], check=True
            )
    rows = pd.DataFrame(json.loads(file.read_text()) for file in files)
    print(rows.groupby("variant").agg(["mean", "std"]).T.to_string())
