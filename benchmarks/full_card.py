"""How long one card of 10,000 frames takes to be ready for review, and how much memory.

    python benchmarks/full_card.py [--frames 10000]

The frames are simulated, of 1440 by 1080 pixels, in bursts of three. Nine tenths are empty.
"""

import argparse
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from frame_wildlife.simulation import write_cards

POPULATION, DAYS, BURST = 40, 90, 3


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--frames", type=int, default=10_000)
    triggers = parser.parse_args().frames / BURST
    with TemporaryDirectory() as scratch:
        folder, rate = Path(scratch), 0.1 * triggers / (POPULATION * (DAYS - 1))
        truth = write_cards(
            folder, POPULATION, 1, DAYS, rate, round(0.9 * triggers), BURST, size=(1440, 1080)
        )
        started = time.monotonic()
        command = [sys.executable, "-m", "frame", "group", "study.db", "cards", "--out", "groups"]
        subprocess.run(command, cwd=folder, check=True)
        seconds, used = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
        found = pd.read_csv(folder / "groups/groups.csv").merge(truth, on="path")
        size = (folder / "study.db").stat().st_size

    animals, called_empty = found["identity"] != "", found["verdict"] == "empty"
    groups = found[animals].groupby("group")["identity"].nunique()
    print(
        f"{len(truth):,} frames, of which {(truth['identity'] != '').sum():,} show an animal:"
        f" {seconds:.0f} s, {used.ru_utime + used.ru_stime:.0f} CPU s, at most"
        f" {used.ru_maxrss / 2**20:.2f} GB, and a catalogue of {size / 2**20:.0f} MB.\n"
        f"Called empty: {called_empty[~animals].mean():.1%} of the empty frames, and"
        f" {called_empty[animals].mean():.1%} of the others. {len(groups)} groups for"
        f" {found['identity'][animals].nunique()} animals, of which {(groups > 1).sum()} are mixed."
    )


if __name__ == "__main__":
    main()
