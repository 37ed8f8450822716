import numpy as np
import pytest
import torch

import frame


def build(kind, spec, **offered):
    return frame.Registry().build(kind, spec, **offered)


@pytest.mark.parametrize("seed", range(10))
def test_pk_batches_hold_p_identities_with_k_photos_distinct_where_possible(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 9, rng.integers(2, 15))
    targets = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    batches = build("sampler", {"use": "pk", "batches": 30}, targets=targets).batches(rng)
    for rows in map(np.array, batches):
        identities, counts = np.unique(targets[rows], return_counts=True)
        assert counts.tolist() == [4] * min(8, len(sizes))
        assert len(set(rows)) == np.minimum(sizes[identities], 4).sum()
    assert set(np.concatenate(batches)) == set(range(len(targets)))


def test_a_shuffled_epoch_holds_every_row():
    sampler = build("sampler", {"use": "shuffle", "batch_size": 8}, targets=np.zeros(21))
    batches = sampler.batches(np.random.default_rng(0))
    assert batches.shape == (3, 8)
    assert set(batches.ravel()) == set(range(21))


def test_cosine_after_warm_up_equals_torch():
    optimizer = torch.optim.SGD([torch.zeros(1, requires_grad=True)], 1)
    reference = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 80)
    cosine = build("schedule", {"use": "cosine", "warmup": 0.2})
    assert cosine(frame.Progress("", 0, 0.1)) == pytest.approx(0.55)
    for step in range(20, 100):
        assert cosine(frame.Progress("", 0, step / 100)) == pytest.approx(
            reference.get_last_lr()[0]
        )
        optimizer.step()
        reference.step()


def test_groups_set_rates_by_name_and_vectors_do_not_decay():
    shapes = {"backbone.weight": (2, 2), "backbone.bias": (2,), "head.weight": (2, 2)}
    parameters = {name: torch.nn.Parameter(torch.ones(shape)) for name, shape in shapes.items()}
    spec = {"use": "sgd", "lr": 0.1, "weight_decay": 0.5, "groups": {"backbone": {"lr": 0.01}}}
    optimizer = build("optimizer", spec, parameters=parameters)
    sum(each.sum() for each in parameters.values()).backward()
    optimizer.step()
    after = [each.mean().item() for each in parameters.values()]
    assert after == pytest.approx([1 - 0.01 * 1.5, 1 - 0.01, 1 - 0.1 * 1.5])


def stepped(groups, only="*", **offered):
    """How far a gradient of 1 moves two blocks and a head."""
    names = ("backbone.blocks.0.bias", "backbone.blocks.1.bias", "head.bias")
    parameters = {name: torch.nn.Parameter(torch.zeros(1)) for name in names}
    spec = {"use": "sgd", "lr": 1, "groups": groups, "only": only}
    optimizer = build("optimizer", spec, parameters=parameters, **offered)
    sum(parameters.values()).backward()
    optimizer.step()
    return [-each.item() for each in parameters.values()]


def test_a_group_takes_effect_or_is_refused():
    wide, narrow = {"backbone": {"lr": 2}}, {"b0": {"match": "*blocks.0.*", "lr": 4}}
    assert stepped(narrow | wide) == [4, 2, 1]
    for later in (narrow, {"b0": {"match": "*backbone*", "lr": 4}}):
        with pytest.raises(frame.FrameError, match=r"group 'b0' .* earlier group 'backbone'"):
            stepped(wide | later)
    with pytest.raises(frame.FrameError, match="`only`"):
        stepped(narrow, only="head.*")
    assert stepped(wide | narrow, resuming=True) == [2, 2, 1]


def test_sgd_whose_first_step_overflows_in_fp16_goes_on_as_if_it_had_not_been(monkeypatch):
    monkeypatch.setattr(torch, "empty_like", lambda like: torch.full_like(like, torch.nan))
    weight = torch.nn.Parameter(torch.zeros(64))
    optimizer = build("optimizer", {"use": "sgd", "lr": 0.1}, parameters={"weight": weight})
    scaler = torch.amp.GradScaler("cpu")
    for gradient in (torch.inf, 1.0, 1.0):
        optimizer.zero_grad()
        scaler.scale((gradient * weight).sum()).backward()
        scaler.step(optimizer)
        scaler.update()
    assert weight.tolist() == pytest.approx([-0.1 * (1 + 1.9)] * 64)
