"""Two torchrun nodes on this machine, started by the Slurm scripts through stand-ins for Slurm."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import torch

import frame
from frame.training import distributed

SCRIPTS = Path(__file__).parents[2] / "examples" / "slurm"
STAND_INS = {
    "scontrol": "echo 127.0.0.1; echo 127.0.0.1",
    # torchrun would otherwise look for the name of this machine.
    "torchrun": f'exec "{sys.executable}" -m torch.distributed.run --local-addr 127.0.0.1 "$@"',
    "frame": 'echo "$@"',
    "srun": """
        for node in $(seq 1 "${SLURM_JOB_NUM_NODES:-1}"); do "$@" & started="$started $!"; done
        for each in $started; do wait "$each" || status=$?; done
        exit ${status:-0}
    """,
}


class Stop:
    def frame_event(self, event):
        if event.name == "step":
            os.kill(os.getpid(), signal.SIGTERM)


@pytest.fixture
def sbatch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, script in STAND_INS.items():
        frame.write_text(file := tmp_path / "bin" / name, f"#!/bin/sh\n{script}\n")
        file.chmod(0o755)

    def submit(script, *arguments, **variables):
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            own = {"FRAME_PORT": str(free.getsockname()[1]), "GLOO_SOCKET_IFNAME": "lo"}
        own |= {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}", "SLURM_JOB_ID": "7"}
        command = ["bash", SCRIPTS / script, *arguments]
        environment = os.environ | own | variables
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)

    return submit


@pytest.mark.skipif(sys.platform != "linux", reason="Slurm runs on Linux")
def test_two_nodes_resume_a_run_and_give_the_weights_of_one_process(sbatch):
    """AdaFreq has batch norms and a random view. Under plain SGD, a wrong scale would show."""
    settings = ["observers=null", "train.precision=fp32", "train.optimizer={use: sgd, lr: 0.02}"]
    one = frame.run("adafreq", settings, profile="smoke", out="one")
    with pytest.raises(SystemExit):
        frame.run("adafreq", settings, profile="smoke", out="two", plugins=[Stop()])
    nodes = {"SLURM_JOB_NUM_NODES": "2", "SLURM_JOB_NODELIST": "node[1-2]"}
    resumed = sbatch("run.sbatch", "adafreq", *settings, "--profile=smoke", "--out=two", **nodes)
    assert resumed.returncode == 0, resumed.stderr
    assert "on 2 × cpu" in resumed.stderr and "after 0 epochs and 1 steps" in resumed.stderr
    assert resumed.stdout.count("Saved in two") == 1
    two, untrained = frame.load("two"), one.untrained().state_dict()
    assert (one.model.neck.norm.weight - untrained["neck.norm.weight"]).abs().max() > 1e-4
    torch.testing.assert_close(two.model.state_dict(), one.model.state_dict(), atol=2e-6, rtol=1e-5)
    assert Path("two/files.txt").read_text() == Path("one/files.txt").read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="Slurm runs on Linux")
def test_a_task_of_an_array_trains_its_share_of_a_sweep(sbatch, cli, toy_plugin, monkeypatch):
    Path("study.yaml").write_text(
        "{recipe: toy, seeds: [0, 1, 2, 3], overrides: {train.epochs: 1}}"
    )
    array = {"SLURM_ARRAY_TASK_MIN": "0", "SLURM_ARRAY_TASK_ID": "1", "SLURM_ARRAY_TASK_COUNT": "2"}
    task = sbatch("sweep.sbatch", "study.yaml", "--out=out", f"--plugin={toy_plugin}", **array)
    monkeypatch.setattr("frame_wildlife.studies.plots.PANELS", 0)
    assert cli(*task.stdout.split()).code == 0
    assert pd.read_csv("out/results.csv")["seed"].tolist() == [1, 3]


def test_machines_that_do_not_share_the_folder_are_refused(toy, monkeypatch):
    def collect(value):
        is_view = isinstance(value, tuple)
        return [value, ((False, *value[0][1:]), value[1]) if is_view else value]

    monkeypatch.setattr(
        "frame.runs.launch.distributed",
        SimpleNamespace(**vars(distributed) | {"world": lambda: 2, "collect": collect}),
    )
    with pytest.raises(frame.FrameError, match="must share"):
        toy()
