import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

import frame


def texture(seed):
    coarse = np.random.default_rng(seed).random((30, 40), np.float32)
    return (cv2.resize(coarse, (400, 300), interpolation=cv2.INTER_CUBIC).clip(0, 1) * 255).astype(
        "u1"
    )


def match(first, second):
    sift = frame.Registry().build("matcher", "sift")
    return sift.match(
        *(sift.describe(Image.fromarray(np.asarray(each))) for each in (first, second))
    )


def test_matched_points_follow_a_planted_map():
    planted = cv2.getRotationMatrix2D((200, 150), 70, 0.8)
    points = match(texture(0), cv2.warpAffine(texture(0), planted, (360, 340)))
    expected = (points[:, :2] * [400, 300]) @ planted[:, :2].T + planted[:, 2]
    assert len(points) > 100
    assert np.median(np.linalg.norm(points[:, 2:] * [360, 340] - expected, axis=1)) < 1.5


def test_shuffled_tiles_count_only_as_far_as_one_map_explains_them():
    tiles = [tile for band in np.split(texture(0), 3) for tile in np.split(band, 4, axis=1)][::-1]
    shuffled = np.block([tiles[:4], tiles[4:8], tiles[8:]])
    assert len(match(texture(0), shuffled)) < len(match(texture(0), texture(0))) / 6


@pytest.mark.parametrize("other", [texture(1), ImageOps.mirror(Image.fromarray(texture(0)))])
def test_another_coat_or_the_mirror_image_shares_next_to_nothing(other):
    assert len(match(texture(0), other)) < 8


@pytest.mark.parametrize("shape", [(50, 50), (1, 1), (1, 768)])
def test_a_blank_photo_matches_nothing(shape):
    assert match(np.zeros(shape, "u1"), texture(0)).shape == (0, 4)
