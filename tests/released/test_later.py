"""What 6500796 stored opens whole and gives what it gave. `make_later.py` describes the archive."""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from released import later, uses
from released.agreement import assert_gives, require_the_same_draws
from released.uses import PLUGINS, WITH_PLUGIN

import frame
from frame.runs.folder import read_card
from frame_wildlife import Catalog

with tarfile.open(later.ARCHIVE) as archive:
    GAVE = json.load(archive.extractfile("gave.json"))
CATALOG = GAVE["catalog"]


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    with tarfile.open(later.ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="data")
    (tmp_path / "out").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.mark.parametrize("data", ["photos", "survey", "niche"])
def test_a_run_gives_the_same_outputs_and_the_metrics_that_it_stored(data):
    folder = Path("runs", data)
    before = {file: file.read_bytes() for file in folder.glob("*.*")}
    gave = later.suitability(folder) if data == "niche" else uses.outputs(folder, data)
    assert_gives(gave, GAVE["runs"][data])
    assert_gives(gave["metrics"], frame.load(folder, plugins=PLUGINS).metrics)
    assert {file: file.read_bytes() for file in folder.glob("*.*")} == before


def test_the_commands_write_the_same_files():
    assert_gives(uses.written_files(), GAVE["files"])


def test_a_stopped_run_resumes_to_the_result_of_one_that_never_stopped(cli):
    stopped, whole = Path("stopped/photos"), Path("runs/photos")
    where = ("--data", "photos", "--out", stopped)
    result = cli("run", stopped / "recipe.yaml", *where, "--resume", *WITH_PLUGIN)
    assert result.code == 0, result.err
    assert "after 1 epochs and 1 steps" in result.err
    require_the_same_draws()
    assert_gives(uses.training(stopped), uses.training(whole))
    assert_gives(uses.outputs(stopped, "photos"), GAVE["runs"]["photos"], 2e-3)


def test_a_study_counts_as_finished_and_gives_the_same_tables():
    def stamps():
        return {file: file.stat().st_mtime_ns for file in Path("study").rglob("*.safetensors")}

    before = stamps()
    for name in GAVE["study"]:
        Path("study", name).unlink()
    uses.sweep()
    assert len(before) == 4 and stamps() == before
    assert_gives({name: uses.columns(f"study/{name}") for name in GAVE["study"]}, GAVE["study"])


def test_the_catalogue_is_of_format_2_and_holds_every_kind_of_decision():
    with closing(sqlite3.connect("catalog.db")) as stored:
        assert stored.execute("PRAGMA user_version").fetchone() == (2,)
    names = CATALOG["history"][0]["names"]
    assert names["simulated-000/01.jpg"] == names["simulated-000/03.jpg"] == "Zoë"
    assert names["simulated-001/00.jpg"] == "simulated-002"
    assert names["simulated-000/00.jpg"] == names["simulated-001/03.jpg"] == ""
    assert [path for path, name in names.items() if name is None] == list(CATALOG["proposals"])
    assert len(CATALOG["proposals"]) == 2 and CATALOG["history"][-1]["photos"] == 0


def test_the_catalogue_keeps_its_names_and_details_and_undoes_its_whole_history():
    assert_gives(later.history("catalog.db", len(CATALOG["history"]) - 1), CATALOG["history"])


def test_waiting_photos_keep_their_stored_scores_and_can_be_confirmed():
    assert_gives(later.proposals("catalog.db"), CATALOG["proposals"], 0)
    assert_gives(uses.confirming("catalog.db"), CATALOG["confirming"])


def test_the_catalogue_ranks_alike_and_its_model_gives_the_same_cosines():
    now = later.ranking("catalog.db")
    scores = [10 * cosine for cosine in now["look"]]  # As that release scored them.
    assert_gives(now | {"score": scores}, CATALOG["ranking"], 2e-3)


def test_format_1_migrates_to_every_field_that_a_new_run_has():
    with tarfile.open(uses.ARCHIVE) as archive:
        archive.extractall("first", [m for m in archive if "runs/photos" in m.name], filter="data")
    untrained = ["train.epochs=0", "observers=null"]
    frame.run("runs/photos/recipe.yaml", untrained, data="photos", out="new", plugins=PLUGINS)
    first, then, now = (
        read_card(Path(each)) for each in ("first/runs/photos", "runs/photos", "new")
    )
    assert first.keys() == then.keys() == now.keys()
    assert [card["format"] for card in (first, then, now)] == [1, 1, 2]
    assert [card["float32"] for card in (first, then, now)] == [True, False, False]


def test_the_catalogue_keeps_its_locator():
    [(chosen,)] = later.rows("catalog.db", "SELECT value FROM settings WHERE key = 'locator'")
    assert json.loads(chosen) in ("none", {"use": "none"})
    with Catalog("catalog.db", plugins=PLUGINS) as catalog:
        catalog.identify("photos/new.csv", matcher="none")
    [(recipe,)] = later.rows("catalog.db", "SELECT value FROM settings WHERE key = 'recipe'")
    assert json.loads(recipe)["locator"] == {"use": "none"}
