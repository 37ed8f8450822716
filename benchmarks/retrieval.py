"""mAP, CMC and INP for 10,000 photos against fastreid, and the memory to score 50,000."""

import resource
import sys
from importlib import import_module, metadata

import numpy as np
import pyximport
import torch
from timing import compare, seconds

import frame


def photos(count: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Simulated embeddings, with ten photos an individual and an mAP near one half."""
    torch.manual_seed(0)
    label = torch.arange(count) // 10
    noisy = torch.randn(count // 10, 384)[label] + 2.3 * torch.randn(count, 384)
    return torch.nn.functional.normalize(noisy), label


def ours(embedding: torch.Tensor, label: torch.Tensor) -> dict[str, float]:
    evaluator = frame.Registry().build("evaluator", "retrieval", table=None)
    evaluator.update({"embedding": embedding}, {"label": label, "index": torch.arange(len(label))})
    return evaluator.compute()


def compiled_evaluator():
    """fastreid's Cython evaluator, which it recommends and does not ship compiled."""
    folder = metadata.distribution("fastreid").locate_file("fastreid/evaluation/rank_cylib")
    sys.path.append(str(folder))
    pyximport.install(setup_args={"include_dirs": np.get_include()}, language_level=3)
    return import_module("rank_cy").evaluate_cy


def fastreid(evaluate, embedding: torch.Tensor, label: torch.Tensor) -> dict[str, float]:
    ids, cameras = label.numpy(), np.arange(len(label))
    cmc, ap, inp = evaluate((1 - embedding @ embedding.T).numpy(), ids, ids, cameras, cameras, 50)
    return {"mAP": np.mean(ap), "rank1": cmc[0], "rank5": cmc[4], "mINP": np.mean(inp)}


if __name__ == "__main__":
    taken = seconds(lambda: ours(*photos(50_000)))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"Scoring 50,000 photos: {taken:.1f} s, with a peak of {peak:.2f} GB for the process")
    data, evaluate, own, other = photos(10_000), compiled_evaluator(), {}, {}
    compare(
        "Scoring 10,000 photos",
        lambda: own.update(ours(*data)),
        lambda: other.update(fastreid(evaluate, *data)),
        rounds=3,
        warm=False,
    )
    print(
        f"mAP {own['mAP']:.4f}; largest difference {max(abs(own[k] - other[k]) for k in own):.1e}"
    )
