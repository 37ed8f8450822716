"""CPU time and Rank-1 beside RAPID (Zábó, Nagy and Ahmad 2025), on turtles in a later year.

python benchmarks/catalog_rival.py TURTLES [CHECKOUT PYTHON]

CHECKOUT is RAPID's repository, whose configuration this overwrites, and PYTHON has its
dependencies. Both sides get one thread, and their times are of whole commands, with their start.
"""

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import trials
import yaml


def cpu_seconds(*command: object, **environment: str) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    threads = {"OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
    subprocess.run(map(str, command), env=os.environ | threads | environment, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def ours(table: pd.DataFrame, work: Path, changes: str) -> tuple[float, dict[str, str]]:
    table[~table["late"]].drop(columns="late").to_csv(work / "known.csv", index=False)
    table.loc[table["late"], ["path"]].to_csv(work / "asked.csv", index=False)
    frame, file = (sys.executable, "-m", "frame"), work / "turtles.db"
    (recipe := work / "recipe.yaml").write_text(f"extends: identify\nlocator: none\n{changes}")
    enrolling = cpu_seconds(*frame, "enroll", file, work / "known.csv", "--recipe", recipe)
    asking = cpu_seconds(*frame, "identify", file, work / "asked.csv", "--out", work)
    print(f"frame enrols in {enrolling:.0f} s, and identifies in {asking:.0f} s.")
    first = pd.read_csv(work / "matches.csv", dtype=str).query("rank == '1'")
    return enrolling + asking, dict(zip(first["path"], first["identity"], strict=True))


def theirs(
    table: pd.DataFrame, work: Path, checkout: str, python: str
) -> tuple[float, dict[str, str]]:
    for row, (path, name, side, late) in enumerate(
        table[["path", "identity", "viewpoint", "late"]].to_numpy()
    ):
        (folder := work / ("asked" if late else "known")).mkdir(exist_ok=True)
        shutil.copy(path, folder / f"{name}_{side}_{row}.jpg")
    file = Path(checkout, "config", "config_RAPID.yaml")
    folders = {"q_imgs": str(work / "asked"), "db_imgs": str(work / "known")}
    file.write_text(yaml.safe_dump(yaml.safe_load(file.read_text()) | folders))
    start = "from rapid.RAPID import main; main()"
    seconds = cpu_seconds(python, "-c", start, PYTHONPATH=f"{checkout}/src", MPLBACKEND="agg")
    (written,) = (work / "saved_RAPID").glob("*predict*.csv")
    said = pd.read_csv(written, dtype=str)
    rows = said.iloc[:, 0].str.extract(r"(\d+)(?:\.jpg)?$")[0].astype(int)
    return seconds, dict(zip(table["path"].iloc[rows], said.iloc[:, 2], strict=True))


if __name__ == "__main__":
    data, *rival = sys.argv[1:] or sys.exit(__doc__)
    table = trials.read(Path(data), "all", 10_000)
    known = table[~table["late"]]
    returning = table[table["late"] & table["identity"].isin(known["identity"])]
    print(
        f"{len(known)} enrolled, {table['late'].sum()} asked, {len(returning)} of them returning."
    )
    sides = [("frame", ours, [""]), ("No tilts", ours, ["describers: {blobs: {tilts: 0}}"])]
    for name, run, arguments in sides + [("RAPID", theirs, rival)] * bool(rival):
        with TemporaryDirectory() as folder:
            seconds, named = run(table, Path(folder), *arguments)
        right = (returning["path"].map(named) == returning["identity"]).mean()
        print(f"{name}: {seconds:.0f} CPU seconds, Rank-1 {right:.3f}", flush=True)
