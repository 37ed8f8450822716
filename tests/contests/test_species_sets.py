"""GeoLifeCLEF from 2023 on: a set of species at each site."""

from fnmatch import fnmatch
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import torch
from contests import downloads
from sklearn.metrics import f1_score

import frame
from frame_plugins.datasets.observations.glc_series import seasons

TRAIN, TEST = downloads.sites(90, 3_000_000), downloads.sites(12, 3)
SHORT = ["data.size=32", "data.patch=32"]


@pytest.fixture(scope="module")
def download(tmp_path_factory):
    return downloads.of_2023(tmp_path_factory.mktemp("glc"), TRAIN, TEST)


def as_text(sets):
    return [" ".join(map(str, each)) for each in sets]


def test_dvit_learns_the_planted_sets_and_submits_them(download, cli, tmp_path):
    longer = ["train.epochs=4", "train.sampler={batch_size: 16, batches: 30}"]
    rates = ["train.optimizer.lr=5e-3", "train.optimizer.groups.head.lr=1e-2"]
    # With waves of the position, so few sites can be learnt by heart in place of their series.
    longer += ["model.context.position_frequency=null"]
    run = frame.run(
        "dvit_daf_b", [*SHORT, *longer, *rates], profile="smoke", data=download, out=tmp_path / "r"
    )
    assert run.metrics["test"]["f1"] > 0.95 > 0.75 > run.metrics["test"]["commonest_f1"]
    assert "The report has no" not in (run.folder / "notes.txt").read_text()
    assert (
        cli("predict", run.folder, download, "--submission", "--out", tmp_path / "s.csv").code == 0
    )
    submitted = pd.read_csv(tmp_path / "s.csv")
    assert submitted.to_dict("list") == {"Id": [*range(1, 13)], "Predicted": as_text(TEST.species)}
    assert run.evaluate()["test"] == pytest.approx(run.metrics["test"])
    assert run.predict(download).groupby("observation_id")["probability"].sum().mean() > 2.5


@pytest.mark.parametrize(
    "name",
    ["context_only", "most_frequent", "rgb", "dynamic_mlp", "geonet", "ensemblenet", "priorsnet"],
)
def test_the_baselines_train_on_sets(name, download, tmp_path):
    quick = [*SHORT, "observers=null", "train.epochs=1"]
    run = frame.run(f"baselines/{name}", quick, profile="smoke", data=download, out=tmp_path / "r")
    assert run.metrics["test"]["f1"] > 0.5  # Species 7 alone scores less.


@pytest.mark.parametrize("year", [24, 25])
def test_the_later_editions_give_the_same_sites(year, tmp_path):
    root = downloads.of_later(tmp_path, year, TRAIN[:20], TEST)
    answers = pd.DataFrame({"surveyId": TEST["id"], "predictions": as_text(TEST["species"])})
    downloads.saved(answers, root / "test_labels.csv")
    data = frame.open_data(root, purpose="train")
    both = pd.concat([TRAIN[:20], TEST], ignore_index=True)
    assert data.table["observation_id"].tolist() == both["id"].astype(str).tolist()
    assert (data.table["split"] == "test").tolist() == [False] * 20 + [True] * 12
    assert data.table["Elevation"].to_numpy() == pytest.approx(100 * both["lat"])
    assert data.table["nir_q3"].tolist() == (40 + 30 * both["summery"]).tolist()
    for row, site in both.iterrows():
        sample = data[row]
        found = np.array(data.facts["labels"], int)[sample["label"].numpy() > 0]
        assert sorted(found) == site["species"]
        assert (sample["rgb"][1, 0, 0] > sample["rgb"][0, 0, 0]) == site["green"]
    assert data.submission_columns == ["surveyId", "predictions"]
    assert len(frame.open_data(root)) == len(TEST)


@pytest.mark.parametrize("pattern", ["*train*elevation*.csv", "*train*nir*.csv"])
def test_a_sites_values_may_be_repeated_but_may_not_differ(pattern, tmp_path):
    root = downloads.of_later(tmp_path, 24, TRAIN[:20], TEST)
    (file,) = (each for each in root.rglob("*.csv") if fnmatch(each.name.lower(), pattern))
    table = pd.read_csv(file)
    table = pd.concat([table, table[:1]], ignore_index=True)
    downloads.saved(table, file)
    assert frame.open_data(root, purpose="train").table["observation_id"].is_unique
    table.iloc[-1, 1] += 50
    downloads.saved(table, file)
    with pytest.raises(frame.FrameError, match=r"two rows for .* that differ"):
        frame.open_data(root, purpose="train")


def test_the_real_extract_is_read(real_data):
    """Only its presences have images, and one plot of its surveys is listed twice."""
    root = real_data / "formats" / "geolifeclef2023"
    pictured = frame.open_data(root, purpose="train")
    assert (len(pictured), pictured[0]["nir"].shape) == (100, (1, 64, 64))
    records = pd.read_csv(next(root.glob("Presence_Absence*/*.csv")), sep=";")
    surveys = frame.open_data(root, purpose="train", imagery=False)
    assert len(surveys) == records.groupby(["patchID", "dayOfYear"]).ngroups < len(records)


def test_a_series_is_summed_up_to_where_it_ends(tmp_path):
    quarters = [f"{year}_{quarter}" for year in range(2000, 2007) for quarter in (1, 2, 3, 4)]
    values = [10, 20, 30, 40] * 3 + [16, 26, 36, 46] * 3 + ["eos"] * 4
    table = pd.DataFrame([["007", *values], ["8", *[0] * 28]], columns=["timeSerieID", *quarters])
    downloads.saved(table, tmp_path / "red.csv", ";")
    found = seasons(tmp_path / "red.csv", "red", {"007"}).to_dict("index")
    assert found == {
        "007": {"red_q1": 13, "red_q2": 23, "red_q3": 33, "red_q4": 43, "red_change": 3}
    }


def test_f1_agrees_with_scikit_learn_and_counts_unseen_species_as_missed():
    truth, chosen = np.random.default_rng(0).random((2, 50, 12)) < 0.4
    truth[:, 0], chosen[:, 1], chosen[:, -2:] = True, True, False
    known = {"label": torch.tensor(truth[:, :-2] * 1.0), "richness": torch.tensor(truth.sum(1))}
    evaluator = frame.Registry().build("evaluator", "species_sets")
    evaluator.update(
        dict.fromkeys(["chosen", "probability"], torch.tensor(chosen[:, :-2] * 1.0)), known
    )
    assert evaluator.compute()["f1"] == pytest.approx(f1_score(truth, chosen, average="samples"))


def test_no_other_set_has_a_higher_ratio_of_expected_hits_to_size():
    for shares in np.random.default_rng(0).random((5, 6)) ** 2:
        given = {"width": 2, "classes": 6, "shapes": {}, "prevalence": shares.tolist()}
        head = frame.Registry().build("head", "multi_label", **given).eval()
        chosen = head(torch.zeros(1, 2), None)["chosen"][0].nonzero()[:, 0].tolist()
        sets = [list(each) for size in range(1, 7) for each in combinations(range(6), size)]
        assert chosen == max(sets, key=lambda s: shares[s].sum() / (len(s) + shares.sum()))
