"""One simulated study, from the cameras' cards to an estimate of the population."""

import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import DisjointSet
from scipy.special import gammaln, xlogy

from frame_plugins.datasets.simulated.study import write_study
from frame_wildlife.catalog import Catalog
from frame_wildlife.catalog.store import open_store

POPULATION = 16


@pytest.fixture(scope="module")
def study(tmp_path_factory, tiny_run):
    """The reviewer names the groups, and merges two where the page offers the same animal: as a
    candidate, or as seen in the same encounter."""
    folder = tmp_path_factory.mktemp("study")
    truth = write_study(folder, POPULATION, detection=0.3)
    with Catalog(folder / "study.db", tiny_run, locator="none") as catalog:
        groups = catalog.group(folder / "cards")
        assert catalog.census() == (0, 0, len(truth))
        groups = groups.merge(truth, on="path").set_index("photo")
        assert (groups.groupby("group")["identity"].nunique() == 1).all()
        assert groups["group"].nunique() < 2 * truth["identity"].nunique()
        catalog.confirm(groups[["path", "group"]].rename(columns={"group": "identity"}))
        merged = DisjointSet(groups["group"])
        with open_store(catalog.file) as store:
            companions = "SELECT a.photo, b.photo FROM photos a JOIN photos b USING (encounter)"
            for pair in store.rows(f"SELECT photo, other FROM candidates UNION {companions}"):
                if groups.loc[list(pair), "identity"].nunique() == 1:
                    merged.merge(*groups.loc[list(pair), "group"])
        for name in set(groups["group"]) - {merged[name] for name in merged}:
            catalog.merge(name, merged[name])
    return SimpleNamespace(folder=folder, truth=truth, catalog=catalog)


def interval_of_population(histories):
    """The 95% profile interval of Otis et al.'s closed model M(t)."""
    seen, caught = len(histories), histories.sum(axis=0)
    sizes = np.arange(seen, 50 * seen)
    missed = sizes[:, None] - caught
    binomials = xlogy(caught, caught / sizes[:, None]) + xlogy(missed, missed / sizes[:, None])
    likelihood = gammaln(sizes + 1) - gammaln(sizes - seen + 1) + binomials.sum(axis=1)
    return sizes[likelihood > likelihood.max() - 1.92][[0, -1]]


def test_the_history_keeps_the_empty_survey_and_its_estimate_holds_the_population(study):
    history = study.catalog.capture_history(surveys=study.folder / "surveys.csv")
    marks = history.drop(columns=["identity", "ch"])
    truly = study.truth.groupby("survey")["identity"].nunique().reindex(range(1, 7), fill_value=0)
    assert marks.sum().tolist() == truly.tolist() and truly[3] == 0
    low, high = interval_of_population(marks.to_numpy())
    assert study.truth["identity"].nunique() < POPULATION  # Some were never seen.
    assert low <= POPULATION <= high < 2 * POPULATION


def test_each_burst_is_an_encounter_with_its_cameras_time_and_place(study):
    seen = study.catalog.sightings().merge(study.truth, on="path", suffixes=("_proposed", ""))
    bursts = seen.groupby(["identity", "survey"])["encounter"]
    assert (bursts.nunique() == 1).all() and seen["encounter"].nunique() == bursts.ngroups
    first = seen.set_index(seen["path"].str[-12:]).loc["IMG_0001.JPG"]
    assert (first["date"], first["time"]) == ("2024-03-04", "06:00:00")
    traps = pd.read_csv(study.folder / "traps.csv", index_col="camera").loc[seen["camera"]]
    np.testing.assert_allclose(seen[["latitude", "longitude"]].astype(float), traps, atol=1e-5)
    longer = Catalog(study.catalog.file, encounter_minutes=1440, encounter_metres=5000)
    assert longer.sightings()["encounter"].nunique() == 5


def test_secr_gets_every_capture_and_the_camera_that_saw_nothing(study, tmp_path):
    listed = {name: study.folder / f"{name}.csv" for name in ("surveys", "traps")}
    study.catalog.capture_history(out=tmp_path, format="secr", **listed)
    captures, traps = (
        pd.read_csv(tmp_path / name, sep=" ", comment="#", header=None, dtype=str)
        for name in ("captures.txt", "traps.txt")
    )
    assert len(captures) == len(study.truth) / 2
    assert set(traps[0]) - set(captures[3]) == {"Simulated-T1-0004"}
    assert set(traps[3]) == {"111111"}


def test_an_assessment_finds_planted_mistakes(study, tmp_path):
    catalog = Catalog(shutil.copy(study.catalog.file, tmp_path / "mistaken.db"))
    names = study.truth.copy()
    a, b, c, d, e = names["identity"].value_counts().index[:5]
    for name, wrong in ((a, "twin"), (b, c)):
        last = names["survey"][names["identity"] == name].max()
        names.loc[(names["identity"] == name) & (names["survey"] == last), "identity"] = wrong
    catalog.confirm(names.replace({"identity": {d: e}}))

    found = catalog.assess()
    first = {(kind, *sorted(pair)) for kind, *pair in found.suspects.iloc[:4, :3].values}
    assert first >= {
        ("two names for one animal", a, "twin"),
        ("one name on two animals", *sorted([b, c])),
        ("one name on two animals", "", e),
    }
    assert 0.7 < found.summary["rank1"].item() < 1
    assert found.thresholds["false_matches"].is_monotonic_decreasing
    assert found.thresholds["missed_matches"].is_monotonic_increasing
