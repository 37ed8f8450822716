import math

import numpy as np
import pytest
import torch
from PIL import Image

import frame
from frame.testing import assert_conforms

QUICK = ["train.epochs=1", "observers.report=null"]


def build(kind, spec, **offered):
    return frame.Registry().build(kind, spec, **offered)


@pytest.fixture
def market(tmp_path):
    rng = np.random.default_rng(0)
    for folder, identities in (("bounding_box_train", (1, 2, 3, 4)), ("query", (0, 5, 6))):
        (tmp_path / "market" / folder).mkdir(parents=True)
        for name in (f"{identity:04d}_c{n}s1.jpg" for identity in identities for n in (1, 2)):
            pixels = rng.integers(0, 256, (32, 16, 3), dtype=np.uint8)
            Image.fromarray(pixels).save(tmp_path / "market" / folder / name)
    return tmp_path / "market"


def test_each_component_keeps_its_contract(market):
    assert_conforms("dataset", "market_layout", {"path": market})
    assert_conforms("augmentation", "wavelet_highpass")
    assert_conforms("selector", "edge_energy")
    assert_conforms("fusion", "film")
    assert_conforms("loss", "arc_margin")


def test_the_wavelet_keeps_a_fine_check_and_drops_the_brightness():
    check = torch.tensor([[0.1, -0.1], [-0.1, 0.1]]).repeat(1, 1, 4, 4)
    filtered = build("augmentation", "wavelet_highpass")({"rgb": 0.7 + check})["rgb_hf"]
    torch.testing.assert_close(filtered, 0.5 + check / 2)


def test_the_selector_finds_a_planted_spot():
    patches = torch.ones(1, 12, 4)
    patches[0, 6] = 0
    selector = build("selector", {"use": "edge_energy", "keep": 1 / 12}, grid=frame.Grid(3, 4))
    assert selector(patches, None).index.tolist() == [[6]]


def test_the_margin_is_added_to_the_angle_of_the_true_class():
    loss = build("loss", {"use": "arc_margin", "margin": 0.5, "scale": 2}, width=2, classes=2)
    loss.centres.data = torch.eye(2)
    value = loss(torch.tensor([[math.cos(0.3), math.sin(0.3)]]), torch.tensor([0]))
    expected = math.log(1 + math.exp(2 * (math.sin(0.3) - math.cos(0.8))))
    assert value.item() == pytest.approx(expected, rel=1e-5)


def test_the_recipe_trains_on_the_market_layout(market, tmp_path):
    overrides = [*QUICK, "data.use=market_layout"]
    run = frame.run("edges", overrides, data=market, profile="smoke", out=tmp_path / "run")
    assert run.facts["labels"] == ["0001", "0002", "0003", "0004"]
    assert run.evaluate()["test"] == pytest.approx(run.metrics["test"])


def test_film_trains_in_every_block_of_dvit(tmp_path):
    run = frame.run(
        "dvit_daf_b", [*QUICK, "model.block_fusion=film"], profile="smoke", out=tmp_path
    )
    assert run.recipe["model"]["block_fusion"] == {"use": "film"}
