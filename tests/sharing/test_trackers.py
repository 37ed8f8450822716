"""The real libraries, with wandb offline and MLflow on a database file."""

import json
import os
import signal
import struct
from pathlib import Path

import pandas as pd
import pytest

import frame

TOY = Path(__file__).parents[1] / "engine" / "toy_plugin.py"


@pytest.fixture(autouse=True)
def offline(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    for name in ("WANDB_CONFIG_DIR", "WANDB_CACHE_DIR", "WANDB_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "wandb-home"))


def stopped_and_resumed(observer, between=lambda: None):
    """Two stages, of 2 and 3 epochs, from another run's weights, whose path is a secret."""

    class Stop:
        def frame_event(self, event):
            if event.name == "epoch" and event.values["stage"] == "all":
                os.kill(os.getpid(), signal.SIGTERM)

    frame.run("toy", ["train.epochs=0"], out="secret-start", plugins=[TOY])
    settings = {"observers.tracker": observer, "init": "secret-start"}
    with pytest.raises(SystemExit):
        frame.run("toy", settings, profile="staged", out="run", plugins=[TOY, Stop()])
    between()
    run = frame.run("toy", settings, profile="staged", out="run", plugins=[TOY], resume=True)
    assert "failed" not in Path("run/notes.txt").read_text()
    return run, pd.read_csv("run/history.csv")


def test_mlflow_has_one_record_with_the_recipe_the_curves_and_the_scores(tmp_path):
    mlflow = pytest.importorskip("mlflow")
    uri = f"sqlite:///{tmp_path / 'mlflow.db'}"

    def record():
        client = mlflow.MlflowClient(uri)
        (only,) = client.search_runs([client.get_experiment_by_name("mine").experiment_id])
        return only

    states = []
    observer = {"use": "mlflow", "uri": uri, "experiment": "mine"}
    run, history = stopped_and_resumed(observer, lambda: states.append(record().info.status))
    info, data = record().info, record().data
    assert (*states, info.status, info.run_name) == ("KILLED", "FINISHED", "toy, seed 0")
    assert (data.params["train.optimizer.lr"], data.params["init"]) == ("0.03", "[path]")
    curve = mlflow.MlflowClient(uri).get_metric_history(info.run_id, "loss.class")
    assert [each.step for each in curve] == [1, 2, 3, 4, 5]
    assert [each.value for each in curve] == pytest.approx(history["loss.class"].tolist())
    assert data.metrics["final.test.top1"] == run.metrics["test"]["top1"]
    assert "secret" not in str(data) and tmp_path.name not in str(data) + run.shareable_recipe
    assert run.recipe["observers"]["tracker"]["uri"] == uri


def test_a_password_is_kept_out_of_a_recipe():
    pytest.importorskip("mlflow")
    with pytest.raises(frame.FrameError, match="holds a password"):
        frame.Registry().build("observer", {"use": "mlflow", "uri": "https://me:pw@127.0.0.1"})


def records_in(file):
    """What `wandb sync` would send. The file is in LevelDB's format of logs, after 7 bytes."""
    from wandb.proto.wandb_internal_pb2 import Record

    content, at, parts = file.read_bytes(), 7, b""
    while at + 7 <= len(content):
        if (left := -at % 32768) and left < 7:
            at += left
        length, kind = struct.unpack_from("<HB", content, at + 4)
        parts, at = parts + content[at + 7 : at + 7 + length], at + 7 + length
        if kind in (1, 4):
            yield Record.FromString(parts)
            parts = b""


def values_of(items):
    return {each.key or ".".join(each.nested_key): json.loads(each.value_json) for each in items}


def test_wandb_has_one_record_with_the_recipe_the_curves_and_the_scores(tmp_path):
    wandb = pytest.importorskip("wandb")
    try:
        run, history = stopped_and_resumed({"use": "wandb", "mode": "offline", "project": "mine"})
    finally:
        wandb.teardown()
    files = sorted(Path("run/wandb").glob("offline-run-*/*.wandb"))
    records = [each for file in files for each in records_in(file)]
    runs = [each.run for each in records if each.HasField("run")]
    assert {(each.run_id, each.project) for each in runs} == {(runs[0].run_id, "mine")}
    recipe = values_of(runs[0].config.update)
    assert (recipe["train.optimizer.lr"], recipe["init"]) == (0.03, "[path]")
    rows = [values_of(each.history.item) for each in records if each.HasField("history")]
    assert [row["epoch"] for row in rows] == [1, 2, 3, 4, 5]
    assert [row["loss.class"] for row in rows] == pytest.approx(history["loss.class"].tolist())
    summary = values_of(item for each in records for item in each.summary.update)
    assert summary["final.test.top1"] == run.metrics["test"]["top1"]
    assert [each.exit.exit_code for each in records if each.HasField("exit")] == [1, 0]
    assert "secret" not in str(records) and tmp_path.name not in str(records)
