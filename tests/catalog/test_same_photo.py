"""A photo with another box, mask or tag is the same sighting, and another frame is not."""

import shutil
import sqlite3
from contextlib import closing
from io import BytesIO
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from PIL.ExifTags import Base

from frame_wildlife.catalog import Catalog
from frame_wildlife.catalog.store import open_store
from frame_wildlife.nn import Animal

LEFT, RIGHT, NUDGED, CORNER = "0 0 60 90", "90 0 70 80", "4 4 62 90", "50 80 40 30"
ASKED = {"matcher": "none"}


@pytest.fixture
def sheet(draw, tmp_path):
    """A table of `p.jpg`, with a name and a box, or whatever `column` holds, in each row."""
    draw("p.jpg", 0, "2023-03-01 10:00:00")

    def write(*rows, column="bbox"):
        table = pd.DataFrame(rows, columns=["identity", column]).assign(path="p.jpg")
        table.to_csv(tmp_path / "t.csv", index=False)
        return tmp_path / "t.csv"

    return write


def held(catalog):
    """Each sighting's name and box, once its picture is seen to have that box's size."""
    with open_store(catalog.file) as store:
        found = [(s.identity, s.details.get("bbox", ""), s.photo) for s in store.sightings()]
        for _, box, photo in found:
            assert store.image(photo).size == tuple(map(int, (box or "0 0 160 120").split()[2:]))
    return [each[:2] for each in found]


def confirm(catalog, number, name):
    catalog.confirm(catalog.sightings().iloc[[number]].assign(identity=name))


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ([("A", LEFT)], [("A", NUDGED)], [("A", NUDGED)]),
        ([("A", LEFT)], [("A", CORNER)], [("A", CORNER)]),
        ([("A", "")], [("A", LEFT)], [("A", LEFT)]),
        ([("A", LEFT)], [("A", "")], [("A", "")]),
        ([("A", "")], [("B", RIGHT), ("A", LEFT)], [("A", LEFT), ("B", RIGHT)]),
        ([("A", LEFT)], [("B", RIGHT)], [("A", LEFT), ("B", RIGHT)]),
        ([("A", LEFT)], [("B", NUDGED)], [("A", LEFT), ("B", NUDGED)]),
        ([("A", LEFT)], [("B", LEFT)], [("A", LEFT)]),
        ([("A", LEFT)], [("B", "1 0 60 90")], [("A", "1 0 60 90")]),
        ([("A", LEFT)], [("B", "1 0 60 90"), ("A", LEFT)], [("A", LEFT), ("B", "1 0 60 90")]),
        ([("A", LEFT)], [("", NUDGED), ("B", RIGHT)], [("A", NUDGED), ("B", RIGHT)]),
        ([("A", LEFT), ("B", RIGHT)], [("B", NUDGED)], [("A", LEFT), ("B", NUDGED)]),
        ([("A", LEFT), ("B", RIGHT)], [("A", NUDGED), ("B", RIGHT)], [("A", NUDGED), ("B", RIGHT)]),
        ([("A", LEFT)], [("A", RIGHT), ("B", NUDGED)], [("A", RIGHT), ("B", NUDGED)]),
    ],
)
def test_a_corrected_box_is_one_sighting_and_two_animals_are_two(
    quick, sheet, first, second, expected
):
    quick.enroll(sheet(*first))
    keys = quick.sightings()["photo"].tolist()
    quick.enroll(sheet(*second))
    assert held(quick) == expected and quick.census().waiting == 0
    assert quick.sightings()["photo"].tolist()[: len(keys)] == keys
    before = quick.file.read_bytes()
    quick.enroll(sheet(*second))
    assert quick.file.read_bytes() == before
    if expected != first:
        quick.undo()
        assert held(quick) == first
        quick.redo()
        assert held(quick) == expected


def test_the_box_that_a_photo_once_had_may_hold_another_animal(quick, sheet):
    for rows in ([("A", LEFT)], [("A", RIGHT)], [("B", LEFT)]):
        quick.enroll(sheet(*rows))
    assert held(quick) == [("A", RIGHT), ("B", LEFT)]


@pytest.mark.parametrize(
    ("decide", "expected"),
    [
        (lambda c: c.rename("A", "Z"), [("Z", NUDGED)]),
        (lambda c: confirm(c, 0, "Z"), [("Z", NUDGED)]),
        (lambda c: confirm(c, 0, "unknown"), []),
    ],
)
def test_a_corrected_box_keeps_what_was_decided(quick, sheet, decide, expected):
    quick.enroll(sheet(("A", LEFT)))
    decide(quick)
    quick.enroll(sheet(("A", NUDGED)))
    assert held(quick) == expected and quick.census().photos + quick.census().waiting == 1
    quick.undo(), quick.undo()
    assert held(quick) == [("A", LEFT)]


def test_a_list_that_says_nothing_of_boxes_takes_none_away(quick, sheet):
    quick.enroll(sheet(("A", LEFT), ("B", RIGHT)))
    quick.enroll(sheet(("B", "dusk"), column="light"))
    assert held(quick) == [("A", LEFT), ("B", RIGHT)] and quick.census().waiting == 0


def test_a_query_corrects_only_a_photo_that_waits(quick, sheet):
    quick.enroll(sheet(("A", LEFT)))
    quick.identify(sheet(("", NUDGED), ("", RIGHT)), **ASKED)
    matches = quick.identify(sheet(("", "88 0 72 80")), **ASKED)
    assert held(quick) == [("A", LEFT)] and quick.census().waiting == 1
    quick.confirm(matches[["photo"]].assign(identity="B"))
    assert held(quick) == [("A", LEFT), ("B", "88 0 72 80")]


def test_all_that_was_worked_out_from_the_old_picture_goes(quick, sheet, draw):
    def embedding():
        quick.identify(draw("q.jpg", 1), **ASKED)
        with open_store(quick.file) as store:
            assert store.features("any", key) is None
            assert store.features("trials of any", "") is None
            store.keep_features({("any", key): b"old", ("trials of any", ""): b"old"})
            return store.embeddings([key])[0]

    quick.enroll(sheet(("A", LEFT)))
    key = quick.sightings()["photo"][0]
    first = embedding()
    quick.enroll(sheet(("A", RIGHT)))
    assert embedding() @ first < 0.8
    quick.undo()
    assert embedding() @ first > 0.99


def paint(file, columns):
    mask = np.zeros((120, 160), np.uint8)
    mask[:, columns] = 255
    Image.fromarray(mask).save(file)


def test_a_new_or_changed_mask_is_used(quick, sheet, tmp_path):
    def covered():
        with open_store(quick.file) as store:
            png = store.mask(store.sightings()[0].photo)
        return np.asarray(Image.open(BytesIO(png))).mean()

    quick.enroll(sheet(("A", ""), column="mask"))
    for width in (40, 80):
        paint(tmp_path / "m.png", slice(width))
        assert quick.enroll(sheet(("A", "m.png"), column="mask")) == (0, 1, 1)
        assert covered() == pytest.approx(width / 160, abs=0.01)
    assert quick.enroll(sheet(("A", "m.png"), column="mask")) == (0, 1, 0)
    quick.enroll(sheet(("A", "dusk"), column="light"))
    assert covered() == pytest.approx(0.5, abs=0.01)
    quick.undo(), quick.undo()
    assert covered() == pytest.approx(0.25, abs=0.01)


def test_two_masks_in_one_photo_are_two_animals(quick, sheet, tmp_path):
    paint(tmp_path / "a.png", slice(60)), paint(tmp_path / "b.png", slice(90, 160))
    quick.enroll(sheet(("A", "a.png"), column="mask"))
    quick.enroll(sheet(("B", "b.png"), ("A", "a.png"), column="mask"))
    assert quick.sightings()[["identity", "mask"]].values.tolist() == [
        ["A", "a.png"],
        ["B", "b.png"],
    ]


class Corner:
    """Finds one small animal, so that the picture is cut from the photo."""

    signature = "corner"

    def locate(self, photo):
        return [Animal.of_mask(np.diag([True, False, False]))]


def forget_pixels(catalog):
    """As a catalogue of an older format is after its upgrade."""
    with closing(sqlite3.connect(catalog.file)) as connection:
        connection.executescript(
            "UPDATE photos SET pixels = NULL, framing = NULL; DELETE FROM files"
        )


@pytest.mark.parametrize("older", [False, True])
@pytest.mark.parametrize("locator", ["none", "corner"])
@pytest.mark.parametrize("path", ["A/0.jpg", "A/moved and renamed.jpg"])
def test_corrected_times_replace_the_old(quick, draw, tmp_path, older, locator, path):
    plugins = [SimpleNamespace(__name__="corner", frame_locators=lambda: {"corner": Corner})]
    catalog = Catalog(quick.file, plugins=plugins, locator=locator)
    for folder, file, year in (("before", "A/0.jpg", 2023), ("after", path, 2024)):
        draw(f"{folder}/{file}", 0, f"{year}-03-01 10:00:00", (900, 600), xmp=folder.encode())
        draw(f"{folder}/B/0.jpg", 1, f"{year}-03-02 10:00:00")
    catalog.enroll(tmp_path / "before")
    keys = catalog.sightings()["photo"].tolist()
    shutil.rmtree(tmp_path / "before")
    if older:
        forget_pixels(catalog)
    assert catalog.enroll(tmp_path / "after") == (0, 2, 2)
    assert catalog.capture_history("year")["ch"].tolist() == ["1", "1"]
    assert catalog.sightings()["date"].tolist() == ["2024-03-01", "2024-03-02"]
    assert catalog.sightings()["photo"].tolist() == keys
    catalog.undo()
    assert catalog.sightings()["date"].tolist() == ["2023-03-01", "2023-03-02"]


@pytest.mark.parametrize("older", [False, True])
def test_a_corrected_time_reaches_every_animal_in_the_photo(quick, sheet, draw, tmp_path, older):
    quick.enroll(sheet(("A", LEFT), ("B", RIGHT)))
    quick.sightings(out=tmp_path / "own.csv")
    quick.enroll(tmp_path / "own.csv")  # Its dates repeat the camera's.
    if older:
        forget_pixels(quick)
    draw("p.jpg", 0, "2024-03-01 10:00:00")
    quick.enroll(sheet(("A", NUDGED)))
    assert held(quick) == [("A", NUDGED), ("B", RIGHT)]
    assert quick.sightings()["date"].tolist() == ["2024-03-01"] * 2


def test_a_corrected_orientation_turns_the_picture(quick, sheet, draw):
    quick.enroll(table := sheet(("A", "dusk"), column="light"))
    (exif := Image.Exif())[Base.Orientation] = 6
    draw("p.jpg", 0, exif=exif)
    assert quick.enroll(table) == (0, 1, 1)
    with open_store(quick.file) as store:
        assert store.image(store.sightings()[0].photo).size == (120, 160)
        assert store.sightings()[0].facts["date"] == "2023-03-01"


@pytest.mark.parametrize("older", [False, True])
def test_the_next_frame_is_another_photo_even_in_the_same_file(
    quick, draw, tmp_path, capsys, older
):
    file = draw("burst/A/0.png", 0)
    draw("burst/B/0.png", 1)
    quick.enroll(tmp_path / "burst")
    if older:
        forget_pixels(quick)
    pixels = np.array(Image.open(file))
    pixels[60:62, 80:82] ^= 16
    Image.fromarray(pixels).save(file)
    assert quick.enroll(tmp_path / "burst") == (1, 1, 0)
    assert "1 files have other pixels" in capsys.readouterr().err
