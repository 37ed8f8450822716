"""Generated packages of every kind, and the example, installed outside the checkout."""

import ast
import json
import shutil
import subprocess
import sys
import tomllib
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest

import frame
from frame_plugins.datasets.simulated.animals import write_animals
from frame_wildlife.authoring import write_plugin
from frame_wildlife.studies import Sweep

EXAMPLE = Path(__file__).parents[2] / "examples" / "frame-edges"
WITHOUT_TEMPLATE = {"recipe", "study", "source", "form", "command", "page"}
KINDS = set(frame.Registry().kinds) - WITHOUT_TEMPLATE
CORE_KINDS = {"dataset", "augmentation", "selector", "fusion", "loss"}


@pytest.fixture(scope="module")
def installed(tmp_path_factory, pip_install):
    root = tmp_path_factory.mktemp("packages")
    for kind in KINDS:
        write_plugin(root / f"frame-my-{kind}", kind)
    write_plugin(root / "frame-several", ["loss", "selector", "dataset"])
    shutil.copytree(EXAMPLE, root / EXAMPLE.name)
    # The generated packages differ only in their modules, and that of a dataset also holds data.
    built = {root / EXAMPLE.name, root / "frame-my-dataset"}
    for package in set(root.glob("frame-*")) - built:
        copy_as_installed(package, root / "site")
    return root, pip_install(root / "site", *built)


def copy_as_installed(package, site):
    project = tomllib.loads((package / "pyproject.toml").read_text())["project"]
    ((point, module),) = project["entry-points"]["frame"].items()
    shutil.copytree(package / "src" / module, site / module)
    info = site / f"{module}-{project['version']}.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    (info / "entry_points.txt").write_text(f"[frame]\n{point} = {module}\n")


def components_of(run):
    recorded = json.loads((run / "model.json").read_text())["components"]
    return [(each["kind"], each["name"], each["plugin"]) for each in recorded]


def test_each_package_passes_its_own_tests_which_train_its_recipe(installed):
    root, environment = installed
    folders = sorted(root.glob("frame-*/tests"))
    command = [sys.executable, "-m", "pytest", "-q", f"--basetemp={root / 'runs'}", *folders]
    result = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    trained = {
        each for file in root.glob("runs/**/metrics.json") for each in components_of(file.parent)
    }
    assert {(kind, f"my_{kind}", f"frame-my-{kind}") for kind in KINDS} <= trained
    several = {kind for kind, _, plugin in trained if plugin == "frame-several"}
    assert several == {"loss", "selector", "dataset"}
    assert {kind for kind, _, plugin in trained if plugin == "frame-edges"} == CORE_KINDS


@pytest.mark.parametrize("recipe", ["adafreq", "dvit_daf_b"])
def test_the_examples_selector_trains_in_both_methods_by_one_key(
    installed, on_path, cli, quick, tmp_path, recipe
):
    on_path(installed[0] / "site")
    assert cli("run", recipe, *quick, "model.selector=edge_energy", "--out", tmp_path).code == 0
    assert ("selector", "edge_energy", "frame-edges") in components_of(tmp_path)
    assert frame.load(tmp_path).metrics["test"]


@pytest.mark.parametrize("kind", ["describer", "clue"])
def test_a_catalogue_takes_the_packages_recipe_and_has_a_column_for_its_clue(
    kind, on_path, cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    write_plugin("frame-dots", kind)
    copy_as_installed(Path("frame-dots"), tmp_path / "site")
    on_path(tmp_path / "site")
    write_animals(Path("photos"), individuals=4, photos=3)
    Path("photos/metadata.csv").unlink()
    Path("new").mkdir()
    Path("photos/simulated-001/02.jpg").rename("new/seen.jpg")
    assert (
        cli("run", "base/untrained", "--profile=smoke", "observers=null", "--out", "run").code == 0
    )
    small = ("--model", "run", "--locator", "none")
    enrolled = cli("enroll", "c.db", "photos", "--recipe", "dots", *small)
    assert enrolled.code == 0, enrolled.err
    identified = cli("identify", "c.db", "new", "--out", "found")
    assert identified.code == 0, identified.err
    matches = pd.read_csv("found/matches.csv")
    assert matches["identity"].iat[0] == "simulated-001" and matches["dots"].iat[0] > 0


def test_each_package_ships_a_study_of_its_component_against_what_is_built_in(installed, on_path):
    on_path(installed[0] / "site")
    for kind in KINDS:
        first, second = Sweep(f"my_{kind}", profile="smoke", seeds=[0]).trials
        uses = [f'"use": "my_{kind}"' in json.dumps(each.resolved) for each in (first, second)]
        assert uses == [False, True], kind


def test_the_packages_clash_with_nothing(installed, on_path, cli):
    on_path(installed[0] / "site")
    report = cli("plugins").out
    assert "frame-my-loss 0.1.0: loss 1, recipe 1" in report
    assert not any(word in report for word in ("BROKEN", "UNUSABLE", "CLASH"))


def names_used(file):
    """Dotted names, as far as they go, that a file imports or reads from an imported package."""
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            yield ast.unparse(node)


def test_the_packages_use_public_names_alone(installed):
    library = Path(import_module("frame_wildlife").__file__).parent
    doors = ["frame", "frame.testing", "frame_wildlife"]
    doors += [f"frame_wildlife.{stub.parent.name}" for stub in library.glob("*/__init__.pyi")]
    public = {*doors, *(f"{door}.{name}" for door in doors for name in import_module(door).__all__)}
    used = {name for file in installed[0].glob("frame-*/**/*.py") for name in names_used(file)}
    ours = {n for n in used if n.split(".")[0] in ("frame", "frame_wildlife", "frame_plugins")}
    assert {"frame.Selection", "frame_wildlife.photos.PhotoDataset"} <= ours
    assert not ours - public


@pytest.mark.parametrize("reader", ["market.py", "geojson.py"])
def test_an_outside_dataset_takes_at_most_30_lines(reader):
    assert len((EXAMPLE / "src" / "frame_edges" / reader).read_text().splitlines()) <= 30


def test_generated_code_passes_the_linter(installed):
    lint = [sys.executable, "-m", "ruff", "check", "--isolated", "--line-length=100"]
    generated = [*installed[0].glob("frame-my-*"), installed[0] / "frame-several"]
    subprocess.run([*lint, "--select=E,F", *generated], check=True)


def test_the_command_writes_each_kind_that_it_is_given(cli, tmp_path):
    assert cli("new-plugin", tmp_path / "x", "--kind=selector", "--kind=loss").code == 0
    written = {file.name for file in (tmp_path / "x" / "src" / "x").iterdir()}
    assert written == {"__init__.py", "selector.py", "x.yaml", "loss.py", "x_loss.yaml", "studies"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["frame-x", "--kind", "selecter"], "did you mean 'selector'?"),
        (["my plugin"], "cannot name a plugin"),
        (["frame-3d"], "cannot name a plugin"),
        (["class"], "cannot name a plugin"),
        (["torch"], "a package called torch is installed"),
        (["frame-wildlife"], "is installed"),
        (["frame-random"], "already offers the selector 'random'"),
        (["frame-adafreq"], "already offers the recipe 'adafreq'"),
        (["taken"], "already exists"),
    ],
)
def test_a_name_that_would_do_harm_is_refused(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    Path("taken").mkdir()
    Path("taken/README.md").write_text("mine")
    result = cli("new-plugin", *arguments)
    assert result.code == 2 and message in result.err
    assert sorted(map(str, Path().rglob("*"))) == ["taken", str(Path("taken/README.md"))]
