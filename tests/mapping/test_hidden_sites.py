"""Trying to read the training sites back from the files of a species model."""

import json
import tarfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file
from scipy.spatial import KDTree

import frame
from frame_wildlife.observations.context import ContextEncoder

RECIPES = ["suitability", "baselines/random_forest", "baselines/maxent"]
VARIABLES = ["rainfall", "temperature"]
OLD_RUNS = Path(__file__).parents[1] / "released" / "6500796.tar.xz"


def records(within_squares=0):
    """Two species on 30 squares of 0.1 degrees, at the equator. The seed places them in those."""
    rng, inner = np.random.default_rng(0), np.random.default_rng(within_squares)
    squares = np.c_[rng.integers(0, 15, 30), rng.integers(300, 315, 30)].repeat(4, 0)
    latitude, longitude = (squares + inner.uniform(0.01, 0.99, squares.shape)).T / 10
    table = pd.DataFrame({"latitude": latitude, "longitude": longitude})
    table = table.assign(temperature=rng.normal(20, 3, 120), rainfall=rng.normal(900, 200, 120))
    return table.assign(species=np.where(table["temperature"] > 22, "rare", "common"))


def train(recipe, table, folder, *settings):
    if "maxent" in recipe:
        pytest.importorskip("elapid")
    folder.mkdir(exist_ok=True)
    table.to_csv(data := folder / "records.csv", index=False)
    settings = ["observers=null", *settings]
    return frame.run(recipe, settings, data=data, out=folder / "run", profile="smoke")


def numbers_in(value):
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [number for item in items for number in numbers_in(item)]
    return [value] if isinstance(value, float) else []


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return cache(lambda recipe: train(recipe, records(), tmp_path_factory.mktemp("sites")))


def test_no_kernel_centre_is_a_site_by_position_or_by_environment(trained):
    run, table = trained("suitability"), records()
    weights = load_file(run.folder / "model.safetensors")
    exact = ContextEncoder(run.facts["context_statistics"]).encode(table)
    learnt = run.open(None, purpose="evaluate").tabular(np.arange(len(table)))["context"].numpy()
    kernels = [name.removesuffix("centres") for name in weights if name.endswith(".centres")]
    assert kernels
    for kernel in kernels:
        starts, widths, rises, centres = (
            weights[kernel + name] for name in ("starts", "widths", "rises", "centres")
        )
        for context in (exact, learnt):
            values = context[:, None, [0, 1, 6, 7]]
            sites = ((((values - starts) / widths).clip(0, 1) - 0.5) * rises).sum(1)
            for part in (slice(0, 2), slice(2, 4)):
                if rises[:, part].any():
                    assert KDTree(sites[:, part]).query(centres[:, part])[0].min() > 1e-4


@pytest.mark.parametrize("recipe", RECIPES)
def test_no_stored_number_is_a_sites_own_value(recipe, trained):
    """Knots, thresholds and ranges. One exact value is enough to find a pixel in a public layer."""
    run, table = trained(recipe), records()
    facts = json.loads((run.folder / "model.json").read_text())["facts"]
    raw = table[["latitude", "longitude", *VARIABLES]].to_numpy().ravel()
    assert not np.isclose(np.array(numbers_in(facts))[:, None], raw, 1e-7, 0).any()
    exact = ContextEncoder(facts["context_statistics"]).encode(table)[:, [0, 1, 6, 7]]
    for name, tensor in load_file(run.folder / "model.safetensors").items():
        if name.endswith(("starts", "threshold", "terms")):
            assert not np.isin(tensor, exact).any(), name


@pytest.mark.parametrize("recipe", [*RECIPES, "baselines/context_only"])
def test_the_files_are_the_same_wherever_in_their_squares_the_sites_lie(recipe, tmp_path):
    shares = recipe == "baselines/context_only"
    settings = ["data.val=0", "data.test=0"] if shares else ["data.folds=0"]
    one, other = (train(recipe, records(seed), tmp_path / str(seed), *settings) for seed in (1, 2))
    assert one.facts == other.facts
    weights = [(run.folder / "model.safetensors").read_bytes() for run in (one, other)]
    assert weights[0] == weights[1]


@pytest.mark.parametrize(("count", "km", "told"), [(8, 10, True), (8, 0, False), (120, 10, False)])
def test_a_run_says_where_rounding_leaves_position_useless(count, km, told, tmp_path):
    table = records()[:count].assign(species=["a", "b"] * (count // 2))
    settings = [f"data.position_km={km}", "data.val=0", "data.test=0"]
    run = train("baselines/context_only", table, tmp_path, *settings)
    assert ("data.position_km=0" in (run.folder / "notes.txt").read_text()) == told


def test_simulated_sites_are_exact_and_their_saved_recipe_still_hides_a_users(tmp_path):
    def is_exact(run):
        mean = run.facts["context_statistics"]["latitude"]["mean"]
        return mean != round(mean, 1)

    given = {"recipe": "baselines/context_only", "profile": "smoke"}
    simulated = frame.run(**given, overrides=["observers=null"], out=tmp_path / "simulated")
    records().to_csv(data := tmp_path / "records.csv", index=False)
    own = frame.run(simulated.folder / "recipe.yaml", data=data, out=tmp_path / "own")
    assert is_exact(simulated) and not is_exact(own)
    with pytest.raises(frame.FrameError, match=r"position_km: would change nothing.*secret=true"):
        frame.run(**given, overrides=["data.position_km=20"], out=tmp_path / "refused")


def test_a_few_close_sites_are_placed_no_better_than_their_square(tmp_path):
    table = records()[:4].assign(species=["a", "b"] * 2)
    settings = ["data.folds=0", "data.val=0", "data.test=0"]
    statistics = train("suitability", table, tmp_path, *settings).facts["context_statistics"]
    for name in ("latitude", "longitude"):
        known = statistics[name]
        assert known["max"] - known["min"] > 0.099 and known["std"] >= 0.1
        assert all(known[key] == round(known[key], 1) for key in ("min", "max", "mean"))


@pytest.mark.parametrize("latitude", [0.0, -37.3, 61.7, 84.2])
def test_a_square_is_at_least_10_km_wide_and_high(latitude):
    from frame_wildlife.observations.coarsening import square_centres

    line, fixed = np.linspace(0, 3, 3000), np.full(3000, latitude)
    north = np.unique(square_centres(latitude + line, fixed, 10)[0])
    east = np.unique(square_centres(fixed, line, 10)[1])
    assert 10 <= np.diff(north).min() * 111.19 < 16
    assert 10 <= np.diff(east).min() * 111.19 * np.cos(np.radians(latitude)) < 16


@pytest.mark.parametrize(("name", "reason"), [("niche", "its weights"), ("survey", "its mean")])
def test_an_old_run_that_holds_its_sites_is_exported_only_on_request(cli, tmp_path, name, reason):
    pytest.importorskip("onnxruntime")
    with tarfile.open(OLD_RUNS) as archive:
        members = [each for each in archive if each.name.startswith(f"runs/{name}/")]
        archive.extractall(tmp_path, members, filter="data")
    command = ("export", tmp_path / "runs" / name, "--out", out := tmp_path / "model.onnx")
    command += ("--plugin", OLD_RUNS.with_name("tiny.py"))
    refused = cli(*command)
    assert refused.code == 2 and reason in refused.err and not out.exists()
    assert cli(*command, "--exact-positions").code == 0
    known = json.loads((command[1] / "model.json").read_text())["facts"]["context_statistics"]
    assert repr(known["latitude"]["max"]).encode() not in out.read_bytes()
