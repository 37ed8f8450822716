"""What someone decided outlasts the folders and tables that still say otherwise."""

import pandas as pd
import pytest

from frame_wildlife.review import open_desk
from frame_wildlife.review.desk import decide


def names(catalog):
    return dict(catalog.sightings()[["path", "identity"]].values)


def confirm(catalog, decided, **cells):
    table = pd.DataFrame(decided.items(), columns=["path", "identity"])
    return catalog.confirm(table.assign(**cells))


@pytest.fixture
def herd(quick, draw, tmp_path):
    for coat, path in enumerate(["A/0.jpg", "A/1.jpg", "B/0.jpg", "C/0.jpg"]):
        draw(f"known/{path}", coat)
    quick.enroll(tmp_path / "known")
    return quick


def swap(catalog):
    catalog.rename("A", "T"), catalog.rename("B", "A"), catalog.rename("T", "B")


CHANGES = {
    "merge": (lambda c: c.merge("A", "B"), "B"),
    "rename": (lambda c: c.rename("A", "Z"), "Z"),
    "chain": (lambda c: (c.rename("A", "Y"), c.merge("Y", "B"), c.rename("B", "Z")), "Z"),
    "there and back": (lambda c: (c.rename("A", "Z"), c.rename("Z", "A")), "A"),
    "undone": (lambda c: (c.merge("A", "B"), c.undo()), "A"),
    "redone": (lambda c: (c.merge("A", "B"), c.undo(), c.redo()), "B"),
    "split off again": (lambda c: (c.merge("A", "B"), c.split(["A/0.jpg"], "A")), "A"),
    "given to another": (lambda c: (c.rename("A", "Z"), c.rename("C", "A")), "A"),
    "swapped": (swap, "A"),
}


@pytest.mark.parametrize("job", ["enroll", "confirm"])
@pytest.mark.parametrize("change", CHANGES)
def test_a_new_photo_under_an_old_name_follows_it(herd, draw, tmp_path, capsys, change, job):
    change, expected = CHANGES[change]
    change(herd)
    before = herd.census()
    draw("later/A/9.jpg", 9)
    (table := tmp_path / "later/t.csv").write_text("path,identity\nA/9.jpg,A")
    if job == "confirm":
        herd.identify(table, matcher="none")
    capsys.readouterr()
    getattr(herd, job)(table)
    assert names(herd)["A/9.jpg"] == expected
    assert herd.census() == (before.photos + 1, before.individuals, 0)
    assert (f"'A' has since become '{expected}'" in capsys.readouterr().err) == (expected != "A")


@pytest.mark.parametrize(
    ("change", "expected"), [("swapped", "B"), ("given to another", "Z"), ("split off again", "A")]
)
def test_a_folder_goes_with_the_photos_that_it_had(herd, draw, tmp_path, change, expected):
    CHANGES[change][0](herd)
    before = names(herd)
    draw("known/A/9.jpg", 9)
    herd.enroll(tmp_path / "known")
    assert names(herd) == before | {"A/9.jpg": expected}


def test_confirming_a_table_again_reverses_no_split(plant, tmp_path):
    catalog = plant(tmp_path / "c.db", [{"identity": "B"}, {}, {}])
    confirm(catalog, table := {"1.jpg": "A", "2.jpg": "A"})
    catalog.merge("A", "B"), catalog.split(["1.jpg"], "A")
    confirm(catalog, table)
    assert list(names(catalog).values()) == ["B", "A", "B"]


@pytest.mark.parametrize("how", ["unknown", "review"])
def test_a_photo_that_lost_its_name_stays_without(herd, tmp_path, capsys, how):
    key = herd.sightings()["photo"][0]
    if how == "unknown":
        confirm(herd, {"A/0.jpg": "unknown"})
    else:
        with open_desk(herd.file) as desk:
            decide(desk, {key: ""}, "set aside")
    assert herd.enroll(tmp_path / "known") == (0, 3, 0)
    assert "1 photos were set aside" in capsys.readouterr().err
    herd.identify(tmp_path / "known", matcher="none")
    groups = herd.group(tmp_path / "known", matcher="none")
    assert groups["verdict"].tolist() == ["aside", "named", "named", "named"]
    with open_desk(herd.file) as desk:
        assert desk.state(key) == ""
    confirm(herd, {"A/0.jpg": "B"})
    assert names(herd)["A/0.jpg"] == "B"


def test_a_page_sets_a_waiting_photo_aside(herd, draw, tmp_path):
    draw("known/A/9.jpg", 9)
    herd.group(tmp_path / "known", matcher="none")
    assert confirm(herd, {"A/9.jpg": "unknown"}, decision="d1", revision=1).changed == 1
    assert confirm(herd, {"A/9.jpg": "unknown"}).changed == 0
    assert herd.enroll(tmp_path / "known").added == 0
    herd.undo()
    assert herd.enroll(tmp_path / "known").added == 1


def test_an_older_page_does_not_name_what_was_set_aside_since(herd):
    confirm(herd, {"A/0.jpg": "unknown"})
    confirm(herd, {"A/0.jpg": "B"}, decision="d1", revision=1)
    assert "A/0.jpg" not in names(herd)
