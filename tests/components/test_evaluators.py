import warnings
from importlib import metadata, util

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import top_k_accuracy_score

from frame_plugins.evaluators import retrieval
from frame_plugins.evaluators.classification import Classification


def score(embedding, label, table=None, **options):
    evaluator = retrieval.Retrieval(table, **options)
    for rows in torch.arange(len(label)).split(17):
        evaluator.update({"embedding": embedding[rows]}, {"label": label[rows], "index": rows})
    return evaluator.compute()


@pytest.fixture(scope="module")
def fastreid():
    file = metadata.distribution("fastreid").locate_file("fastreid/evaluation/rank.py")
    spec = util.spec_from_file_location("rank", file)
    module = util.module_from_spec(spec)
    with warnings.catch_warnings(action="ignore"):
        spec.loader.exec_module(module)
    return module


@pytest.mark.parametrize("by_encounter", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_map_cmc_and_inp_equal_fastreid(seed, by_encounter, fastreid, monkeypatch):
    monkeypatch.setattr(retrieval, "CHUNK_VALUES", 2000)
    torch.manual_seed(seed)
    label = torch.randint(40, (150,))
    embedding = torch.nn.functional.normalize(torch.randn(40, 8)[label] + torch.randn(150, 8))
    groups = torch.randint(3, (150,)).numpy() if by_encounter else np.arange(150)
    distance, ids = (1 - embedding @ embedding.T).numpy(), label.numpy()
    cmc, ap, inp = fastreid.evaluate_rank(distance, ids, ids, groups, groups, use_cython=False)
    options = {"exclude_same": "encounter"} if by_encounter else {}
    table = pd.DataFrame({"encounter": groups}) if by_encounter else None
    assert score(embedding, label, table, **options) == pytest.approx(
        {"mAP": np.mean(ap), "rank1": cmc[0], "rank5": cmc[4], "mINP": np.mean(inp)}
    )


def test_identical_embeddings_score_the_worst_and_lone_queries_are_counted(capsys):
    scores = score(torch.ones(3, 4), torch.tensor([0, 0, 1]))
    assert scores == {"mAP": 0.5, "rank1": 0, "rank5": 1, "mINP": 0.5}
    assert "1 of 3 queries" in capsys.readouterr().err


def test_top_k_equals_scikit_learn():
    torch.manual_seed(0)
    logits, label = torch.randn(300, 50), torch.randint(50, (300,))
    evaluator = Classification()
    evaluator.update({"logits": logits}, {"label": label})
    scores = evaluator.compute()
    for k in (1, 5, 30):
        expected = top_k_accuracy_score(label, logits, k=k, labels=range(50))
        assert scores[f"top{k}"] == pytest.approx(expected)


def test_an_unseen_species_is_a_miss_and_an_unlabelled_row_is_left_out():
    evaluator = Classification()
    evaluator.update(
        {"logits": torch.eye(2)[[0, 0, 1, 1, 1]]}, {"label": torch.tensor([0, 1, 1, 2, -1])}
    )
    assert evaluator.compute() == pytest.approx(
        {"top1": 0.5, "top5": 0.75, "top30": 0.75, "top30_error": 0.25}
        | {"precision": (0.5 + 0.5 + 0) / 3, "recall": (1 + 0.5 + 0) / 3}
    )


def test_the_perfect_scores_of_one_individual_are_explained(capsys):
    assert score(torch.eye(3), torch.zeros(3, dtype=torch.long))["mAP"] == 1
    assert "has one individual" in capsys.readouterr().err
