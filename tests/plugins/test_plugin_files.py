"""`--plugin FILE.py`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import frame

PLUGIN = Path(__file__).with_name("majority.py")
RECIPE = """
data: {use: bits}
augment: {order: shuffled}
model: vote
losses:
  answer: {use: surprise, inputs: [logits, label]}
train: {epochs: 1, precision: fp32, device: cpu, sampler: draws, optimizer: {use: descent, lr: 2}}
evaluator: accuracy
"""
SPAWNING = """
import multiprocessing, frame.cli
if __name__ == "__main__":
    multiprocessing.set_start_method("spawn")
    frame.cli.main()
"""


@pytest.fixture(autouse=True)
def recipe(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("vote.yaml").write_text(RECIPE)


@pytest.fixture
def alone(monkeypatch):
    monkeypatch.setenv("FRAME_DISABLE_PLUGINS", "frame-wildlife")


def loss_of(run):
    return pd.read_csv(Path(run, "history.csv"))["loss"].tolist()


def test_the_engine_alone_learns_a_task_without_images_from_one_file(alone, cli):
    assert cli("list", "selectors").out.strip() == ""
    assert cli("run", "vote.yaml", "train.epochs=3", "--plugin", PLUGIN, "--out", "run").code == 0
    assert json.loads(Path("run/metrics.json").read_text()) == {"test": {"accuracy": 1.0}}
    assert "1.000" in cli("eval", "run", "--plugin", PLUGIN).out


def test_spawned_loader_workers_find_the_file(alone, tmp_path):
    Path("spawning.py").write_text(SPAWNING)
    Path("readers").mkdir()
    command = [sys.executable, "spawning.py", "run", "vote.yaml", "train.workers=1"]
    environment = os.environ | {"READERS_FOLDER": str(tmp_path / "readers")}
    subprocess.run([*command, f"--plugin={PLUGIN}", "--out=spawned"], env=environment, check=True)
    assert len(list(Path("readers").iterdir())) == 2  # The worker, and its parent's trial batch.
    frame.run("vote.yaml", plugins=[PLUGIN], out="plain")
    assert loss_of("spawned") == loss_of("plain")


def test_two_processes_find_the_file(alone, cli):
    shutil.copy(PLUGIN, "local.py")
    assert cli("run", "vote.yaml", "--plugin", "local.py", "--nproc", 2, "--out", "two").code == 0
    frame.run("vote.yaml", plugins=[PLUGIN], out="one")
    assert "2 × cpu" in Path("two/notes.txt").read_text()
    assert loss_of("two") == pytest.approx(loss_of("one"), rel=1e-4)


def test_a_sweep_finds_the_file(cli):
    variants = "{fast: {}, slow: {train.optimizer.lr: 1e-6}}"
    Path("study.yaml").write_text(f"recipe: vote.yaml\nseeds: [0]\nvariants: {variants}\n")
    result = cli("sweep", "study.yaml", "--plugin", PLUGIN, "--out", "swept")
    assert result.code == 0, result.err
    accuracy = pd.read_csv("swept/results.csv").set_index("variant")["test.accuracy"]
    assert accuracy["fast"] > accuracy["slow"]


def test_loading_a_run_never_executes_what_its_folder_brings(cli, monkeypatch, tmp_path):
    frame.run("vote.yaml", plugins=[PLUGIN], out="run")
    monkeypatch.chdir("run")
    monkeypatch.syspath_prepend(tmp_path / "run")
    Path("majority.py").write_text(f"open('executed', 'w')\n{PLUGIN.read_text()}")
    result = cli("eval", ".")
    assert result.code == 2 and "add --plugin majority.py" in result.err

    recipe = Path("recipe.yaml").read_text()
    Path("recipe.yaml").write_text(recipe.replace("use: vote", "use: 'majority:Vote'"))
    assert cli("eval", ".").code == 2
    assert not Path("executed").exists()


def test_a_command_in_the_file_can_be_run(cli):
    source = "def hi(plugin: str = ''): print('hello')\ndef frame_commands(): return {'hi': hi}"
    Path("greeting.py").write_text(source)
    assert cli("hi", "--plugin", "greeting.py").out == "hello\n"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"gone.py": None}, "no such Python file"),
        ({"faulty.py": "\n\nprint(1 / 0)"}, "faulty.py: line 3: ZeroDivisionError"),
        ({"typo.py": "def frame_loses(): ..."}, "did you mean 'frame_losses'?"),
        ({"a/same.py": "", "b/same.py": ""}, "two files are called same.py"),
    ],
)
def test_a_faulty_file_is_refused_with_its_reason(cli, files, message):
    for name, source in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        if source is not None:
            Path(name).write_text(source)
    result = cli("list", *(f"--plugin={name}" for name in files))
    assert result.code == 2 and message in result.err


@pytest.mark.parametrize("beside", ["", "def frame_losses():\n    return {}"])
def test_a_hook_inside_a_class_is_named(beside, cli, tmp_path):
    inside = "class Plugin:\n    @frame.hookimpl\n    def frame_selectors(self):\n        return {}"
    (tmp_path / "plugin.py").write_text(f"import frame\n{inside}\n{beside}")
    result = cli("show", "adafreq", "--plugin", tmp_path / "plugin.py", "model.selector=first")
    assert result.code == 2
    assert "no hook frame_selectors at module level; move it out of Plugin" in result.err
