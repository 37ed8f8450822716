import os
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import frame
from frame.config.schema import check_spelling

ROOT = Path(__file__).parents[2]


def test_every_public_name_can_be_imported():
    assert all(getattr(frame, name) is not None for name in frame.__all__)


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("list", "attention_topk"),
        ("--help", "predict"),
        ("--version", f"frame {version('frame-wildlife')}"),
        ("run adafreq train.epocs=3", "train.epocs: unknown key; did you mean 'epochs'?"),
        ("check adafreq model.selector.kep=1", "selector.kep: unknown key; did you mean 'keep'?"),
    ],
)
def test_a_quick_answer_does_not_import_torch(command, answer):
    arguments = [sys.executable, "-X", "importtime", "-m", "frame", *command.split()]
    result = subprocess.run(arguments, capture_output=True, text=True)
    assert result.returncode == (2 if "unknown" in answer else 0)
    assert answer in result.stdout + result.stderr
    modules = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "pluggy" in modules
    assert "torch" not in modules


def test_no_built_in_loads_faiss_whose_openmp_clashes_with_torchs():
    script = (
        "import sys, frame; from frame.registry.faults import fault_of; r = frame.Registry()\n"
        "[fault_of(e) for k in r.kinds for e in r.entries(k) if 'wildlife' in e.origin]\n"
        "from frame_wildlife import Catalog; print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "frame_plugins.clues.votes" in modules and "faiss" not in modules
    assert "faiss" not in (ROOT / "pyproject.toml").read_text()


def test_the_check_without_imports_passes_every_shipped_recipe():
    registry = frame.Registry()
    for entry in registry.entries("recipe"):
        for profile in (None, "smoke"):
            check_spelling(registry, entry.name, (), profile)


def test_the_shell_completes_a_plugins_command(cli, monkeypatch):
    monkeypatch.setenv("_FRAME_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", "frame pred")
    monkeypatch.setenv("COMP_CWORD", "1")
    assert cli().out.split() == ["predict"]


def wheel_from_sdist(tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    return next(tmp_path.glob("*.whl"))


def git_url(tmp_path):
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        pytest.skip("this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel_from_sdist, git_url])
def test_an_install_outside_the_checkout_runs_a_recipe_by_name(source, tmp_path):
    site = tmp_path / "site"
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation"]
    subprocess.run([*install, "--target", site, source(tmp_path)], check=True, capture_output=True)
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}, "text": True}
    where = "import frame; print(frame.Registry().find('recipe', 'dvit_daf_b').target)"
    assert subprocess.check_output([sys.executable, "-c", where], **outside).startswith(str(site))
    subprocess.check_call(
        [site / "bin/frame", "run", "dvit_daf_b", "--profile", "smoke"], **outside
    )
    assert len(list(tmp_path.glob("runs/*/metrics.json"))) == 1
