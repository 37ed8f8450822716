"""An embedding of the patches' statistics, whitened within individuals."""

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist

import frame
from frame_plugins.models.whitening import Whitener, Whitening, statistics_of

RECIPE = "extensions/adafreq_whitened"


def animals(rng, count, nuisance):
    """Six photos of each, which differ far more along the `nuisance` than the animals do."""
    labels = np.arange(count).repeat(6)
    noise = (
        0.3 * rng.normal(size=(len(labels), 12)) + 8 * rng.normal(size=(len(labels), 2)) @ nuisance
    )
    return torch.tensor(rng.normal(size=(count, 12))[labels] + noise).float(), torch.tensor(labels)


def rank1(embedding, labels):
    return (labels[(embedding @ embedding.T).fill_diagonal_(-2).argmax(1)] == labels).float().mean()


def test_it_removes_a_planted_nuisance_from_animals_that_it_was_not_fitted_to():
    rng = np.random.default_rng(0)
    nuisance, whitener = rng.normal(size=(2, 12)), Whitener(12, Whitening(shrinkage=0.01))
    values, labels = animals(rng, 20, nuisance)
    before = rank1(whitener(values), labels)
    whitener.fit(*animals(rng, 40, nuisance))
    assert before < 0.4 and rank1(whitener(values), labels) > 0.9


def test_with_no_shrinkage_its_distance_is_mahalanobis_within_individuals():
    rng = np.random.default_rng(1)
    values, labels = animals(rng, 30, rng.normal(size=(2, 12)) / 8)
    (whitener := Whitener(12, Whitening(shrinkage=1e-9))).fit(values, labels)
    within = np.mean([np.cov(values[labels == n].T) for n in range(30)], axis=0)
    expected = cdist(values[:1], values[1:], "mahalanobis", VI=np.linalg.inv(within))
    found = cdist(values[:1] @ whitener.matrix, values[1:] @ whitener.matrix)
    np.testing.assert_allclose(found / found.mean(), expected / expected.mean(), rtol=1e-4)


def test_padding_is_left_out_of_the_statistics():
    cls, patches = torch.randn(1, 4), torch.randn(1, 5, 4)
    found = statistics_of(cls, patches, torch.tensor([[1.0, 1, 1, 0, 0]]))
    expected = [cls, patches[:, :3].mean(1), patches[:, :3].std(1, correction=0)]
    torch.testing.assert_close(found, torch.cat(expected, dim=1))


def test_a_finished_run_gains_it_as_if_it_had_been_trained_with_it(tmp_path):
    def train(recipe, out, *more):
        return frame.run(recipe, ["observers=null", *more], profile="smoke", out=tmp_path / out)

    plain, whole = train("adafreq", "plain"), train(RECIPE, "whole")
    later = train(RECIPE, "later", f"init={plain.folder}", "train.epochs=0")
    assert later.metrics == whole.metrics != plain.metrics


@pytest.mark.parametrize("setting", ["train.step=weight_average", "train.best=mAP"])
def test_it_is_fitted_to_the_weights_that_the_run_ends_on(setting, tmp_path):
    settings = ["observers=null", "model.whitening={}", "data.val=0.3", setting]
    run = frame.run("adafreq", settings, profile="smoke", out=tmp_path)
    dataset = run.open(None, purpose="evaluate")
    read = frame.infer(run.model, dataset, dataset.splits()["train"])
    statistics = torch.cat([outputs["statistics"] for outputs, _ in read])
    torch.testing.assert_close(run.model.whitener.mean, statistics.mean(0))
