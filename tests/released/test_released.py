"""What 0.1.0 stored opens whole and gives what it gave. `make.py` describes the archive."""

import json
import tarfile
from pathlib import Path

import pytest
from released import uses
from released.agreement import assert_gives, require_the_same_draws
from released.uses import PLUGINS, WITH_PLUGIN
from safetensors.torch import load_file

import frame
from frame.testing import assert_conforms

with tarfile.open(uses.ARCHIVE) as archive:
    GAVE = json.load(archive.extractfile("gave.json"))
INTERFACE = GAVE["interface"]


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(uses.ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    (folder / "out").mkdir()
    return folder


@pytest.fixture(autouse=True)
def inside(unpacked, monkeypatch):
    monkeypatch.chdir(unpacked)
    monkeypatch.setenv("XDG_CACHE_HOME", str(unpacked / "cache"))


@pytest.mark.parametrize("name", GAVE["methods"])
def test_a_run_of_each_method_gives_the_same_outputs_and_its_recipe_trains_alike(name):
    folder = Path("methods", name)
    data = uses.data_of(folder)
    uses.grow_weights(folder)
    assert_gives(uses.outputs(folder, data), GAVE["methods"][name])
    require_the_same_draws()
    assert_gives(uses.trained_again(folder, data), uses.training(folder), 2e-3)


@pytest.mark.parametrize("data", ["photos", "survey", "shots"])
def test_a_trained_run_gives_the_same_outputs_and_the_metrics_that_it_stored(data):
    gave = uses.outputs(Path("runs", data), data)
    assert_gives(gave, GAVE["runs"][data])
    assert_gives(gave["metrics"], frame.load(f"runs/{data}", plugins=PLUGINS).metrics)


@pytest.mark.parametrize("name", ["simulated-photos", "simulated-survey"])
def test_a_run_on_simulated_data_finds_the_same_data_again(name):
    # Another build of OpenCV or libjpeg may draw a pixel a shade apart.
    assert_gives(uses.own_simulated_data(Path("runs", name)), GAVE["runs"][name], 1e-2)


def test_the_commands_write_the_same_files():
    assert_gives(uses.written_files(), GAVE["files"])


@pytest.mark.parametrize("data", ["photos", "survey"])
def test_a_stopped_run_resumes_to_the_result_of_one_that_never_stopped(data, cli):
    stopped, whole = Path("stopped", data), Path("runs", data)
    where = ("--data", data, "--out", stopped)
    result = cli("run", stopped / "recipe.yaml", *where, "--resume", *WITH_PLUGIN)
    assert result.code == 0, result.err
    assert "after 1 epochs and 1 steps" in result.err
    require_the_same_draws()
    assert_gives(uses.training(stopped), uses.training(whole))
    assert_gives(uses.outputs(stopped, data), GAVE["runs"][data], 2e-3)
    assert (
        load_file(stopped / "model.safetensors").keys()
        == load_file(whole / "model.safetensors").keys()
    )


def test_a_study_counts_as_finished_and_gives_the_same_tables():
    def stamps():
        return {file: file.stat().st_mtime_ns for file in Path("study").rglob("*.safetensors")}

    before = stamps()
    for name in GAVE["study"]:
        Path("study", name).unlink()
    uses.sweep()
    assert len(before) == 4 and stamps() == before
    assert_gives({name: uses.columns(f"study/{name}") for name in GAVE["study"]}, GAVE["study"])


@pytest.mark.parametrize("catalog", GAVE["catalogs"])
def test_a_catalogue_keeps_its_names_details_history_and_waiting_photos(catalog):
    assert_gives(uses.undoing(catalog, 3), GAVE["catalogs"][catalog]["undoing"])
    assert_gives(uses.confirming(catalog), GAVE["catalogs"][catalog]["confirming"])


def scored_as_then(catalog, matcher):
    """That release located nothing, and scored a pair by its points and ten times its cosine."""
    now = uses.matches(catalog, matcher, "--locator", "none")
    return now | {"score": {at: n + 10 * now["look"][at] for at, n in now["points"].items()}}


@pytest.mark.parametrize("catalog", ["trained.db", "untrained.db"])
def test_a_catalogue_ranks_alike_by_the_same_cosines(catalog):
    now, then = scored_as_then(catalog, "none"), GAVE["catalogs"][catalog]["none"]
    kept = ("path", "rank", "identity", "score", "points", "photo", "remark")
    assert now.keys() >= then.keys()
    assert_gives(now, {column: then[column] for column in kept}, 2e-3)


def test_a_plugins_matcher_finds_the_same_points():
    """The clues are now weighed anew, so another photo of an individual may come first."""

    def scores(matches):
        return {
            (matches["path"][at], matches["identity"][at]): s for at, s in matches["score"].items()
        }

    now = scores(scored_as_then("untrained.db", "tiny_brightness"))
    then = scores(GAVE["catalogs"]["untrained.db"]["tiny_brightness"])
    gaps = [then[pair] - now[pair] for pair in now.keys() & then.keys()]
    assert min(gaps) > -0.01 and sum(gap < 0.01 for gap in gaps) > len(gaps) / 2


def test_sift_names_the_same_animals():
    def firsts(matches):
        rows = zip(*(matches[key].values() for key in ("path", "rank", "identity")), strict=True)
        # The last two are strangers, whose best match is chance.
        return sorted((path, name) for path, rank, name in rows if rank == 1)[:-2]

    assert firsts(uses.matches("trained.db", "sift")) == firsts(
        GAVE["catalogs"]["trained.db"]["sift"]
    )


def test_a_plugin_with_every_hook_trains_alike_and_conforms():
    folder = frame.run("tiny", data="shots", out="again/shots", plugins=PLUGINS).folder
    assert_gives(uses.training(folder), uses.training(Path("runs/shots")))
    for name in ("metrics.json", "diary.json"):
        assert_gives(*(json.loads(Path(each, name).read_text()) for each in (folder, "runs/shots")))
    assert (folder / "heard.txt").exists()
    assert uses.command("greet", "Zoë", *WITH_PLUGIN) == "Hello, Zoë\n"
    assert "plain" in uses.command("list", "greetings", *WITH_PLUGIN)
    assert_conforms("fusion", "tiny_shift", offered={"width": 64}, plugins=PLUGINS)
    assert_conforms("head", "tiny_scaled", {"gain": {"by": 2}}, plugins=PLUGINS)
    assert_conforms("loss", "tiny_brier", inputs=["logits", "label"], plugins=PLUGINS)


def test_every_python_name_takes_the_arguments_that_it_took():
    now = uses.python_names()
    assert not INTERFACE["python"].keys() - now.keys()
    for name, then in INTERFACE["python"].items():
        optional = {each.rstrip("=") for each in now[name] if each.endswith("=")}
        old, new = ([each.rstrip("=") for each in names] for names in (then, now[name]))
        assert [each for each in new if each in old] == old, name
        assert set(new) - set(old) <= optional, name
        assert {each[:-1] for each in then if each.endswith("=")} <= optional, name


def test_every_command_has_the_flags_that_it_had():
    for name, flags in INTERFACE["flags"].items():
        assert set(flags) <= set(uses.flags(name)), name


def test_every_component_has_the_options_that_it_had_with_their_defaults():
    now = uses.options()
    assert not INTERFACE["options"].keys() - now.keys()
    for name, then in INTERFACE["options"].items():
        assert then.keys() <= now[name].keys(), name
        # No default was shown for a key that was required, or that was null.
        assert_gives(now[name], {k: v for k, v in then.items() if v is not None}, 0, name)


def test_every_recipe_and_study_is_still_shipped():
    assert set(INTERFACE["recipes"]) <= {entry.name for entry in frame.Registry().entries("recipe")}
    shipped = Path(__file__).parents[2] / "recipes" / "studies"
    assert set(INTERFACE["studies"]) <= {file.stem for file in shipped.iterdir()}
