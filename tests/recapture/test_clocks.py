from datetime import datetime

import pytest

NIGHTS = [("A", "2024-03-03 23:50", "Ada"), ("A", "2024-03-04 00:10", "Ada")]
NIGHTS += [("A", "2024-03-04 03:00", "Bo"), ("A", "2024-03-04 22:00", "Bo")]
NIGHTS += [("A", "2024-03-05 22:00", "Cy")]


@pytest.mark.parametrize(
    "options",
    [
        {"occasion": "day", "day_starts": "12:00"},
        {"surveys": "2024-03-03 12:00,2024-03-04 12:00,2024-03-05 12:00"},
        {"surveys": [f"2024-03-0{d} 12:00..2024-03-0{d + 1} 11:59" for d in (3, 4, 5)]},
        {"surveys": [f"2024-03-0{d} 12:00..2024-03-0{d + 1} 12:00" for d in (3, 4, 5)]},
    ],
)
def test_a_night_is_one_occasion(study, options):
    assert study(*NIGHTS).capture_history(**options)["ch"].tolist() == ["100", "110", "001"]


def test_cameras_that_were_out_for_four_dates_worked_three_nights(study):
    catalog = study(*NIGHTS, stations="station,start,end\nA,2024-03-03,2024-03-06")
    assert catalog.capture_history("day", day_starts="noon")["ch"][0] == "100"
    assert catalog.capture_history("day")["ch"][0] == "1100"


def test_a_reset_is_found_and_its_frames_are_shifted_in_one_step(study, cli):
    before = [("A", "2024-03-01 12:00", ""), ("A", "2024-03-02 20:00", "Ada")]
    catalog = study(*before, ("A", "2017-01-01 03:00", "Ada"), ("A", "2017-01-03 06:00", ""))
    (doubt,) = catalog.doubtful_clocks()
    assert [each.sighting.path for each in doubt.run.frames] == ["A/2.JPG", "A/3.JPG"]
    said = cli("clock", catalog.file, "A/3.JPG", "2024-03-06 12:00").out
    assert "Shifted 2 frames" in said and "No clock looks wrong" in said
    assert catalog.sightings()[["date", "time"]].iloc[1].tolist() == ["2024-03-04", "09:00:00"]
    assert catalog.capture_history("day")["ch"].tolist() == ["010100"]
    catalog.undo()
    assert catalog.sightings()["date"].tolist() == ["2024-03-02", "2017-01-01"]


@pytest.mark.parametrize("stations", [None, "station,start,end\nC,2024-03-01,2024-03-09"])
def test_a_wrong_year_is_told_by_the_deployment_or_by_the_other_stations(study, stations):
    frames = [(name, f"2024-03-0{day} 20:00", "Ada") for name in "AB" for day in (1, 9)]
    catalog = study(*frames, ("C", "2023-03-05 20:00", "Bo"), stations=stations)
    (doubt,) = catalog.doubtful_clocks()
    assert (doubt.run.station, doubt.guess) == ("C", datetime(2024, 3, 5, 20))
    assert catalog.shift_clock("C/4.JPG", by="+366d") == 1
    assert catalog.doubtful_clocks() == []


def test_dates_that_a_user_gave_are_not_doubted(study):
    catalog = study(*[(name, "2024-03-01 20:00", "Ada") for name in "ABC"])
    catalog.correct(["C/2.JPG"], date="2019-06-01")
    assert catalog.doubtful_clocks() == []


def test_files_of_another_series_over_the_same_days_are_no_reset(study):
    days = [1, 2, 3, 5, 9, 12, 4, 10]
    catalog = study(*[("A", f"2024-03-{day:02} 20:00", "Ada") for day in days])
    assert catalog.doubtful_clocks() == []
    assert catalog.shift_clock("A/0.JPG", by="+1h") == len(days)
