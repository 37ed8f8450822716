import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import frame

ROOT = Path(__file__).parents[2]


def imports(folder):
    for file in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((file, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((file, f"{node.module}.{alias.name}") for alias in node.names)


def test_the_engine_never_imports_the_plugins():
    assert [each for each in imports("frame") if each[1].startswith("frame_plugins")] == []


def test_built_in_plugins_import_only_public_names():
    public = {f"frame.{name}" for name in frame.__all__}
    used = [each for each in imports("plugins") if each[1].startswith("frame.")]
    assert used
    assert [each for each in used if each[1] not in public] == []


def test_every_public_name_can_be_imported():
    assert all(getattr(frame, name) is not None for name in frame.__all__)


@pytest.mark.parametrize("command", ["list", "--help"])
def test_listing_does_not_import_torch(command):
    arguments = [sys.executable, "-X", "importtime", "-m", "frame", command]
    result = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert ("attention_topk" if command == "list" else "predict") in result.stdout
    modules = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "pluggy" in modules
    assert "torch" not in modules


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
