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
