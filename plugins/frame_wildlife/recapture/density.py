"""Density, by running the script for secr where R is installed. frame has no estimator for it."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pandas as pd

import frame
from frame_wildlife.photos.cards import natural_order

NO_R = (
    "R is not installed, and density needs it. Install R from r-project.org, and in R run"
    " install.packages('secr'). Or export secr's files, and run their density.R elsewhere."
)


class Density(NamedTuple):
    """Animals per 100 square kilometres, with the 95% interval."""

    estimate: float
    low: float
    high: float
    sigma: float
    """In metres: how far from its centre an animal is seen."""

    def __str__(self) -> str:
        return (
            f"Density by secr: {self.estimate:.3g} animals per 100 km² (95% interval"
            f" {self.low:.3g} to {self.high:.3g}), with a sigma of {self.sigma:,.0f} m."
        )


def find_rscript() -> str | None:
    """R's installers for Windows and macOS do not put it on the PATH of every program."""
    folders = [os.environ.get("ProgramFiles"), os.environ.get("LOCALAPPDATA")]  # noqa: SIM112
    found = [
        str(each)
        for folder in filter(None, folders)
        for pattern in ("R/R-*/bin/Rscript.exe", "Programs/R/R-*/bin/Rscript.exe")
        for each in Path(folder).glob(pattern)
    ]
    return (
        shutil.which("Rscript")
        or shutil.which("/Library/Frameworks/R.framework/Resources/bin/Rscript")
        or max(found, key=natural_order, default=None)
    )


def run_secr(texts: Mapping[str, str]) -> Density:
    """For the files of `secr_texts`."""
    if not (rscript := find_rscript()):
        raise frame.FrameError(NO_R)
    with TemporaryDirectory(prefix="frame-secr-") as folder:
        for name, text in texts.items():
            frame.write_text(Path(folder, name), text)
        done = subprocess.run(
            [rscript, "density.R"],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if done.returncode:
            said = done.stderr.replace("Execution halted", "").strip().splitlines()[-4:]
            raise frame.FrameError(f"R stopped: {' '.join(map(str.strip, said))}")
        found = pd.read_csv(Path(folder, "density.csv"), index_col="parameter")
    figures = [*found.loc["density", ["estimate", "low", "high"]], found["estimate"]["sigma"]]
    if not all(0 < each < float("inf") for each in figures):
        raise frame.FrameError("secr's model did not converge; there are too few recaptures for it")
    return Density(*map(float, figures))
