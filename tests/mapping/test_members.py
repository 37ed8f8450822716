"""The models of suitability, each against the library or the formula that it stands for."""

import numpy as np
import pytest
import torch
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

import frame
from frame_plugins.models.suitability.logistic import ridge_logistic
from frame_plugins.models.suitability.sampling import sample_of
from frame_plugins.models.suitability.trees import Trees

REGISTRY = frame.Registry()
SHAPES = {"context": [9], "present": [2]}
MEMBERS = [
    {"use": "kernel_logistic", "centres": 50},
    {"use": "joint_forest", "leaf": 5},
    {"use": "balanced_forest", "trees": 20},
    {"use": "maxent"},
    {"use": "quadratic_logistic", "penalty": 1},
]


def sites(count, seed=0):
    """One species lives where a number is near 0, the other in one class of a category."""
    generator = torch.Generator().manual_seed(seed)
    context = torch.randn(count, 9, generator=generator)
    context[:, 8] = context[:, 8] > 1.2
    present = torch.stack([context[:, 6].abs() < 0.5, context[:, 8] > 0], 1).float()
    return {"context": context, "present": present, "absent": 1 - present}


def build(spec, **offered):
    return REGISTRY.build("model", spec, shapes=SHAPES, classes=2, **offered).eval()


@pytest.mark.parametrize("spec", MEMBERS, ids=lambda spec: spec["use"])
def test_a_member_finds_planted_niches_and_is_restored_from_tensors_alone(spec):
    model, restored, new = build(spec), build(spec), sites(200, 1)
    assert not model(new)["logits"].any()
    model.fit(sites(250), np.random.default_rng(0))
    restored.load_state_dict(model.state_dict())
    assert torch.equal(restored(new)["logits"], model(new)["logits"])
    assert roc_auc_score(new["present"], model(new)["logits"], average=None).min() > 0.85


def test_trees_as_tensors_reach_scikit_learns_leaves():
    rng = np.random.default_rng(0)
    values = (1000 + rng.integers(0, 40, (300, 3)) * 2.0**-14).astype(np.float32)  # Neighbours.
    forest = RandomForestRegressor(4, random_state=0).fit(values, rng.random(300))
    trees = Trees(4)
    trees.keep([each.tree_ for each in forest.estimators_])
    assert (trees.leaves(torch.tensor(values)) - trees.roots).tolist() == forest.apply(
        values
    ).tolist()


def test_the_joint_ridge_regression_equals_scikit_learns_for_each_species():
    data = sites(200)
    features, present = data["context"][:, 5:], data["present"]
    weight, bias = ridge_logistic(features, present, 1 - present, 3.0)
    for species, truth in enumerate(present.T.numpy()):
        shares = np.where(truth, 1 / truth.sum(), 1 / (1 - truth).sum())
        expected = LogisticRegression(C=truth.sum() / 3.0, tol=1e-8).fit(features, truth, shares)
        np.testing.assert_allclose(weight[:, species], expected.coef_[0], atol=5e-3)
        assert bias[species] == pytest.approx(expected.intercept_[0], abs=5e-3)


def test_maxent_as_tensors_predicts_as_elapid_does(monkeypatch):
    from elapid import MaxentModel

    fitted, fit = [], MaxentModel.fit
    monkeypatch.setattr(MaxentModel, "fit", lambda m, *a, **k: (fitted.append(m), fit(m, *a, **k)))
    model, new = build("maxent"), sites(100, 1)
    model.fit(sites(250), np.random.default_rng(0))
    new["context"][:, :8] *= 2  # Beyond the training range, where it clamps.
    assert [len(each.feature_types) for each in fitted] == [4, 3]
    values = new["context"][:, [0, 1, 6, 7, 8]].double().numpy()
    expected = np.stack([each.predict(values) for each in fitted], 1)
    np.testing.assert_allclose(model(new)["logits"].sigmoid(), expected, atol=1e-4)


def test_a_folds_copy_learns_nothing_of_it_and_has_no_say_on_a_species_that_it_never_saw():
    data = sites(200)
    data["fold"] = data["present"][:, 1].long()  # The second species lies in fold 1 alone.
    data["learns"] = 1 - torch.nn.functional.one_hot(data["fold"]).float()
    data["absent"][:100, 1] *= 0
    data["fold"][-20:], data["learns"][-20:] = -1, torch.tensor([1.0, 0.0])
    ensemble = {"use": "ensemble", "members": {"only": MEMBERS[0]}}
    model, other = build(ensemble, folds=2), build(ensemble, folds=2)
    model.fit(data, np.random.default_rng(0))
    flipped = data["present"].clone()
    flipped[data["fold"] == 0, 0] = 1 - flipped[data["fold"] == 0, 0]
    other.fit({**data, "present": flipped}, np.random.default_rng(0))
    found, inside = model(data), data["fold"] == 0
    assert torch.equal(found["held_out"][inside], other(data)["held_out"][inside])
    assert not torch.equal(found["probability"][inside], other(data)["probability"][inside])
    assert (found["held_out"][data["fold"] == 1, 1] == -1).all()
    each = torch.stack([copy(data)["logits"].sigmoid() for copy in model.copies])
    torch.testing.assert_close(found["probability"][:, 1], each[0, :, 1])
    torch.testing.assert_close(found["probability"][:, 0], each[:, :, 0].mean(0))
    torch.testing.assert_close(found["spread"][:, 0], each[:, :, 0].std(0, correction=0))


def test_a_trials_copy_learns_nothing_of_what_it_holds_out_and_never_answers():
    data = sites(200) | {"fold": torch.arange(200) % 2, "in_trials": torch.ones(200, dtype=bool)}
    data["learns"] = 1 - torch.nn.functional.one_hot(data["fold"]).float()
    data["warm"] = (data["context"][:, 7, None] > 0.5).long().expand(-1, 2) - 1
    held = data["warm"] == 0
    spec = {"use": "ensemble", "members": {"only": MEMBERS[4]}, "refit": True}
    model, other = (build(spec, folds=2, trials=["warm"]) for _ in range(2))
    model.fit(data, np.random.default_rng(0))
    flipped = data["present"].where(~held, data["absent"])
    other.fit(data | {"present": flipped, "absent": 1 - flipped}, np.random.default_rng(0))
    found = model(data)
    assert torch.equal(found["held_out_warm"], other(data)["held_out_warm"])
    assert torch.equal(found["held_out_warm"] >= 0, held)
    whole = build(MEMBERS[4])
    whole.fit(data, np.random.default_rng(0))
    torch.testing.assert_close(found["probability"], whole(data)["logits"].sigmoid())


def test_the_envelope_peaks_at_the_records_and_keeps_falling_beyond_the_data():
    model, line = build("envelope"), torch.zeros(6, 9)
    model.fit(sites(400), np.random.default_rng(0))
    line[:, 6] = torch.tensor([0, 1, 2, 4, 8, 16])
    logits = model({"context": line})["logits"][:, 0]
    idle = model({"context": line.roll(1, 1)})["logits"][:, 0]
    assert logits[0] > 0 > logits[1] and (logits.diff() < 0).all()
    assert idle[0] - idle[2] < 0.05 * (logits[0] - logits[2])


def test_a_sample_keeps_a_rare_species_whole_and_a_common_ones_weight():
    data = sites(20_000)
    data["present"][30:, 1] = 0
    sample = sample_of(data, torch.ones(20_000, dtype=bool), 2000, np.random.default_rng(0))
    assert len(sample["context"]) < 2000
    assert (sample["present"][:, 1] > 0).sum() == data["present"][:, 1].sum() > 0
    for key in ("present", "absent"):
        torch.testing.assert_close(sample[key].sum(0), data[key].sum(0), rtol=0.1, atol=0)


def test_without_position_no_member_can_tell_where_a_site_is():
    model = build({"use": "ensemble", "members": {"a": MEMBERS[1]}, "position": False})
    model.fit(data := sites(100), np.random.default_rng(0))
    moved = {"context": torch.cat([data["context"][:, :6] + 3, data["context"][:, 6:]], 1)}
    assert torch.equal(model(moved)["probability"], model(data)["probability"])


def test_the_loss_is_each_species_balanced_cross_entropy():
    data, logits = sites(60), torch.randn(60, 2, generator=torch.Generator().manual_seed(0))
    present, absent = data["present"], data["absent"]
    counts = {"presences": present.sum(0).tolist(), "absences": absent.sum(0).tolist()}
    loss = REGISTRY.build("loss", {"use": "presence_background", "power": 0}, **counts)
    expected = np.mean(
        [
            log_loss(y, p, sample_weight=np.where(y, 1 / y.sum(), 1 / (1 - y).sum()))
            for y, p in zip(present.T.numpy(), logits.sigmoid().T.numpy(), strict=True)
        ]
    )
    assert loss(logits, present, absent).item() == pytest.approx(expected, rel=1e-5)
    copies, learns = torch.stack([logits, 9 * logits], 1), torch.tensor([[1.0, 0.0]] * 60)
    assert loss(copies, present, absent, learns).item() == pytest.approx(expected / 2, rel=1e-5)
