"""Benchmarks' own scores, and the scores that leave out photos which were taken together."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from search.coats import photograph
from sklearn.metrics import balanced_accuracy_score

import frame


def score(table, embedding, dataset=None, **options):
    offered = {"table": table, "split": "test", "dataset": dataset}
    evaluator = frame.Registry().build("evaluator", {"use": "retrieval", **options}, **offered)
    label = torch.from_numpy(pd.factorize(table["identity"])[0])
    evaluator.update({"embedding": embedding}, {"label": label, "index": torch.arange(len(label))})
    return evaluator.compute()


def unit(vectors):
    return torch.nn.functional.normalize(torch.tensor(vectors, dtype=torch.float32))


def filmed():
    """Simulated flanks in two clips each, whose embeddings drift from frame to frame."""
    rng, rows, vectors = np.random.default_rng(0), [], []
    for flank in range(12):
        own = rng.normal(size=8)
        for clip in range(2):
            for number, drift in enumerate(rng.normal(0, 0.5, (6, 8)).cumsum(axis=0)):
                cameras = "single" if flank < 5 else "cross"
                rows.append((flank, f"v{flank // 2}_{clip}", number * (1 + flank % 3), cameras))
                vectors.append(own + drift)
    table = pd.DataFrame(rows, columns=["identity", "clip", "frame", "cameras"]).astype(str)
    return table, unit(np.array(vectors))


def test_atrw_gives_what_the_organisers_script_gave_for_this_ranking():
    recorded = {
        "single_camera_mAP": 0.5291886,
        "single_camera_rank1": 0.7333333,
        "single_camera_rank5": 0.9,
        "cross_camera_mAP": 0.4884199,
        "cross_camera_rank1": 0.7380952,
        "cross_camera_rank5": 0.9761905,
    }
    scores = score(*filmed(), protocol="atrw")
    assert {name: scores[name] for name in recorded} == pytest.approx(recorded, abs=1e-6)


def test_the_other_scores_of_filmed_animals_are_plain_ones_on_fewer_photos():
    table, embedding = filmed()
    scores = score(table, embedding, SimpleNamespace(protocol="atrw"))
    cross = (table["cameras"] == "cross").to_numpy().copy()
    alone = score(table.loc[cross, ["identity"]], embedding[cross])
    assert scores["among_cross_camera_mAP"] == pytest.approx(alone["mAP"])
    as_encounters = table.rename(columns={"clip": "encounter"})
    apart = score(as_encounters, embedding, exclude_same="encounter")
    assert (
        scores["across_clips_mAP"] == pytest.approx(apart["mAP"]) and apart["mAP"] < scores["mAP"]
    )


def test_the_real_tigers_name_their_protocol(real_data):
    assert frame.open_data(real_data / "tigers", task="reid").protocol == "atrw"


@pytest.mark.parametrize(
    ("change", "protocol", "said"),
    [
        ({"cameras": "multi"}, "atrw", "not 'multi'"),
        ({"frame": "first"}, "atrw", "not 'first'"),
        ({}, "animalclef", "`database` or `query`"),
    ],
)
def test_data_that_a_protocol_cannot_score_is_refused(change, protocol, said):
    table, embedding = filmed()
    with pytest.raises(frame.FrameError, match=said):
        score(table.assign(**change), embedding, protocol=protocol)


def open_set(noise):
    """Animals 0 to 19 are in the database. They and ten others are asked, some more than others."""
    rng = np.random.default_rng(1)
    held, asked = np.arange(20).repeat(4), np.arange(30).repeat(rng.integers(1, 7, 30))
    labels, roles = np.r_[held, asked], ["gallery"] * len(held) + ["query"] * len(asked)
    vectors = rng.normal(size=(30, 48))[labels] + rng.normal(0, noise, (len(labels), 48))
    return pd.DataFrame({"identity": labels, "search_role": roles}), unit(vectors)


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
def test_the_open_set_score_is_the_mean_of_scikit_learns_balanced_accuracies():
    table, embedding = open_set(noise=1.2)
    labels = table["identity"].to_numpy()
    best, nearest = (embedding[80:] @ embedding[:80].T).max(dim=1)
    said, truth = np.where(best >= 0.4, labels[nearest], -1), labels[80:]
    known = balanced_accuracy_score(truth[truth < 20], said[truth < 20])
    new = balanced_accuracy_score(truth[truth >= 20], np.where(said < 0, truth, -1)[truth >= 20])
    scores = score(table, embedding, protocol={"use": "animalclef", "threshold": 0.4})
    assert 0.3 < known < 1 and 0.3 < new < 1
    assert [scores[f"open_set_{each}"] for each in ("known", "new", "score")] == pytest.approx(
        [known, new, np.sqrt(known * new)]
    )


def test_the_database_alone_chooses_a_threshold_that_parts_plain_strangers():
    table, embedding = open_set(noise=0.3)
    assert score(table, embedding, protocol="animalclef")["open_set_score"] == 1
    # Strangers that are as like a known animal as its own photos cannot move it.
    embedding[(table["identity"] >= 20).to_numpy().copy()] = embedding[0].clone()
    scores = score(table, embedding, protocol="animalclef")
    assert (scores["open_set_known"], scores["open_set_new"]) == (1, 0)


def test_a_model_that_knows_only_backgrounds_gets_no_credit_for_near_copies(capsys):
    scenes = [photograph(n // 2, n, angle=25 * n, scale=0.6)[0] for n in range(12)]
    photos = [each.crop((shift, 0, 310 + shift, 320)) for each in scenes for shift in (0, 6)]
    table = pd.DataFrame({"identity": np.arange(24) // 4})
    dataset = SimpleNamespace(photo=lambda row, longest: photos[row])
    scores = score(table, torch.eye(12).repeat_interleave(2, 0), dataset)
    assert (scores["rank1"], scores["across_bursts_rank1"]) == (1, 0)
    assert "one burst flatter" in capsys.readouterr().err
