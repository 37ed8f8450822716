"""The describers, the clues and the index, on simulated coats whose answer is planted."""

import numpy as np
import pytest
from PIL import Image
from search.coats import SIDE, album_of, photograph

from frame_plugins.describers.lines import Lines
from frame_wildlife.search import Codebook, Gallery, Index
from frame_wildlife.search.body import body_of
from frame_wildlife.search.gather import Search
from frame_wildlife.search.trials import without_names

ANIMALS = 8
EVERY_CLUE = {"extends": "identify", "clues": {"pairs": {"use": "pairwise", "matcher": "sift"}}}


class Herd:
    def __init__(self, kind, recipe=None, masked=True):
        self.kind, self.masked = kind, masked
        self.pictures = {str(n): self.picture(photograph(n, n, kind)) for n in range(ANIMALS)}
        clues, self.album = album_of(self.pictures, recipe)
        self.search = Search(clues, Gallery(self.album, list(self.pictures)))

    def picture(self, photographed):
        return photographed[0], photographed[1] if self.masked else None

    def find(self, photographed, hidden=()):
        self.pictures[key := f"query {len(self.pictures)}"] = self.picture(photographed)
        return self.search.find(self.album.subject(key), ~np.isin(np.arange(ANIMALS), hidden))

    def best(self, photographed, hidden=()):
        found = self.find(photographed, hidden)
        scores = self.fusion.by_photo(found)
        return found.photos[scores.argmax()], scores.max(), found.matches


@pytest.fixture(scope="module", params=["patches", "lines"])
def herd(request):
    made = Herd(request.param)
    made.fusion = without_names(made.search)[0]
    return made


@pytest.mark.parametrize(("animal", "angle", "scale"), [(1, 12, 0.8), (4, -15, 1.2), (7, 0, 1)])
def test_an_animal_in_anothers_bush_is_found_by_points_that_follow_its_pose(
    herd, animal, angle, scale
):
    photographed = photograph(animal, 0, herd.kind, angle, scale)
    found, _, matches = herd.best(photographed)
    points, pose = matches[found], photographed[2]
    assert found == animal and len(points) > 20
    posed = points[:, 2:] * SIDE @ pose[:, :2].T + pose[:, 2]
    assert np.median(np.linalg.norm(posed - points[:, :2] * SIDE, axis=1)) < 3


def test_without_masks_the_bush_is_found_in_place_of_the_animal():
    herd = Herd("patches", masked=False)
    found = herd.find(photograph(3, 0))
    assert found.photos[np.nanargmax(found.scores[:, list(herd.search.clues).index("blobs")])] == 0


def test_a_hidden_photo_is_never_found_and_no_other_passes_for_it(herd):
    photographed = photograph(2, 2, herd.kind)
    assert 2 not in herd.find(photographed, hidden=[2]).photos
    assert herd.best(photographed, hidden=[2])[1] < herd.best(photographed)[1] / 4


@pytest.mark.parametrize("size", [(1, 1), (300, 2), (200, 200)])
def test_a_blank_photo_of_any_shape_matches_no_point(herd, size):
    assert not herd.find((Image.new("RGB", size, "grey"), None)).matches


@pytest.fixture(scope="module")
def with_every_clue():
    return {kind: Herd(kind, EVERY_CLUE) for kind in ("patches", "lines")}


@pytest.mark.parametrize(("angle", "scale"), [(90, 1), (180, 1), (-130, 0.6), (0, 1.35)])
def test_every_clue_of_blobs_finds_a_turned_and_scaled_copy(with_every_clue, angle, scale):
    herd = with_every_clue["patches"]
    found = herd.find(photograph(5, 20, "patches", angle, scale))
    scores = dict(zip(herd.search.clues, np.nan_to_num(found.scores).T, strict=True))
    for clue in ("blobs", "blobs_overlay", "lines_overlay", "pairs"):
        assert found.photos[scores[clue].argmax()] == 5, clue
    assert scores["blobs_overlay"].max() > 0.85 and np.sort(scores["blobs_overlay"])[-2] < 0.2


@pytest.mark.parametrize(("angle", "scale"), [(20, 1), (-20, 0.6), (0, 1.35)])
def test_every_clue_of_lines_finds_a_leaning_and_scaled_copy(with_every_clue, angle, scale):
    herd = with_every_clue["lines"]
    found = herd.find(photograph(5, 20, "lines", angle, scale))
    scores = dict(zip(herd.search.clues, np.nan_to_num(found.scores).T, strict=True))
    assert [found.photos[scores[clue].argmax()] for clue in ("lines", "lines_overlay")] == [5, 5]
    assert scores["lines_overlay"].max() > 0.7


@pytest.mark.parametrize("turns", [0, 1, 2, 3])
def test_the_overlay_mends_rough_matches_as_well_after_any_quarter_turn(turns):
    photo, mask, _ = photograph(0, 0)
    pictures = {"a": (photo, mask), "b": (photo.rotate(90 * turns), np.rot90(mask, turns))}
    clues, album = album_of(pictures)
    here = there = np.array([[0.3, 0.45], [0.7, 0.45], [0.5, 0.6], [0.5, 0.4]])
    for _ in range(turns):
        there = np.c_[there[:, 1], 1 - there[:, 0]]
    rough = np.c_[here, there + 3 / SIDE]
    assert clues["blobs_overlay"].score(*map(album.subject, "ab"), rough).score > 0.9


def test_the_index_finds_the_neighbours_that_exact_distances_give():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(200, 100, 16)).astype(np.float32) / 4
    codebook = Codebook.fit(vectors.reshape(-1, 16), vectors[..., 0].size)
    index = Index(codebook, lambda: map(codebook.file, vectors))
    asked = vectors[7] + rng.normal(0, 0.04, (100, 16)).astype(np.float32)
    found = index.nearest(asked, 4, 400, np.ones(200, bool))
    assert np.mean((found.photos[:, 0] == 7) & (found.points[:, 0] == np.arange(100))) > 0.95
    exact = ((vectors[found.photos, found.points] - asked[:, None]) ** 2).sum(axis=-1)
    assert np.median(abs(found.distances - exact)) < 0.03
    assert 7 not in index.nearest(asked, 4, 400, np.arange(200) != 7).photos


@pytest.mark.parametrize("polarity", ["pale", "dark"])
def test_a_faint_line_is_followed_through_a_coarse_fur(polarity):
    grey = np.random.default_rng(0).normal(110, 8, (280, 280))
    grey[:, 80:82] += 14 if polarity == "pale" else -14
    body = body_of(Image.fromarray(grey.astype(np.uint8)).convert("RGB"), None)
    x, _, angle, _ = Lines(polarity=polarity, points=40).describe(body).points.T
    assert np.mean((abs(x - 80.5) < 2) & (abs(angle) < 0.2)) > 0.5  # By chance, 1 in 500.
