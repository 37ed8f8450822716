"""Re-ranking, and scoring by local features."""

from functools import partial
from importlib import metadata
from runpy import run_path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

import frame
from frame_plugins.evaluators.reranking import Reranking, reranked
from frame_plugins.evaluators.retrieval import similarities


def score(embedding, label, dataset=None, **options):
    spec = {"use": "retrieval", **options}
    evaluator = frame.Registry().build("evaluator", spec, table=None, dataset=dataset)
    evaluator.update({"embedding": embedding}, {"label": label, "index": torch.arange(len(label))})
    return evaluator.compute()


@pytest.mark.parametrize(("k1", "k2", "original"), [(20, 6, 0.3), (7, 1, 0), (5, 9, 0.6)])
def test_reranked_distances_equal_fastreid(k1, k2, original):
    file = metadata.distribution("fastreid").locate_file("fastreid/evaluation/rerank.py")
    torch.manual_seed(0)
    unit = torch.nn.functional.normalize(torch.randn(12, 8).repeat(8, 1) + torch.randn(96, 8))
    apart = torch.cdist(unit.double(), unit.double()).numpy()
    expected = run_path(str(file))["re_ranking"](
        apart[:30, 30:], apart[:30, :30], apart[30:, 30:], k1, k2, original
    )
    options = Reranking(neighbours=k1, expansion=k2, original=original)
    ours = -np.array(list(reranked(partial(similarities, unit), options)()))
    np.testing.assert_allclose(ours[:30, 30:], expected, atol=1e-5)


@pytest.mark.parametrize("label", [[], [0], [0, 0], [0, 0, 1]])
def test_a_split_smaller_than_the_neighbourhood_is_reranked_too(label):
    label = torch.tensor(label, dtype=torch.long)
    scores = score(torch.eye(2)[label], label, rerank={})
    assert scores.get("mAP") == (1 if len(label) > 1 else None)


@pytest.mark.parametrize(("each", "counts"), [(26, (40, 12)), (4, (6, 2)), (500, (62, 18))])
def test_the_neighbourhood_follows_the_training_animals_and_not_those_that_are_scored(each, counts):
    names = ["a"] * each + ["b"] * each + [""] * 2000 + ["scored"] * 2000
    table = pd.DataFrame(
        {"identity": names, "split": ["train"] * (len(names) - 2000) + ["test"] * 2000}
    )
    spec = {"use": "retrieval", "rerank": {"photos": "train"}}
    rerank = frame.Registry().build("evaluator", spec, table=table).rerank
    assert (rerank.neighbours, rerank.expansion) == counts


def test_shared_points_find_the_matches_that_a_useless_embedding_misses():
    rng = np.random.default_rng(0)
    coats = rng.integers(0, 256, (4, 30, 30), dtype=np.uint8)
    coats = [Image.fromarray(each).resize((200, 200), Image.Resampling.BICUBIC) for each in coats]
    label = torch.arange(12) % 4
    photos = SimpleNamespace(photo=lambda row, _: coats[row % 4].rotate(25 * row))
    embedding = 1 + 0.2 * torch.from_numpy(rng.normal(size=(12, 16)))
    scores = score(embedding, label, photos, matcher={"use": "sift", "size": 200})
    assert scores["mAP"] == 1
    assert scores["embedding_mAP"] == score(embedding, label)["mAP"] < 0.6


def test_a_matcher_on_data_with_no_photo_files_is_refused():
    with pytest.raises(frame.FrameError, match=r"evaluator\.matcher needs photo files"):
        score(torch.eye(2), torch.arange(2), matcher="sift")


def test_marks_find_the_matches_that_no_shortlist_of_a_useless_embedding_holds():
    rng = np.random.default_rng(0)
    coats = rng.integers(0, 256, (8, 30, 30), dtype=np.uint8)
    coats = [Image.fromarray(each).resize((200, 200), Image.Resampling.BICUBIC) for each in coats]
    photos = SimpleNamespace(
        photo=lambda row, _: coats[row % 8].rotate(3 * row).convert("RGB"), mask=lambda row: None
    )
    embedding, label = 1 + 0.2 * torch.from_numpy(rng.normal(size=(16, 16))), torch.arange(16) % 8
    scores = score(embedding, label, photos, marks=True)
    assert scores["mAP"] == 1 and scores["embedding_mAP"] < 0.5
