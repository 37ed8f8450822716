"""What AdaFreq's second pass teaches: `python benchmarks/second_pass.py PHOTOS OUT`.

OUT is the folder of a sweep or a search on PHOTOS, whose photos must be crops. Each of its runs
ranks the same test photos, as they are and with one cue changed.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.metrics import average_precision_score

import frame
from frame_wildlife.photos import read_square

OF_EACH = 10


def views(photos: np.ndarray, names: np.ndarray) -> dict[str, np.ndarray]:
    """`photos` are bytes [N, size, size, 3]. A background is what lies outside the inner circle."""
    draw, size = np.random.default_rng(0), photos.shape[1]
    others = photos[[draw.choice(np.flatnonzero(names != name)) for name in names]]
    inside = np.hypot(*(np.indices((size, size)) - (size - 1) / 2)) <= size / 2
    grey = (photos @ [0.299, 0.587, 0.114]).astype(np.uint8)
    edge_map = frame.resolve("adafreq")["augment"]["frequency"]
    mix = frame.Registry().build("augmentation", edge_map)
    torch.manual_seed(0)
    edges = mix(torch.tensor(photos).permute(0, 3, 1, 2) / 255).permute(0, 2, 3, 1)
    return {
        "as they are": photos,
        "background swapped": np.where(inside[..., None], photos, others),
        "grey": grey[..., None].repeat(3, axis=3),
        "edge map": (255 * edges).byte().numpy(),
    }


def mean_precision(embeddings: np.ndarray, names: np.ndarray) -> float:
    others, same = ~np.eye(len(names), dtype=bool), names[:, None] == names
    rows = zip(same, embeddings @ embeddings.T, others, strict=True)
    return np.mean([average_precision_score(own[k], score[k]) for own, score, k in rows])


def measure(data: Path, folder: Path) -> dict:
    run, table = frame.load(folder), pd.read_csv(folder / "split.csv", dtype=str)
    test = table[table["split"] == "test"].sort_values("path").sample(frac=1, random_state=0)
    test = test[test.duplicated("identity", keep=False)].groupby("identity").head(OF_EACH)
    size, names = run.recipe["data"]["size"], test["identity"].to_numpy(str)
    photos = np.stack([read_square(data / path, None, size) for path in test["path"]])
    row = {"variant": folder.parent.name, "seed": run.recipe["seed"], "photos": len(photos)}
    for name, view in views(photos, names).items():
        row[name] = mean_precision(run.embed(list(view))["embedding"], names)
    return row


if __name__ == "__main__":
    data, out = map(Path, sys.argv[1:])
    rows = pd.DataFrame(measure(data, folder) for folder in sorted(out.glob("runs/*/seed-*")))
    print(rows.to_string(), rows.groupby("variant").agg(["mean", "std"]).T.to_string(), sep="\n")
