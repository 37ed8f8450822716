"""docs/tutorial.md, as it is written. The hub is a stand-in on this machine."""

import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from stand_in_hub import serving

import frame

PAGE = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text(encoding="utf-8")


def test_an_idea_becomes_a_table_and_a_model_that_another_environment_loads(
    cli, pip_install, on_path, tmp_path, monkeypatch
):
    (tmp_path / "mine").mkdir()
    monkeypatch.chdir(tmp_path / "mine")
    said = {}

    def run(program, *arguments):
        if program == "python":
            runpy.run_path(*arguments)
        elif program == "pip":
            pip_install(tmp_path / "site", arguments[-1])
            on_path(tmp_path / "site")
        else:
            quiet = ["observers=null"] * (arguments[0] == "sweep")
            said[arguments[0]] = result = cli(*arguments, *quiet)
            assert (program, result.code) == ("frame", 0), result.err

    with serving(tmp_path / "hub") as hub:
        for language, code in re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL):
            if language in ("python", "yaml"):
                Path(code.split()[1]).write_text(code)  # The first line is a comment with its name.
            for line in code.splitlines() if language == "sh" else ():
                run(*shlex.split(line))
        assert language == "console"

        with monkeypatch.context() as lacking:
            lacking.setenv("FRAME_DISABLE_PLUGINS", "frame-middle")
            refused = cli(*shlex.split(code)[1:])
        assert refused.code == 2 and re.search(r"`\.\.\. (.*?)`", PAGE)[1] in refused.err

        # Another process, with no token, no cache and none of the first one's files.
        (other := tmp_path / "other").mkdir()
        Path("photos").rename(other / "photos")
        paths = os.pathsep.join([str(tmp_path / "site"), os.environ.get("PYTHONPATH", "")])
        fresh = {"HF_HOME": str(other / "hub"), "HF_HUB_CACHE": str(other / "hub"), "HF_TOKEN": ""}
        environment = os.environ | fresh | {"PYTHONPATH": paths, "XDG_CACHE_HOME": str(other)}
        subprocess.run(
            [sys.executable, "-m", *shlex.split(code)], cwd=other, env=environment, check=True
        )

    expected = frame.load("paper/runs/middle/seed-0").embed(other / "photos")["embedding"]
    np.testing.assert_allclose(np.load(other / "embeddings.npz")["embedding"], expected, atol=1e-6)
    assert all(name in said["publish"].out for name in hub.files("YOU/middle"))
    assert re.search(r"middle +frame-middle", said["list"].out) and Path("batch.png").exists()
    assert pd.read_csv("tuning/trials.csv")["variant"].value_counts().tolist() == [3, 3]
    table = Path("paper/table.tex").read_text()
    assert r"attention\_topk & 2 of 2" in table and "middle & 2 of 2" in table
