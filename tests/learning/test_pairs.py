"""What a describer learns from, on simulated coats whose poses are planted."""

import cv2
import numpy as np
import pytest
import torch
from search.coats import BLOBS, album_of, photograph, sighting

import frame
from frame_wildlife.learning import patches_at
from frame_wildlife.learning.alignment import aligned_points
from frame_wildlife.search import Gallery, Marks
from frame_wildlife.search.encounters import EncounterRule
from frame_wildlife.search.gather import Search
from frame_wildlife.search.trials import Known


def aligned(names, **details):
    """Four coats in two poses each. Photo 2n and photo 2n + 1 show the same one."""
    poses = [(0, 1), (35, 0.8)] * 4
    pictures = {str(n): photograph(n // 2, n, "patches", *pose) for n, pose in enumerate(poses)}
    clues, album = album_of(pictures, BLOBS)
    gallery = Gallery(album, list(pictures))
    named = [sighting(key, name, **details) for key, name in zip(pictures, names, strict=True)]
    found = aligned_points(Search(clues, gallery), Known(named, EncounterRule(), gallery), "blobs")
    return np.concatenate([np.empty((0, 4), int), *found]), gallery, pictures


def test_aligned_points_are_the_same_places_of_the_planted_coat():
    pairs, gallery, pictures = aligned("aabbccdd")

    def on_coat(photo, point):
        subject = gallery[photo]
        place = subject.outline.in_picture(subject.marks("blobs").points[point, :2]) * 320 - 0.5
        return cv2.invertAffineTransform(pictures[str(photo)][2]) @ [*place, 1]

    errors = [np.linalg.norm(on_coat(a, b) - on_coat(c, d)) for a, b, c, d in pairs]
    assert np.bincount(pairs[:, 0], minlength=8).min() > 50
    assert np.median(errors) < 1.5 and np.quantile(errors, 0.98) < 6


@pytest.mark.parametrize(
    ("names", "details"), [("abcdabcd", {}), ([None] * 8, {}), ("aabbccdd", {"encounter": "1"})]
)
def test_wrong_names_no_names_and_one_encounter_give_no_pair(names, details):
    assert len(aligned(names, **details)[0]) == 0


def test_a_patch_turns_and_grows_with_its_point():
    x = np.indices((200, 200))[1]
    ramp = ((x - 99.5) / 100).astype(np.float32)  # The pattern has half the body's size.
    points = np.array([[199.5, 199.5, 0, 8], [199.5, 199.5, np.pi / 2, 16]])
    level, turned = patches_at(Marks(points, points, ramp), np.array([400, 400]))[:, 0] / 127.5 - 1
    steps = np.linspace(-1, 1, 32)
    np.testing.assert_allclose(level, np.tile(0.2 * steps, (32, 1)), atol=0.01)
    np.testing.assert_allclose(turned, np.tile(-0.4 * steps, (32, 1)).T, atol=0.01)


def test_the_contrast_is_a_cross_entropy_among_other_animals_points():
    points = torch.eye(3)
    loss = frame.Registry().build("loss", {"use": "point_contrast", "temperature": 0.5})
    rivals = np.array([1, 1, 2])
    expected = np.log(1 + rivals * np.exp(-2)).mean()
    assert loss(points, points, torch.tensor([0, 0, 1])).item() == pytest.approx(expected)


def test_a_partner_must_beat_the_points_of_other_animals_only():
    evaluator = frame.Registry().build("evaluator", "point_matching")
    outputs = {"embedding": torch.eye(3), "partner_embedding": torch.eye(3)[[0, 0, 1]]}
    evaluator.update(outputs, {"label": torch.tensor([0, 0, 1])})
    assert evaluator.compute() == {"point_rank1": pytest.approx(1 / 3)}
