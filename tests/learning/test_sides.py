"""`frame sides`, on simulated animals whose heads point either way."""

import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps
from search.coats import BLOBS, photograph

import frame
from frame_wildlife import Catalog
from frame_wildlife.catalog.store import open_store
from frame_wildlife.learning import tell_sides
from frame_wildlife.review.desk import cards_of

PHOTOS = 24
RANDOM = {"use": "timm", "name": "test_vit", "weights": "random"}
TRUTH = {f"{n}.png": "left" if n % 3 else "right" for n in range(PHOTOS)}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sides")
    for number, (path, side) in enumerate(TRUTH.items()):
        photo = photograph(number, number)[0].resize((128, 128))
        ImageDraw.Draw(photo).ellipse((0, 20, 56, 90), (200, 40, 20))
        (photo if side == "left" else ImageOps.mirror(photo)).save(folder / path)
    pixels = np.asarray(photograph(50, 50)[0].resize((64, 128)))
    photo.frombytes(np.hstack([pixels, pixels[:, ::-1]]).tobytes())
    photo.save(folder / "head-on.png")
    table = pd.DataFrame({"path": [*TRUTH, "head-on.png"], "identity": "one"})
    table.to_csv(folder / "photos.csv", index=False)
    untrained = ["train.epochs=0", "observers=null"]
    model = frame.run("baselines/vit", untrained, profile="smoke", out=folder / "model")
    Catalog(folder / "c.db", model, recipe=BLOBS, locator="none").enroll(folder / "photos.csv")
    return folder


@pytest.fixture
def file(made, tmp_path):
    return shutil.copy(made / "c.db", tmp_path / "c.db")


def sides(file):
    with open_store(file) as store:
        return {each.path: each.side for each in store.all_sightings() if each.side}


@pytest.mark.parametrize("example", [{"left": ["1.png"]}, {"right": ["0.png"]}])
def test_one_example_names_both_sides_and_a_photo_head_on_gets_none(file, example):
    told = tell_sides(file, **example, backbone=RANDOM)
    assert sides(file) == TRUTH
    assert (told.left + told.right, told.unsure) == (PHOTOS - 1, 1)
    Catalog(file).undo()
    assert sides(file) == {}


def test_the_users_word_stands_whether_it_comes_before_or_after(file, made):
    Catalog(file).correct([path for path in TRUTH if TRUTH[path] == "left"][:12], side="left")
    Catalog(file).correct(["0.png"], side="left")
    assert "12 of 13" in tell_sides(file, backbone=RANDOM).explanation
    assert sides(file) == TRUTH | {"0.png": "left"}

    Catalog(file).correct(["3.png"], side="")
    (made / "mended.csv").write_text("path,identity,viewpoint\n6.png,one,left\n", "utf-8")
    Catalog(file).enroll(made / "mended.csv")
    Catalog(file).correct(["0.png"], side="right")
    assert "12 of 13" not in tell_sides(file, backbone=RANDOM).explanation
    assert sides(file) == {p: s for p, s in TRUTH.items() if p != "3.png"} | {"6.png": "left"}


def test_the_review_is_told_how_plain_each_photos_marks_are(file, made):
    Image.open(made / "1.png").filter(ImageFilter.GaussianBlur(3)).save(made / "blurred.png")
    (made / "blurred.csv").write_text("path,identity\nblurred.png,one\n", "utf-8")
    Catalog(file).enroll(made / "blurred.csv")
    with open_store(file) as store:
        details = {card.path: card.detail for card in cards_of(store)}
    assert 0 < 2 * details.pop("blurred.png") < min(details.values())


@pytest.mark.parametrize(
    ("examples", "cause"),
    [
        ({}, "--left PHOTO"),
        ({"left": ["0.png", "1.png"]}, "agrees with only 1 of the 2"),
        ({"left": ["head-on.png"]}, "square on"),
        ({"left": ["1.png"], "right": ["1.png"]}, "both sides"),
    ],
)
def test_examples_that_do_not_say_which_is_which_change_nothing(file, examples, cause):
    with pytest.raises(frame.FrameError, match=cause):
        tell_sides(file, **examples, backbone=RANDOM)
    assert sides(file) == {}
