import json

import openpyxl
import pytest

import frame
from frame_wildlife.photos import Box


@pytest.fixture
def read(tmp_path, opened, claimants):
    """Open the folder, which this dataset alone must recognise, and give some of its columns."""

    def columns(name, *wanted, path=tmp_path, purpose="predict", **options):
        assert claimants(path) == [name]
        columns.data = opened(path, purpose=purpose, **options)
        return columns.data.table[list(wanted)].to_numpy().tolist()

    return columns


def reasons(data):
    return " | ".join(problem.reason for problem in data.problems)


def test_animalclef_trains_on_its_database(photos, text, read):
    photos("images/1.jpg", "images/2.jpg")
    text(
        "metadata.csv",
        "image_id,identity,path,split",
        "0,lynx_1,images/1.jpg,database",
        "1,,images/2.jpg,query",
    )
    assert read("photo_table", "identity", "split", "image_id", purpose="train") == [
        ["lynx_1", "train", "0"],
        ["", "", "1"],
    ]


def test_a_wildbook_encounter_gives_a_row_for_each_photo(photos, text, read):
    photos("trip/1.jpg", "trip/2.jpg", "3.jpg")
    names = [
        "mediaAsset0",
        "mediaAsset0.keywords",
        "mediaAsset1",
        "individualID",
        "genus",
        "specificEpithet",
        "year",
        "month",
        "day",
    ]
    header = ",".join(f"Encounter.{name}" for name in names)
    text(
        "sheet.csv",
        header,
        "1.jpg,left,2.jpg,007,Equus,grevyi,2020,3,9",
        "3.jpg,,gone.jpg,,Equus,grevyi,2019,,",
    )
    assert read("wildbook", "path", "identity", "encounter", "date", "species") == [
        ["1.jpg", "007", "1", "2020-03-09", "Equus grevyi"],
        ["2.jpg", "007", "1", "2020-03-09", "Equus grevyi"],
        ["3.jpg", "", "2", "2019", "Equus grevyi"],
    ]
    assert str(read.data.problems[0]).startswith("sheet.csv, row 3: photo 'gone.jpg' not found")


@pytest.mark.parametrize("name", ["minimum_import.xlsx", "individual_catalog_import.xlsx"])
def test_the_real_wildbook_templates_are_read_once_filled(real_data, tmp_path, photos, read, name):
    template = real_data / "formats" / "wildbook" / name
    with pytest.raises(frame.FrameError, match="Wildbook sheet with a header and no encounters"):
        read("wildbook", path=template)
    book = openpyxl.load_workbook(template)
    for photo in (*photos("here.jpg"), "gone.jpg"):
        cells = {"Encounter.mediaAsset0": photo, "Encounter.year": 2021}
        book.worksheets[0].append([cells.get(cell.value) for cell in book.worksheets[0][1]])
    book.save(tmp_path / name)
    assert read("wildbook", "path", "date") == [["here.jpg", "2021"]]
    assert "'gone.jpg' not found" in reasons(read.data)


def test_wild_me_coco_gives_a_row_for_each_annotation(tmp_path, photos, text, read):
    photos("zebra.coco/images/train2020/1.jpg")
    common = {"image_id": 1, "category_id": 0, "bbox": [10, 5, 40, 30], "viewpoint": "left"}
    coco = {
        "categories": [{"id": 0, "name": "zebra_plains"}],
        "images": [{"id": 1, "file_name": "1.jpg", "date_captured": "NA"}],
        "annotations": [
            {**common, "name": "Z1", "theta": 0.5},
            {**common, "name": "____"},
            {**common, "image_id": 2},
        ],
    }
    file = text("zebra.coco/annotations/instances_train2020.json", json.dumps(coco))
    for path in (tmp_path, tmp_path / "zebra.coco", file):
        assert read("wildme_coco", "identity", "species", "orientation", "date", path=path) == [
            ["Z1", "zebra_plains", "left", ""],
            ["", "zebra_plains", "left", ""],
        ]
    assert read.data.box(0) == Box(10, 5, 40, 30, 0.5)
    assert "image 2 is not among" in reasons(read.data)
    file.write_text("{}")
    with pytest.raises(frame.FrameError, match="lacks 'images'"):
        read("wildme_coco")


def test_camtrap_dp_joins_observations_to_media(photos, text, read):
    photos("media/1.jpg", "media/2.jpg", "media/4.jpg")
    text("datapackage.json", "{}")
    media = [
        "m1,d1,2020-05-30T02:57:37+02:00,media/1.jpg",
        "m2,d2,NA,media/2.jpg",
        "m3,d2,NA,https://example.org/3.jpg",
        "m4,d2,NA,media/4.jpg",
    ]
    text("media.csv", "mediaID,deploymentID,timestamp,filePath", *media)
    text(
        "observations.csv",
        "mediaID,eventID,observationType,scientificName,individualID,bboxX,bboxY,bboxWidth,bboxHeight",
        "m1,e1,animal,Lynx lynx,L1,0.5,0.25,0.25,0.5",
        "m2,e2,animal,Lynx lynx,NA,NA,NA,NA,NA",
        "m2,e2,human,,,,,,",
        "m3,e2,animal,Lynx lynx,L2,,,,",
        "NA,e3,animal,Lynx lynx,L3,,,,",
    )
    assert read("camtrap_dp", "path", "identity", "camera", "encounter", "date") == [
        ["media/1.jpg", "L1", "d1", "e1", "2020-05-30"],
        ["media/2.jpg", "", "d2", "e2", ""],
        ["media/4.jpg", "", "d2", "", ""],
    ]
    assert [read.data.photo(row, 999).size for row in (0, 1)] == [(24, 32), (96, 64)]
    assert "never fetched" in reasons(read.data) and "'L3' is observed in an event" in reasons(
        read.data
    )


ANIMAL = {"category": "1", "conf": 0.9, "bbox": [0.5, 0.25, 0.25, 0.5]}
DIALECTS = {
    "shares": lambda files: {
        "images": [{"file": f, "detections": [ANIMAL, {**ANIMAL, "category": "2"}]} for f in files]
    },
    "pixels": lambda files: [
        {
            "file": f"D:\\cards\\{f}",
            "detections": [{"category": "animal", "confidence": 0.9, "bbox": [48, 16, 72, 48]}],
        }
        for f in files
    ],
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_both_dialects_of_megadetector_crop_the_animal(photos, picture, text, read, dialect):
    boxes = text("found.json", json.dumps(DIALECTS[dialect](photos("a/1.png", "b/1.png"))))
    expected = picture(1).crop((48, 16, 72, 48)).tobytes()
    assert read("megadetector", "identity") == [["a"], ["b"]]
    assert read.data.photo(1, 999).tobytes() == expected
    text("t.csv", "path,identity", "b/1.png,Bo")
    assert read("photo_table", "identity", boxes=boxes) == [["Bo"]]
    assert read.data.photo(0, 999).tobytes() == expected


def test_what_megadetector_leaves_in_doubt_is_reported(tmp_path, herd, text, read):
    images = {path: {"detections": [ANIMAL]} for path in [*herd[:-1], "gone.jpg"]}
    images["a/a0.jpg"] = {"failure": "image access", "detections": None}
    images["b/b0.jpg"] = {"detections": [{**ANIMAL, "conf": 0.01}]}
    images["c/c0.jpg"] = {"detections": [ANIMAL, {**ANIMAL, "bbox": [0, 0, 0.5, 0.5]}]}
    text("found.json", json.dumps({"images": [{"file": f, **rest} for f, rest in images.items()]}))
    assert len(read("megadetector", "path", purpose="train")) == len(herd) - 3
    for part in (
        "failed on 'a/a0",
        "no animal in 'b/b0",
        "2 animals",
        "'gone.jpg' not",
        "f2.jpg' is not in",
    ):
        assert part in reasons(read.data)
    assert read("megadetector", "path", "identity").count(["c/c0.jpg", ""]) == 2


def test_ipanda(photos, read):
    photos("iPanda50-images/00_aibang/愛.jpg", "iPanda50-images/01_成就/1.jpg", "examples/1.jpg")
    assert read("ipanda50", "identity") == [["00_aibang"], ["01_成就"]]


def test_elpephants(photos, text, read):
    photos("images/15_Ann left.jpg", "images/373_Bo_2004.jpg")
    text("train.txt", "0\t15_Ann left.jpg"), text("val.txt", "1\t373_Bo_2004.jpg")
    assert read("elpephants", "identity", "split", purpose="train") == [
        ["15", "train"],
        ["373", "test"],
    ]


def test_sealid(photos, text, read):
    photos("full images/source_database/a.jpg", "full images/source_query/b.jpg")
    text(
        "full images/annotation.csv",
        "class_id,file,reid_split,segmentation_split",
        "4,a.jpg,database,training",
        "9,b.jpg,query,testing",
    )
    assert read("sealid", "identity", "split", purpose="train") == [["4", "train"], ["9", "test"]]


def test_atrw_keeps_each_test_photos_clip_frame_and_cameras(photos, text, read):
    photos(
        "atrw_reid_train/train/003597.jpg",
        "atrw_reid_test/test/000004.jpg",
        "atrw_reid_test/test/000005.jpg",
    )
    text("atrw_anno_reid_train/reid_list_train.csv", "250,003597.jpg")
    answers = [
        {"imgid": n, "entityid": n + 1, "query": query, "frame": [1, 2, 10 * n]}
        for n, query in ((4, "multi"), (5, "sing"))
    ]
    text("eval_script/annotations/gt_test_plain.json", json.dumps(answers))
    assert read("atrw", "identity", "split", "clip", "frame", "cameras", purpose="train") == [
        ["250", "train", "", "", ""],
        ["5", "test", "v1_2", "40", "cross"],
        ["6", "test", "v1_2", "50", "single"],
    ]
    assert read.data.protocol == "atrw"


def test_pigeons(photos, text, read):
    photos("Ada/Ada_frame_00012.jpg")
    text("BB_Pigeons_1.csv", "\ufeffAda,900,500,120,80,frame_00012.jpg,1920,1080")
    assert read("pigeons", "path", "identity") == [["Ada/Ada_frame_00012.jpg", "Ada"]]
    assert read.data.box(0) is None


def test_wildlife71_is_read_from_its_names_and_not_its_pickle(photos, text, read):
    photos("images/0007_2_0001.jpg", "images/0008_1_0450.jpg", "images/cover.jpg")
    text("partitions.pkl", "no pickle")
    assert read("wildlife71", "identity", "camera") == [["0007", "2"], ["0008", "1"]]
    assert "cover.jpg" in reasons(read.data)


def test_a_table_of_photos_with_positions_is_no_table_of_observations(photos, text, read):
    text("t.csv", "path,identity,species,latitude,longitude", f"{photos('1.jpg')[0]},a,zebra,1,36")
    assert read("photo_table", "latitude") == [["1"]]


def test_an_unrelated_table_does_not_hide_the_folders(herd, text, read):
    text("ages.csv", "name,age,species", "a,4,zebra"), text("README.txt", "See a/a0.jpg")
    assert len(read("photo_folders", "path")) == len(herd)
