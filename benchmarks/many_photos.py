"""Training memory and the time of an epoch, at ten times the photos: many_photos.py PHOTOS

The photos are links to the given ones. A tiny model leaves the data's share in plain view.
"""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from shutil import copy
from tempfile import TemporaryDirectory

import pandas as pd

import frame

CACHE_MB = 64
SETTINGS = ["data.size=112", "observers=null", "train.epochs=1", "model.backbone.blocks=1"]
SETTINGS += ["train.sampler={identities: 8, per_identity: 4, batches: null}"]


def train(photos: Path, count: int, cache_mb: int) -> str:
    sources = pd.read_csv(photos / "metadata.csv")["path"].head(20)
    with TemporaryDirectory() as scratch:
        originals = [copy(photos / path, Path(scratch, str(n))) for n, path in enumerate(sources)]
        for number in range(count):
            link = Path(scratch, "photos", str(number // 20), f"{number}.jpg")
            link.parent.mkdir(parents=True, exist_ok=True)
            link.hardlink_to(originals[number % 20])
        run = frame.run(
            "baselines/vit",
            [*SETTINGS, f"data.cache_mb={cache_mb}", "data.test=0.05"],
            data=Path(scratch, "photos"),
            profile="smoke",
            out=Path(scratch, "run"),
        )
        epochs = pd.read_csv(run.folder / "history.csv")["seconds"].round(1).tolist()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return (
        f"{count:,} photos, a cache of {cache_mb} MB: {peak:.0f} MB at most, epochs of {epochs} s"
    )


if __name__ == "__main__":
    for count, cache_mb in ((500, 0), (5000, 0), (5000, CACHE_MB)):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            print(fresh.submit(train, Path(sys.argv[1]), count, cache_mb).result(), flush=True)
