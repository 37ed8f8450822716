"""Cards as cameras and other programs leave them: their stations, times, names and videos."""

import json
import struct
from datetime import datetime

import av
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base

import frame
from frame_wildlife.catalog.store import Pile, open_store
from frame_wildlife.photos.exif import read_exif


def piles(catalog):
    with open_store(catalog.file) as store:
        return {store.sighting(photo).path: pile for photo, pile in store.piles().items()}


@pytest.fixture
def cards(draw, tmp_path):
    """Two stations of one make, whose cards both begin at 1, and take photos a minute apart."""
    for at, station in enumerate(("North", "South")):
        for n in (1, 2):
            draw(f"cards/{station}/DCIM/{n}.JPG", 2 * at + n, f"2024-03-0{n} 21:0{at}:00")
    return tmp_path / "cards"


def named_as_files(catalog, folder, **options):
    catalog.add(folder, **options)
    paths = [file.relative_to(folder).as_posix() for file in sorted(folder.rglob("*.JPG"))]
    catalog.confirm(pd.DataFrame({"path": paths, "identity": [f"cat {p[-5]}" for p in paths]}))


def test_folders_are_stations_which_share_no_encounter(quick, cards, capsys, tmp_path):
    named_as_files(quick, cards)
    assert "2 stations, with these photos: North (2), South (2)" in capsys.readouterr().err
    assert quick.sightings()["encounter"].nunique() == 4
    traps = pd.DataFrame({"camera": ["North", "South"], "x": 500, "y": [9000, 1000]})
    quick.capture_history("day", out=tmp_path / "secr", format="secr", traps=traps)
    assert (tmp_path / "secr/captures.txt").read_text().splitlines()[3:] == [
        *("1 cat-1 1 North", "1 cat-1 1 South", "1 cat-2 2 North", "1 cat-2 2 South")
    ]


def test_the_user_can_say_which_level_is_the_station(quick, cards):
    named_as_files(quick, cards.parent, overrides=["data.levels=[survey,camera]"])
    assert quick.stations()["station"].tolist() == ["North", "South"]


def test_the_user_can_name_a_cards_station(quick, cards):
    named_as_files(quick, cards / "North", station="Dam")
    assert quick.stations()["station"].tolist() == ["Dam"]


def test_timelapses_folders_and_corrected_times_are_read(quick, cards, capsys):
    (cards / "TimelapseData.csv").write_text(
        "File,RelativePath,DateTime,DeleteFlag,Individual\n"
        "1.JPG,North\\DCIM,2024-03-01 21:00:00,false,Ada\n"
        "1.JPG,South\\DCIM,2025-04-02 08:30:00,false,Bo\n"
        "2.JPG,South\\DCIM,2025-04-03 08:30:00,true,Bo\n"
    )
    quick.enroll(cards)
    assert "`DateTime` overruled the time in the EXIF data of 1 photos" in capsys.readouterr().err
    assert quick.sightings()[["identity", "station", "date", "time"]].values.tolist() == [
        ["Ada", "North", "2024-03-01", "21:00:00"],
        ["Bo", "South", "2025-04-02", "08:30:00"],
    ]


@pytest.mark.parametrize(
    "note",
    [
        struct.pack("<H20x6H8x", 0xF101, 5, 30, 21, 3, 10, 2024) + "H50".encode("utf-16le"),
        b"RECONYXUF".ljust(0x3B, b"\0") + struct.pack("<5BH9x", 5, 30, 21, 10, 3, 2024) + b"H50",
        b"RECONYXH2".ljust(0x3E, b"\0")
        + struct.pack("<6H52x", 5, 30, 21, 10, 3, 2024)
        + "H50".encode("utf-16le"),
    ],
    ids=["HyperFire", "UltraFire", "HyperFire 2"],
)
def test_a_makers_note_gives_the_time_and_the_camera(draw, note):
    exif = Image.Exif()
    exif.get_ifd(IFD.Exif)[Base.MakerNote] = note.ljust(200, b"\0")
    found = read_exif(draw("a.jpg", 0, exif=exif))
    assert (found.time, found.camera) == (datetime(2024, 3, 10, 21, 30, 5), "H50")


def test_keywords_name_the_animals_and_folders_the_stations(quick, draw, tmp_path):
    def tagged(kind, *words):
        items = "".join(f"<rdf:li>{each}</rdf:li>" for each in words)
        return f"<x:xmpmeta><{kind}><rdf:Bag>{items}</rdf:Bag></{kind}></x:xmpmeta>".encode()

    draw("in/North/0.JPG", 0, xmp=tagged("lr:hierarchicalSubject", "Individual|Zo&amp;e"))
    draw("in/South/0.JPG", 1, xmp=tagged("lr:hierarchicalSubject", "Individual|A", "Individual|B"))
    beside = draw("in/South/1.JPG", 2).with_name("1.JPG.xmp")
    beside.write_bytes(tagged("digiKam:TagsList", "Species/Serval", "Individual/Bo"))
    quick.enroll(tmp_path / "in")
    found = quick.sightings()[["identity", "station"]].values.tolist()
    assert found == [["Zo&e", "North"], ["Bo", "South"]]


def test_wildbooks_exports_are_read(quick, draw, tmp_path):
    draw("folders/Ada/0.jpg", 0)
    draw("folders/Unidentified_annotations/1.jpg", 1)
    quick.enroll(tmp_path / "folders")
    assert quick.census() == (1, 1, 1)
    draw("sheet/a.jpg", 2).with_name("export.csv").write_text(
        "Encounter.mediaAsset0,Annotation0.bbox,Annotation0.ViewPoint,Encounter.mediaAsset1,"
        'Annotation1.ViewPoint,Name0.value\na.jpg,"[0, 0, 64, 96]",left,b.jpg,right,Bo\n'
    )
    draw("sheet/b.jpg", 3)
    quick.enroll(tmp_path / "sheet")
    with open_store(quick.file) as store:
        found = [(e.identity, e.side, store.image(e.photo).size) for e in store.sightings()[1:]]
    assert found == [("Bo", "left", (64, 96)), ("Bo", "right", (160, 120))]


def test_a_filmed_animal_counts_by_its_best_frames(quick, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (folder := tmp_path / "in" / "Clove").mkdir(parents=True)
    coat = np.random.default_rng(0).integers(0, 2, (10, 10, 1)).repeat(6, 0).repeat(6, 1) * 255
    with av.open(folder / "0.MP4", "w") as video:
        video.metadata["creation_time"] = "2024-03-10T23:59:59Z"
        stream = video.add_stream("mpeg4", 10, width=160, height=120)
        for number in range(40):
            pixels = np.full((120, 160, 3), 110, np.uint8)
            if 20 <= number < 30:
                pixels[30:90, 2 * number : 2 * number + 60] = coat
            video.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        video.mux(stream.encode())
    (folder / "1.MP4").write_bytes(b"\0\0\0\x14ftypisom\0\0\0\0isom")
    added = quick.enroll(folder.parent).added
    assert "video 'Clove/1.MP4' cannot be read" in "".join(
        map(str, quick._embedder().open(folder.parent).problems)
    )
    found = quick.sightings()
    assert added > 1 and set(found["date"] + " " + found["time"]) == {"2024-03-11 00:00:01"}
    assert all(2 <= float(path.removeprefix("Clove/0.MP4#t=")) < 3 for path in found["path"])


@pytest.mark.parametrize("with_a_table", [False, True])
def test_a_detectors_people_empties_and_other_species_are_kept_apart(quick, cards, with_a_table):
    def found(category, *species):
        box = {"category": category, "conf": 0.9, "bbox": [0.1, 0.1, 0.5, 0.5]}
        return [box | {"classifications": [[each, 0.9] for each in species]}]

    shown = {"North/DCIM/1": found("1", "0"), "North/DCIM/2": found("1", "1")}
    shown |= {"South/DCIM/1": found("2"), "South/DCIM/2": []}
    images = [{"file": f"{path}.JPG", "detections": boxes} for path, boxes in shown.items()]
    legend = {"classification_categories": {"0": "serval", "1": "goat"}}
    (cards / "md.json").write_text(json.dumps({"images": images, **legend}))
    if with_a_table:
        (cards / "all.csv").write_text("\n".join(["File", *(each["file"] for each in images)]))
    assert quick.add(cards, ["data.species=Serval"]) == (1, 0)
    assert list(piles(quick).values()) == [Pile.OTHER, Pile.OTHER, Pile.EMPTY]
    assert quick.stations()[["frames", "days"]].values.tolist() == [[2, 2], [2, 2]]


def test_corrections_decide_no_name_and_outlast_the_cards_return(quick, cards):
    quick.add(cards)
    quick.correct(["North/DCIM/1.JPG"], date="2024-05-05", side="left", station="Dam")
    quick.draw_box("North/DCIM/2.JPG", (0.25, 0.25, 0.5, 0.25))
    quick.remove(["South/DCIM/1.JPG"])
    assert quick.add(cards) == (3, 0)
    with open_store(quick.file) as store:
        assert list(store.states().values()) == [None] * 3
        first, second, _ = store.all_sightings()
        assert (first.time, first.side, first.station) == (datetime(2024, 5, 5, 21), "left", "Dam")
        assert store.image(second.photo).size == (80, 30)
    for _ in range(3):
        quick.undo()
    with open_store(quick.file) as store:
        assert [each.station for each in store.all_sightings()] == ["North"] * 2 + ["South"] * 2
        assert store.image(second.photo).size == (160, 120)


def test_an_empty_frame_becomes_an_animal_by_its_box_and_goes_back_with_undo(quick, cards):
    images = [{"file": f"{at}/DCIM/{n}.JPG"} for at in ("North", "South") for n in (1, 2)]
    (cards / "md.json").write_text(json.dumps({"images": [e | {"detections": []} for e in images]}))
    assert quick.add(cards) == (0, 0)
    quick.draw_box("South/DCIM/2.JPG", (0, 0, 0.5, 0.5))
    quick.confirm(
        pd.DataFrame({"path": ["South/DCIM/2.JPG", "North/DCIM/1.JPG"], "identity": "Ada"})
    )
    assert quick.sightings()[["station", "date"]].values.tolist() == [["South", "2024-03-02"]]
    quick.undo()
    quick.undo()
    assert list(piles(quick).values()) == [Pile.EMPTY] * 4


def test_a_camtrap_package_brings_its_deployments_and_its_days_are_local(quick, cards):
    (cards / "datapackage.json").write_text("{}")
    (cards / "media.csv").write_text(
        "mediaID,deploymentID,filePath,timestamp\nm,d1,North/DCIM/1.JPG,2024-03-02T00:30:00+09:00\n"
    )
    (cards / "observations.csv").write_text("mediaID,individualID\nm,Ada\n")
    (cards / "deployments.csv").write_text(
        "deploymentID,locationName,latitude,longitude,deploymentStart,deploymentEnd\n"
        "d1,Ford,35,135,2024-03-01T08:00:00+09:00,2024-03-04T08:00:00+09:00\n"
    )
    quick.enroll(cards)
    assert quick.sightings()["station"].tolist() == ["Ford"]
    assert quick.capture_history("day")["ch"].tolist() == ["0100"]


def test_a_corrected_column_wins_and_a_stamp_of_another_day_does_not(quick, cards):
    (cards / "names.csv").write_text(
        "path,identity,date,timestamp,Date corrected\n"
        "North/DCIM/1.JPG,Ada,2024-05-01,2024-05-01 10:00,\n"
        "North/DCIM/2.JPG,Ada,2024-05-02,2026-01-01 10:00,\n"
        "South/DCIM/1.JPG,Ada,2017-01-01,,2024-05-03 11:00\n"
    )
    quick.enroll(cards)
    assert quick.sightings()[["date", "time"]].fillna("").values.tolist() == [
        ["2024-05-01", "10:00:00"],
        ["2024-05-02", ""],
        ["2024-05-03", "11:00:00"],
    ]


def test_a_second_animal_comes_and_goes_with_undo_and_redo(quick, cards):
    named_as_files(quick, cards)
    quick.draw_box("North/DCIM/1.JPG", (0.5, 0, 0.5, 0.5), beside=True)
    assert quick.census() == (4, 2, 1)
    quick.undo()
    assert quick.census() == (4, 2, 0)
    quick.redo()
    assert quick.add(cards) == (5, 0) and quick.census() == (4, 2, 1)


def test_no_box_is_cut_from_another_photo_at_the_same_path(quick, cards, draw):
    quick.add(cards)
    draw("cards/North/DCIM/1.JPG", 99)
    with pytest.raises(frame.FrameError, match="the original is no longer at"):
        quick.draw_box("North/DCIM/1.JPG", (0, 0, 0.5, 0.5))
