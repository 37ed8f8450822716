import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from frame_wildlife.studies import search

PLUGIN = Path(__file__).with_name("hill_plugin.py")
RECIPE = """
data: {use: rows}
model: {use: hill}
losses: {main: {use: cross_entropy, inputs: [logits, label]}}
train:
  epochs: 3
  sampler: {use: shuffle, batch_size: 2}
  optimizer: {use: sgd, lr: 0.1}
  checkpoint_minutes: 0
evaluator: height
"""
X = "search: {model.x: {low: 0, high: 1}}"


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    Path("hill.yaml").write_text(RECIPE)
    shutil.copy(PLUGIN, ".")
    if "optimum" not in request.node.name:  # Drawing takes longer than the trials.
        monkeypatch.setattr("frame_wildlife.studies.plots.PANELS", 0)
        monkeypatch.setattr("frame_wildlife.studies.findings.svg", lambda _: "")


def searched(text, trials, out="out", **options):
    Path("study.yaml").write_text(f"recipe: hill.yaml\n{text}")
    return search("study.yaml", trials=trials, out=out, plugins=[PLUGIN.name], **options)


def reads():
    return Path("reads.log").read_text().splitlines()


def test_it_finds_the_planted_optimum_of_val_and_reads_test_only_for_the_winners():
    space = (
        "{model.x: {low: 0, high: 1}, model.shape: [flat, round], model.idle: {low: 1, high: 9}}"
    )
    found = searched(f"seeds: [0, 1]\nsearch: {space}", 30)
    best = found.winners["base"]
    assert best["model.x"] == pytest.approx(0.3, abs=0.03) and best["model.shape"] == "round"
    assert type(best["model.idle"]) is int

    log = reads()
    winners = log.index("started seed-0")
    assert "val" in log[:winners] and "test" not in log[:winners] and "test" in log[winners:]
    assert found.results["test.height"].tolist() == pytest.approx([best["model.x"] - 0.8] * 2)
    splits = {file.read_text() for file in Path("out").rglob("split.csv")}
    assert len(splits) == 1  # The seed would have moved the trials' `val` into `test`.

    stopped = found.trials[found.trials["status"] == "stopped early"]
    assert len(stopped) >= 5 and all(log.count(f"epoch trial-{n}") == 1 for n in stopped["trial"])
    assert {file.parent.name for file in Path("out").rglob("*.safetensors")} == {"seed-0", "seed-1"}
    cells = [line.split(" | ") for line in found.table.splitlines() if "| model." in line]
    shares = {row[1]: int(row[-1].strip("% |")) for row in cells}
    assert shares["model.x"] > 60 and shares["model.idle"] < 15
    for name in ("report.html", "table.tex"):
        assert "Which keys mattered" in Path("out", name).read_text()


def test_a_killed_search_goes_on_to_the_trials_of_an_unbroken_one():
    unbroken = searched(X, 9, "whole")
    Path("reads.log").unlink()
    Path("kill trial-4").touch()
    command = ["search", "study.yaml", "--trials=9", "--out=out", f"--plugin={PLUGIN.name}"]
    assert subprocess.run([sys.executable, "-m", "frame", *command]).returncode == -signal.SIGKILL
    assert len(pd.read_csv("out/trials.csv")) == 3
    pd.testing.assert_frame_equal(searched(X, 9).trials, unbroken.trials)
    assert [reads().count(f"started trial-{n}") for n in (3, 4, 5)] == [1, 2, 1]
    assert reads().count("epoch trial-4") == 3  # It went on from its checkpoint.


def test_jobs_give_each_variant_as_many_trials_though_a_worker_is_killed():
    Path("kill trial-2").touch()
    found = searched(X + "\nvariants: {a: {}, b: {model.shape: flat}}", 3, jobs=2)
    assert found.trials["variant"].tolist() == list("aaabbb")
    assert set(found.trials["status"]) == {"finished"} and not Path("kill trial-2").exists()
    a, b = (rows["value"].to_numpy() for _, rows in found.trials.groupby("variant"))
    assert a - b == pytest.approx([0.1] * 3)  # The first draws are the same for both.


def test_more_trials_add_to_the_earlier_ones_unless_the_recipe_has_changed():
    searched(X, 2)
    with next(Path("out").rglob("journal.log")).open("a") as journal:
        journal.write('{"op_code": 4, "wor')  # As a full disk leaves it.
    assert len(searched(X, 3).trials) == 3 and reads().count("started trial-1") == 1
    searched(X + "\noverrides: {train.epochs: 1}", 1)
    assert reads().count("started trial-1") == 2


def test_few_choices_are_each_tried_once_and_a_failure_stops_no_other():
    study = (
        "search: {model.x: [0.1, 0.35, 0.8]}\noverrides: {model.cliff: 0.7}\nchoose_by: val.error"
    )
    found = searched(study, 10)
    assert found.trials["status"].tolist() == ["finished", "finished", "failed"]
    assert found.trials["value"][:2].tolist() == pytest.approx([0.1, -0.05])
    assert found.winners == {"base": {"model.x": 0.35}} and "not finite" in found.trials["error"][2]


def test_folds_are_averaged_and_a_grid_is_searched_at_each_point():
    found = searched(
        "search: {model.x: [0.8, 2]}\ngrid: {data.fold: [0, 1], model.shape: [flat, round]}", 2
    )
    assert found.trials["value"].tolist() == pytest.approx([-0.5, -1.2, -0.4, -1.1])
    assert (
        list(found.winners) == ["model.shape=flat", "model.shape=round"] and len(found.results) == 4
    )


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ("search: {model.y: [1, 2]}", "study.yaml:2: model.y: unknown key"),
        ("search: {model.idle: {low: 0.5, high: 2}}", "should be a valid integer"),
        ("search: {model.x: {low: 1, high: 0}}", "`low` should be less than `high`"),
        ("search: {model.x: {low: 0, high: 1, log: true}}", "starts above 0"),
        ("search: {model.x: {low: 0, hi: 1}}", "search.model.x.hi"),
        ("search: {model.x: 3}", "expected a list of different choices"),
        ("search: {seed: [0, 1]}", "cannot be searched"),
        ("search: {data.turn: [0, 1]}", "changes which samples are held out"),
        (X + "\nchoose_by: test.height", "only `val` may choose"),
        (X + "\nchoose_by: val.hieght", "did you mean 'height'"),
        (X + "\nvariants: {a: {model.x: 1}}", "would apply to no run"),
        (X + "\nvariants: {a: {}, b: {search: {model.x: null}}}", "'b' has no keys under `search`"),
        (X + "\noverrides: {model.cliff: -1}", "every trial of 'base' failed"),
        ("stop_early: false", "needs keys under `search`"),
    ],
)
def test_a_search_that_could_not_choose_is_refused(study, message, cli):
    Path("study.yaml").write_text(f"recipe: hill.yaml\n{study}")
    result = cli("search", "study.yaml", "--trials=2", "--out=out", "--plugin", PLUGIN.name)
    assert (result.code, message in result.err) == (2, True), result.err


def test_data_with_no_val_is_refused_and_a_sweep_takes_no_search(cli):
    Path("study.yaml").write_text("recipe: adafreq\nsearch: {train.epochs: [1, 2]}")
    assert "data.val=0.2" in cli("search", "study.yaml", "--trials=2", "--profile=smoke").err
    assert "frame search" in cli("sweep", "study.yaml", "--check").err
