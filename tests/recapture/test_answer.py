"""Abundance on simulated histories, and the files for R."""

import os
import subprocess

import numpy as np
import pytest
from scipy.stats import hypergeom

import frame
from frame_wildlife.recapture.abundance import abundance
from frame_wildlife.recapture.density import find_rscript


def intervals(size, occasions, chance, spread):
    """Over 100 populations, with occasions that differ in effort."""
    for seed in range(100):
        rng = np.random.default_rng(seed)
        gains = rng.gamma(spread**-2, spread**2, (size, 1)) if spread else np.ones((size, 1))
        missed = (1 - chance) ** (gains * rng.uniform(0.7, 1.3, occasions))
        histories = rng.random(missed.shape) > missed
        yield abundance(histories[histories.any(axis=1)].astype(int))[1:]


@pytest.mark.parametrize(("size", "occasions", "spread"), [(40, 6, 0), (40, 10, 0.7)])
def test_the_interval_holds_the_population_and_is_narrow(size, occasions, spread):
    low, high = np.transpose(list(intervals(size, occasions, 0.3, spread)))
    assert np.sum((low <= size) & (size <= high)) >= 90
    assert np.median(high - low) < size / 2


def test_two_occasions_give_the_hypergeometric_result():
    histories = np.repeat([[1, 1], [1, 0], [0, 1]], [20, 30, 20], axis=0)
    sizes = np.arange(70, 3500)
    belief = np.cumsum(hypergeom.pmf(20, sizes, 50, 40) / sizes)
    median = sizes[np.searchsorted(belief, belief[-1] / 2)]
    assert abundance(histories, {0.0: 1}).estimate == pytest.approx(median, abs=2)


def test_the_answer_counts_recaptures_and_new_animals(study):
    days = [("A", 1, "Ada"), ("B", 1, "Ada"), ("A", 3, "Ada"), ("A", 3, "Bo"), ("A", 4, "Cy")]
    catalog = study(
        *((at, f"2024-03-0{day} 20:{n}0", name) for n, (at, day, name) in enumerate(days))
    )
    found = catalog.abundance()
    assert (found.recaptures, found.moves, found.curve) == (1, 1, [1, 1, 2, 3])
    assert found.captures["Ada"] == [(0, "A"), (0, "B"), (2, "A")] and "too few" in found.verdict
    assert catalog.abundance(start="2024-03-03").abundance is None


def rscript(code, *packages, folder=None):
    if not (program := find_rscript()):
        pytest.skip("R is not installed")
    for name in packages:
        if subprocess.run([program, "-e", f"library({name})"], capture_output=True).returncode:
            pytest.skip(f"R lacks the package {name}")
    done = subprocess.run([program, "-e", code], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def spatial(study):
    """20 animals to 100 square kilometres, round a grid of 36 stations of which one broke."""
    rng, grid = np.random.default_rng(0), 1500.0 * np.argwhere(np.ones((6, 6)))
    centres = rng.uniform(-6250, 13750, (80, 1, 2))
    rates = 0.15 * np.exp(-((centres - grid) ** 2).sum(axis=2) / (2 * 1000**2))
    caught = np.argwhere(rng.random((20, 80, 36)) < 1 - np.exp(-rates))
    frames = [
        (f"{trap:02}", f"2024-03-{day + 1:02} 20:00", f"cat {animal}")
        for day, animal, trap in caught
        if trap or day < 10
    ]
    rows = [f"{n:02},{x},{y},2024-03-01,2024-03-{20 if n else 10}" for n, (x, y) in enumerate(grid)]
    return study(*frames, stations="\n".join(["station,x,y,start,end", *rows]))


def test_secr_recovers_a_simulated_density(spatial):
    rscript("1", "secr")
    found = spatial.abundance(density=True).density
    assert found.low < 20 < found.high and found.sigma == pytest.approx(1000, rel=0.25)


def test_rmark_reads_the_histories(spatial, tmp_path):
    table = spatial.capture_history("day", out=tmp_path / "h.inp")
    read = rscript("cat(RMark::convert.inp('h')$ch)", "RMark", folder=tmp_path)
    assert read.split() == table["ch"].tolist()


STAND_IN = """
read.capthist <- function(captfile, trapfile, detector, noccasions) {
  seen <- read.table(captfile, colClasses = c("character", "character", "integer", "character"))
  traps <- read.table(trapfile, colClasses = c("character", NA, NA, "character"), row.names = 1)
  used <- substr(traps[seen$V4, "V4"], seen$V3, seen$V3)
  stopifnot(nchar(traps$V4) == noccasions, used == "1", !anyDuplicated(seen))
  list(traps = traps, animals = length(unique(seen$V2)))
}
traps <- function(object) object$traps
`traps<-` <- function(object, value) { object$traps <- value; object }
`usage<-` <- function(object, value) structure(object, usage = value)
RPSV <- function(object, CC) 100
secr.fit <- function(object, ...) structure(object, class = "fitted")
predict.fitted <- function(object, ...) {
  figures <- c(D = object$animals / 10000, lambda0 = 1, sigma = sum(attr(object$traps, "usage")))
  data.frame(estimate = figures, SE.estimate = 0, lcl = figures / 2, ucl = figures * 2)
}
"""


def test_the_script_runs_in_r_against_a_stand_in_for_secr(spatial, tmp_path, monkeypatch):
    """It holds the files to secr's documented format, and says nothing of secr's own fit."""
    (package := tmp_path / "secr" / "R").mkdir(parents=True)
    (package / "secr.R").write_text(STAND_IN)
    (package.parent / "DESCRIPTION").write_text("Package: secr\nVersion: 0.0\n")
    (package.parent / "NAMESPACE").write_text(
        'exportPattern(".")\nS3method(stats::predict, fitted)'
    )
    (library := tmp_path / "library").mkdir()
    rscript("install.packages('secr', 'library', NULL, type = 'source')", folder=tmp_path)
    monkeypatch.setenv("R_LIBS", os.fspath(library))
    found = spatial.abundance(density=True)
    animals = len(found.captures)
    assert found.density == pytest.approx((animals, animals / 2, animals * 2, 36 * 20 - 10))


def test_without_r_density_says_what_to_install(spatial, monkeypatch):
    monkeypatch.setattr("frame_wildlife.recapture.density.find_rscript", lambda: None)
    with pytest.raises(frame.FrameError, match=r"install\.packages"):
        spatial.abundance(density=True)
