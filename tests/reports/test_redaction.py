import pytest

from frame.files.private_paths import separate
from frame_wildlife.reports.redaction import Redactor

KNOWN = Redactor(["/srv/O'Neil, Anna (2)/rhino camp"])


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Started from /srv/O'Neil, Anna (2)/rhino camp: 3 of 4", "Started from [path]: 3 of 4"),
        ("/srv/O'Neil, Anna (2)/rhino camp/a/b.jpg is cut.", "b.jpg is cut."),
        ("'x.jpg' not found under rhino camp/", "'x.jpg' not found under [path]/"),
        ("Of the 2 tables in rhino camp, a.csv", "Of the 2 tables in [path], a.csv"),
        (r"photo 'C:\Users\Anna Smith\a.JPG' is cut", "photo 'a.JPG' is cut"),
        (r"\\server\share\camp", "[path]"),
        ("../../anna/a.jpg and ~/camp/b.jpg", "a.jpg and b.jpg"),
        ("local-dir:/mnt/anna.smith/my vit, with", "local-dir:[path], with"),
        ("row 1204: latitude -1,2873, longitude 36", "row 1204: latitude […], longitude 36"),
        ("""'1°17'14"S', '36 49 9 E' is no position""", """'[…]"S', '[…] E' is no position"""),
        ("x 257634, y 9857620 lies outside data.crs", "x […], y […] lies outside data.crs"),
        ("nest_-1.28731_36.81942.jpg", "nest_-[position].jpg"),
    ],
)
def test_paths_and_positions_are_taken_out_however_they_are_written(written, shown):
    assert KNOWN.message(written) == shown


@pytest.mark.parametrize(
    "text",
    [
        "left/IMG_0412.JPG",
        "facebook/dinov2-small, under the licence apache-2.0",
        "See https://example.org/a/b.html",
        "0.512 to 0.634, and 1 / 2 of test/cows",
        "[0.485, 0.456, 0.406]",
        "the position is uncertain by 2500 m, above data.max_uncertainty_m=1000",
        "The context is made of latitude, longitude, bio1, bio12.",
    ],
)
def test_other_text_stays(text):
    assert KNOWN.message(text) == text


def test_each_path_of_a_recipe_gets_a_stand_in_and_names_stay():
    model = {"name": "local-dir:/a/b c", "source": "local-dir:/a/b c", "hub": "hf-hub:timm/vit"}
    data = {"rasters": "/a/d", "more": [r"D:\e\f.tif", "~/g"], "path": "/a/d"}
    facts = {"labels": ["cows/12", "<unknown>"], "cache": "/a/h"}
    recipe, facts, paths = separate({"data": data, "model": model}, facts)
    assert recipe["data"] == {
        "rasters": "<data.path>",
        "more": ["<data.more.0>", "<data.more.1>"],
        "path": "<data.path>",
    }
    assert list(recipe["model"].values()) == [*["local-dir:<model.name>"] * 2, "hf-hub:timm/vit"]
    assert facts == {"labels": ["cows/12", "<unknown>"], "cache": "<facts.cache>"}
    assert list(paths.values()) == ["/a/d", r"D:\e\f.tif", "~/g", "/a/b c", "/a/h"]
