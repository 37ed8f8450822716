import pandas as pd
import pytest

import frame
from frame_wildlife.catalog.store import Conflict, open_store
from frame_wildlife.review import open_desk
from frame_wildlife.review.desk import decide

KEYS = [f"photo-{number:020x}" for number in range(5)]


@pytest.fixture
def herd(plant, tmp_path):
    return plant(tmp_path / "c.db", [{"identity": n} for n in ("Ada", "Ada", "Bo", None, None)])


def names(catalog):
    with open_store(catalog.file) as store:
        return [each.identity for each in store.all_sightings()]


def confirm(catalog, number, name, **cells):
    return catalog.confirm(pd.DataFrame([{"path": f"{number}.jpg", "identity": name, **cells}]))


def test_redo_retraces_the_undos(cli, herd):
    herd.rename("Ada", "Eve"), confirm(herd, 3, "Eve"), herd.merge("Eve", "Bo")
    for _ in range(3):
        herd.undo()
    assert "Redid `rename Ada Eve`, which changed 2 photos" in cli("redo", herd.file).out
    herd.redo(), herd.redo()
    assert names(herd) == ["Bo", "Bo", "Bo", "Bo", None]
    with pytest.raises(frame.FrameError, match="nothing to redo"):
        herd.redo()


def test_a_redone_rename_is_followed_and_a_redone_row_is_not_applied_twice(herd):
    confirm(herd, 3, "Ada", decision="d1", revision=1)
    herd.rename("Ada", "Eve")
    herd.undo(), herd.undo(), herd.redo(), herd.redo()
    confirm(herd, 4, "Ada", decision="d2", revision=1)
    confirm(herd, 3, "Bo", decision="d3", revision=1)
    confirm(herd, 3, "Ada", decision="d1", revision=1)
    assert names(herd)[3:] == ["Bo", "Eve"]


@pytest.mark.parametrize(
    ("undone", "later"),
    [
        (lambda c: confirm(c, 3, "Ada"), lambda c: confirm(c, 3, "Bo")),
        (lambda c: confirm(c, 2, "Ada"), lambda c: (confirm(c, 2, "Cy"), confirm(c, 2, "Bo"))),
        (lambda c: confirm(c, 3, "Ada"), lambda c: c.rename("Ada", "Eve")),
        (lambda c: confirm(c, 3, "Ada"), lambda c: (c.rename("Ada", "E"), c.rename("Bo", "Ada"))),
        (lambda c: confirm(c, 3, "new-1"), lambda c: confirm(c, 4, "new-1")),
        (lambda c: c.rename("Ada", "Eve"), lambda c: confirm(c, 3, "Ada")),
        (lambda c: c.rename("Ada", "Eve"), lambda c: c.rename("Bo", "Eve")),
        (lambda c: c.merge("Ada", "Bo"), lambda c: c.rename("Bo", "Eve")),
    ],
)
def test_redo_overwrites_no_later_decision(herd, undone, later):
    undone(herd), herd.undo(), later(herd)
    before = names(herd)
    with pytest.raises(Conflict, match="changed since"):
        herd.redo()
    assert names(herd) == before


def test_a_named_action_is_redone_past_unrelated_ones(herd):
    with open_desk(herd.file) as desk:
        first, second = (decide(desk, {KEYS[3]: name}, name) for name in ("Ada", "Bo"))
        desk.undo(second), desk.undo(first)
        other = decide(desk, {KEYS[4]: "Ada"}, "another tab")
        with pytest.raises(Conflict):
            desk.redo(second)
        first, again = desk.redo(first).action, desk.redo(second).action
        assert other < first < again
        assert names(herd)[3:] == ["Bo", "Ada"]
        with pytest.raises(Conflict, match="already"):
            desk.redo(second)
        desk.undo(again)
    assert names(herd)[3:] == ["Ada", "Ada"]
