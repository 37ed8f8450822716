"""A fixed camera's frames: its banner, its background, and the animal that is planted on it."""

from datetime import datetime, timedelta

import cv2
import numpy as np
import pytest
from PIL import Image

import frame
from frame_wildlife.photos.stills import Still, View
from frame_wildlife.simulation import SIDE, draw_coat
from frame_wildlife.simulation.cards import _scene

SCENE = _scene(np.random.default_rng(0))
BODY = np.zeros(SCENE.shape[:2], bool)
MARKS, BODY[90 : 90 + SIDE, 120 : 120 + SIDE] = (
    draw_coat(np.random.default_rng(1)).transpose(2, 0, 1) > 0
)


def shot(number, animal=False, infrared=False, shadow=False):
    pixels = SCENE * (0.8 + 0.03 * number)
    if animal:
        pixels[BODY] = np.where(
            MARKS[BODY[90 : 90 + SIDE, 120 : 120 + SIDE], None], 0.1, [0.9, 0.8, 0.6]
        )
    if shadow:
        pixels *= 1 - 0.5 * cv2.circle(np.zeros((*BODY.shape, 1)), (300, 150), 90, 1, -1)
    if infrared:
        pixels[:] = pixels.mean(axis=2, keepdims=True) * np.linspace(0.4, 1.2, 360)[:, None, None]
    pixels = (255 * pixels.clip(0, 1)).astype(np.uint8)
    pixels[-30:] = 255
    cv2.putText(pixels, f"2024-03-{number:02} {number**5}", (5, 352), 1, 1.2, (0, 0, 0))
    return Image.fromarray(pixels)


def view_of(photos, hours):
    glances = [np.asarray(each.convert("L").resize((256, 192))) for each in photos]
    return View(glances, [datetime(2024, 3, 1) + timedelta(hours=each) for each in hours])


@pytest.fixture(scope="module")
def locator():
    return frame.Registry().build("locator", "salient")


def located(locator, *last):
    """In the first of a visit's frames, after five empty visits by day."""
    photos = [*map(shot, range(5)), *last]
    view = view_of(photos, [*range(5), *[9] * len(last)])
    assert view.fixed and view.scene == pytest.approx((0, 330 / 360), abs=0.02)
    return locator.locate_still(Still(view, 5, lambda: last[0].crop((0, 0, 480, 327))))


@pytest.mark.parametrize("light", [{}, {"infrared": True}, {"shadow": True}])
def test_other_light_and_another_banner_are_no_animal(locator, light):
    assert located(locator, shot(7, **light)) == []


@pytest.mark.parametrize("infrared", [False, True])
def test_an_animal_that_lies_still_is_outlined_without_the_boulders(locator, infrared):
    (animal,) = located(locator, *(shot(n, True, infrared) for n in range(6, 12)))
    mask, body = np.asarray(Image.fromarray(animal.mask).resize((480, 327))), BODY[:327]
    assert (mask & body).sum() / (mask | body).sum() > 0.6


@pytest.mark.parametrize("minutes", [0.01, 20])
def test_frames_with_no_pause_between_them_are_empty_too(locator, minutes):
    photos = [shot(n % 9, animal=n == 3) for n in range(24)]
    view = view_of(photos, [n * minutes / 60 for n in range(24)])
    found = [
        locator.locate_still(Still(view, n, lambda n=n: photos[n].crop((0, 0, 480, 327))))
        for n in (3, 4)
    ]
    assert [len(each) for each in found] == [1, 0]


def test_photos_from_a_camera_in_the_hand_share_no_background():
    photos = [shot(n, animal=True).rotate(2 * n, translate=(5 * n, 0)) for n in range(5)]
    assert not view_of(photos, [0] * 5).fixed
