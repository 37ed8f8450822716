"""Tables of stations as other programs write them, and the effort that follows from them."""

import pytest

import frame
from frame_wildlife.photos.cards import stations_in

SEEN = [("North", "2024-03-03 20:00", "Ada"), ("South", "2024-03-07 21:00", "Ada")]
CAMTRAPR = """Station,utm_y,utm_x,Setup_date,Retrieval_date,Problem1_from,Problem1_to
North,9000,500,2024-03-01,2024-03-10,NA,NA
South,1000,500,2024-03-02,2024-03-10,,
Ridge,5000,900,2024-03-01,2024-03-10,2024-03-04,2024-03-08
"""
USAGE = {"North": "1111111111", "South": "0111111111", "Ridge": "1110000011"}
FORMS = {
    "camtrapR": CAMTRAPR,
    "two cameras, in a European spreadsheet": """Station;Camera;Easting;Northing;Start;End
north;A;500,0;9000,0;1 March 2024;5 March 2024
North;B;503,5;9000,0;4 March 2024;10 March 2024
South;A;500,0;1000,0;2 March 2024;10 March 2024
Ridge;A;900,0;5000,0;1 March 2024;3 March 2024
Ridge;A;900,0;5000,0;9 March 2024;10 March 2024
""",
    "Camtrap DP": """deploymentID,locationName,latitude,longitude,deploymentStart,deploymentEnd
d1,North,0.09,33,2024-03-01T00:30:00+03:00,2024-03-10T23:30:00-05:00
d2,South,0.01,33,2024-03-02T10:00:00+03:00,2024-03-10T10:00:00+03:00
d3,Ridge,0.05,33,2024-03-01T10:00:00+03:00,2024-03-04T00:00:00+03:00
d4,Ridge,0.05,33,2024-03-09T10:00:00+03:00,2024-03-10T10:00:00+03:00
""",
}


def usage(files):
    return {name.title(): used for name, _, _, used in files["traps"]}


@pytest.mark.parametrize("form", FORMS)
def test_occasions_and_usage_come_from_when_the_traps_worked(study, secr, form):
    files = secr(study(*SEEN, stations=FORMS[form]))
    assert usage(files) == USAGE
    assert [row[2] for row in files["captures"]] == ["3", "7"]


def test_secrs_own_layout_is_read_with_its_usage(study, secr, tmp_path):
    (listed := tmp_path / "layout.txt").write_text(
        "# Detector x y\nNorth 500 9000 1111111111 /3\nSouth\t500\t1000 0111111111\n"
        "Ridge 900 5000 1 1 1 0 0 0 0 0 1 1\n"
    )
    catalog = study(*SEEN)
    with pytest.raises(frame.FrameError, match="10 occasions, and there are 5"):
        secr(catalog, traps=listed)
    assert usage(secr(catalog, traps=listed, start="2024-03-01", end="2024-03-10")) == USAGE


def test_a_longer_occasion_has_the_days_that_each_trap_worked(study, secr):
    effort = secr(study(*SEEN, stations=CAMTRAPR), "week")["effort"]
    assert effort == [["North", "7", "3"], ["South", "6", "3"], ["Ridge", "3", "2"]]


def test_a_photo_on_the_day_of_a_breakdown_counts_and_one_within_it_is_refused(study, secr):
    catalog = study(*SEEN, ("Ridge", "2024-03-04 02:00", "Bo"), stations=CAMTRAPR)
    assert usage(secr(catalog))["Ridge"] == "1111000011"
    catalog.correct(["Ridge/2.JPG"], date="2024-03-06")
    with pytest.raises(frame.FrameError, match="'Ridge' was not working in 2024-03-06"):
        secr(catalog)


def test_with_no_table_a_card_works_from_its_first_frame_to_its_last(study, secr, tmp_path):
    frames = [("North", "2024-03-01 11:00", ""), SEEN[0], ("North", "2024-03-10 09:00", "")]
    catalog = study(*frames, ("South", "2024-03-05 11:00", ""), SEEN[1])
    assert catalog.capture_history("day")["ch"].tolist() == ["0010001000"]
    catalog.set_stations(_written(tmp_path, "station,x,y\nNorth,0,0\nSouth,0,800\n"))
    assert usage(secr(catalog)) == {"North": "1111111111", "South": "0000111000"}


def _written(folder, text):
    (folder / "table.csv").write_text(text)
    return folder / "table.csv"


def test_a_later_table_adds_the_next_season_and_can_be_undone(study, tmp_path):
    autumn = [("North", f"2024-10-0{day} 20:00", "Bo") for day in (2, 4)]
    catalog = study(*SEEN, *autumn, stations=CAMTRAPR)
    catalog.set_stations(_written(tmp_path, "station,start,end\nNorth,2024-10-01,2024-10-05\n"))
    assert catalog.capture_history("day")["ch"].tolist() == ["001000100000000", "000000000001010"]
    latest = catalog.abundance()
    assert list(latest.captures) == ["Bo"] and len(latest.occasions) == 5
    catalog.undo()
    assert catalog.stations()["days"].tolist() == [10, 9, 5]
    catalog.redo()
    assert catalog.stations()["days"].tolist() == [15, 9, 5]


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        ("station,x,y\nA,33.01,0.5\nB,33.02,0.5", "head them longitude"),
        ("station,x,y\nA,1,2\nA,900,2", "row 3: 'A' has two positions"),
        ("station,lat,lon\nA,95,2", "row 2: 'A' needs its latitude"),
        ("station,start,end\nA,01/02/2024,03/02/2024", "write YYYY-MM-DD"),
        ("station,start,end\nA,2024-03-02,2024-03-01", "row 2: it ends"),
        ("station,start\nA,2024-03-02 25:00", "no date and time"),
        ("station,notes\nA,by the dam", "no position or date"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(study, table, reason):
    with pytest.raises(frame.FrameError, match=reason):
        study(*SEEN, stations=table)


@pytest.mark.parametrize(
    ("paths", "stations"),
    [
        (["North/DCIM/100RECNX/a.jpg", "South/Cam 2/2024-03-01/a.jpg"], ["North", "South"]),
        (["Kenya/Visit 1/North/a.jpg", "Kenya/Visit 2/South/a.jpg"], ["North", "South"]),
        (["Valley/01/a.jpg", "Hill/01/a.jpg"], ["Valley/01", "Hill/01"]),
        (["camera_1/a.jpg", "Card 2/a.jpg", "2001/a.jpg"], ["camera_1", "Card 2", "2001"]),
        (["North__Cam1__2024-03-01__20-00-00(1).JPG", "a.jpg"], ["North", ""]),
    ],
)
def test_folders_give_stations(paths, stations):
    assert stations_in(paths) == stations


def test_a_listed_name_finds_its_folder_however_it_is_spelt(study, secr):
    frames = [("Spring/ST-01", "2024-03-03 20:00", "Ada"), ("st 2", "2024-03-03 21:00", "Ada")]
    files = secr(study(*frames, stations="trap,x,y\nST1,0,0\nST02,0,500\nST12,0,900"))
    assert [row[3] for row in files["captures"]] == ["ST02", "ST1"]
