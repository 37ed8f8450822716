from collections import defaultdict

import pytest

from frame_wildlife.catalog.store import open_store
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.search.answers import Answer
from frame_wildlife.search.encounters import EncounterRule, find_encounters
from frame_wildlife.search.identify import doubt_unseen_sides


def together(*photos, **rule):
    sightings = [
        Sighting(str(n), "", None, {"date": "2024-03-01", **p}) for n, p in enumerate(photos)
    ]
    members = defaultdict(str)
    found = find_encounters(sightings, EncounterRule(**rule))
    for each in sightings:
        members[found[each.photo].label] += each.photo
    return list(members.values())


def at(time, camera="a", north=None):
    position = {} if north is None else {"latitude": str(north / 111_195), "longitude": "30"}
    return {"time": time, "camera": camera, **position}


def test_a_gap_in_time_ends_an_encounter_and_midnight_does_not():
    photos = at("23:54"), at("23:58"), at("00:02") | {"date": "2024-03-02"}, at("23:48")
    assert together(*photos) == ["012", "3"]
    assert together(*photos, minutes=6) == ["0123"]


def test_position_decides_where_it_is_known_and_the_camera_elsewhere():
    photos = at("10:00", "a", 0), at("10:00", "b", 190), at("10:01", "a", 400), at("10:01", "c")
    assert together(*photos) == ["01", "2", "3"]
    assert together(*photos, metres=220) == ["012", "3"]


def test_a_column_comes_first_and_its_numbers_may_restart_each_survey():
    one, two = at("10:00") | {"encounter": "1"}, at("10:00") | {"encounter": "2"}
    assert together(one, two, one | {"time": "15:00"}, one | {"date": "2024-06-01"}) == [
        "02",
        "1",
        "3",
    ]


def test_a_table_overrules_the_camera_and_its_clock():
    exif = {"date": "2001-01-01", "time": "10:00:00", "camera": "a"}
    assert Sighting("", "", None, {"date": "2024-03-01"}, exif).facts == {
        "date": "2024-03-01",
        "camera": "a",
    }


@pytest.mark.parametrize(
    ("details", "side"),
    [
        ({"Side": "L"}, "left"),
        ({"viewpoint": "frontright"}, "right"),
        ({"side": "left+right"}, None),
    ],
)
def test_the_side_is_read_as_people_write_it(details, side):
    assert Sighting("", "", None, details).side == side


@pytest.mark.parametrize(
    ("known", "asked", "verdict"),
    [("LL", "R", "review"), ("LL", "L", "new"), ("LR", "L", "review"), ("LR", "LR", "new")],
)
def test_a_side_that_was_never_seen_is_no_evidence_of_a_new_animal(
    plant, tmp_path, known, asked, verdict
):
    plant(tmp_path / "c.db", [{"identity": n, "side": side} for n, side in enumerate(known)])
    answers = [Answer(Sighting(side, "", None, {"side": side}), [], "new", "g") for side in asked]
    with open_store(tmp_path / "c.db") as store:
        assert {each.verdict for each in doubt_unseen_sides(store.sightings(), answers, 0.05)} == {
            verdict
        }
