"""ArcFace, weight averaging, test-time views and waves of position."""

import math

import pytest
import torch
from pytorch_metric_learning.losses import ArcFaceLoss
from torch import nn

import frame
from frame_plugins.losses.arcface import ArcFace
from frame_plugins.steps.averaging import WeightAverage


def test_arcface_equals_pytorch_metric_learning():
    torch.manual_seed(0)
    ours, theirs = ArcFace(16, 5, margin=0.4, scale=20), ArcFaceLoss(5, 16, math.degrees(0.4), 20)
    theirs.W.data = ours.centres.data.T
    feature, label = torch.randn(30, 16), torch.randint(5, (30,))
    assert ours(feature, label).item() == pytest.approx(theirs(feature, label).item(), rel=1e-5)


def test_a_stage_ends_on_the_mean_of_its_later_weights_even_if_resumed():
    layer = nn.Linear(1, 1)
    step = WeightAverage(layer, start=0.6)
    for number in range(10):
        state, step = step.state_dict(), WeightAverage(layer, start=0.6)
        step.load_state_dict(state)
        step.set_progress(frame.Progress("train", 0, number / 10))
        for _ in step.updates([]):
            layer.weight.data.fill_(number**2)
    step.finish()
    assert layer.weight.item() == pytest.approx((36 + 49 + 64 + 81) / 4)


@pytest.mark.parametrize("use", ["two_pass", "multi_branch"])
@pytest.mark.parametrize(
    ("views", "ignored"),
    [
        ("one", []),
        ("half_turn", ["half"]),
        ("quarter_turns", ["half", "quarter"]),
        ("turns_and_mirrors", ["half", "quarter", "mirror"]),
    ],
)
def test_views_make_the_embedding_ignore_exactly_their_own_symmetries(use, views, ignored):
    torch.manual_seed(0)
    backbone = {"use": "timm", "name": "test_vit", "weights": "random", "blocks": 2}
    spec = {"use": use, "backbone": backbone, "test_views": views}
    model = frame.Registry().build("model", spec, shapes={"rgb": [3, 64, 64]}, classes=3).eval()
    image = torch.rand(2, 3, 64, 64)
    changed = {"half": image.rot90(2, (2, 3)), "quarter": image.rot90(1, (2, 3))}
    changed["mirror"] = image.flip(3)

    def embed(image):
        return model({"rgb": image, "context": None})["embedding"]

    same = [k for k, v in changed.items() if torch.allclose(embed(v), embed(image), atol=1e-5)]
    assert same == ignored


@pytest.mark.parametrize(("frequency", "least", "most"), [(0, 0.4, 0.65), (6, 0.85, 1)])
def test_waves_of_position_learn_narrow_bands_that_the_plain_network_misses(frequency, least, most):
    torch.manual_seed(0)
    network = {"width": 32, "blocks": 1, "dropout": 0, "position_frequency": frequency}
    spec = {"use": "context_only", "context": network}
    model = frame.Registry().build("model", spec, shapes={"context": [3]}, classes=2)
    context = torch.randn(2000, 3)
    band = (torch.sin(6 * context[:, 0] + 4 * context[:, 1]) > 0).long()
    optimizer = torch.optim.Adam(model.parameters(), 3e-3)
    for _ in range(100):
        optimizer.zero_grad()
        logits = model({"context": context[:1000]})["logits"]
        nn.functional.cross_entropy(logits, band[:1000]).backward()
        optimizer.step()
    right = model({"context": context[1000:]})["logits"].argmax(1) == band[1000:]
    assert least <= right.float().mean() <= most
