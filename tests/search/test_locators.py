"""The label-free locator with its real weights, on scenes whose animals are planted."""

import numpy as np
import pytest
from PIL import Image

import frame
from frame_wildlife.simulation import SIDE, draw_coat, smooth_noise


@pytest.fixture(scope="module")
def locator():
    return frame.Registry().build("locator", "salient")


def scene(*lefts):
    """A meadow of 640 × 400 px with a simulated animal at each place, and their silhouettes."""
    rng = np.random.default_rng(0)
    pixels = [90, 120, 60] * (1 + 0.1 * smooth_noise(rng, (200, 200), 640)[:400, :, None])
    masks = np.zeros((len(lefts), 400, 640), bool)
    for left, mask in zip(lefts, masks, strict=True):
        marks, body = draw_coat(rng).transpose(2, 0, 1) > 0
        mask[90 : 90 + SIDE, left : left + SIDE] = body
        pixels[mask] = np.where(marks[body, None], [40, 35, 30], [220, 200, 160])
    return Image.fromarray(pixels.astype(np.uint8)), masks


@pytest.mark.parametrize("lefts", [(), (300,), (30, 380)])
def test_each_animal_gets_its_own_outline_and_an_empty_meadow_none(locator, lefts):
    photo, masks = scene(*lefts)
    found = sorted(locator.locate(photo), key=lambda each: each.box)
    assert len(found) == len(lefts)
    for animal, truth in zip(found, masks, strict=True):
        mask = np.asarray(Image.fromarray(animal.mask).resize(photo.size))
        assert (mask & truth).sum() / (mask | truth).sum() > 0.6


def test_a_photo_that_is_all_coat_is_taken_whole(locator):
    stripes = smooth_noise(np.random.default_rng(0), (14, 5), 300) > 0
    (animal,) = locator.locate(Image.fromarray(stripes).convert("RGB"))
    assert animal.mask.mean() > 0.9


@pytest.mark.parametrize("selector", [{"use": "attention_topk", "keep": 0.15}, "attention_share"])
def test_a_selectors_patches_find_the_animal_too(selector):
    photo, (truth,) = scene(380)
    locator = frame.Registry().build("locator", {"use": "selected", "selector": selector})
    (animal,) = locator.locate(photo)
    mask = np.asarray(Image.fromarray(animal.mask).resize(photo.size))
    assert (mask & truth).sum() / (mask | truth).sum() > 0.4
