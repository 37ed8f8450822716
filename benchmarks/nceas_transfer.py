"""Transfer on the NCEAS benchmark: python benchmarks/nceas_transfer.py DATA/nceas OUT [MODEL ...]

Each region is cut at the median x of its presences. A model learns each half from the environment
alone, and is scored at the survey sites of the other. A species counts if it has ten records in
the first half and five presences in the second. The whole regions are scored too. Finished runs
are kept in OUT, so the script can be stopped and started again.
"""

import argparse
import json
import shutil
from contextlib import redirect_stderr
from io import StringIO
from itertools import product
from pathlib import Path

import pandas as pd

import frame

REGIONS = {"AWT": "EPSG:28355", "NSW": "EPSG:4326", "SA": "EPSG:4326", "SWI": "EPSG:21781"}
MODELS = {
    "suitability": ("suitability", {}),
    "forest": ("baselines/random_forest", {"model.members.forest.trees": 200}),
    "maxent": ("baselines/maxent", {}),
}
LEAST_RECORDS, LEAST_PRESENCES = 10, 5


def cut(region: Path, part: str, folder: Path) -> list[str]:
    """Write one half's records with the other half's surveys. Gives the species that may count."""
    records = pd.read_csv(region / "train_po.csv")
    middle = records["x"].median()
    folder.mkdir(parents=True, exist_ok=True)
    for file in region.glob("*.csv"):
        table = pd.read_csv(file)
        kept = (table["x"] < middle) == ((part == "west") == file.name.startswith("train"))
        if kept.any():
            table[kept].to_csv(folder / file.name, index=False)
    counts = pd.read_csv(folder / "train_po.csv")["spid"].value_counts()
    found = pd.concat(pd.read_csv(f).iloc[:, 4:].sum() for f in folder.glob("test_pa*.csv"))
    return [
        name
        for name in found.index[found >= LEAST_PRESENCES]
        if counts.get(name, 0) >= LEAST_RECORDS
    ]


def mean_auc(data: Path, out: Path, model: str, region: str, part: str, seed: int) -> float:
    result = out / f"{model}-{region}-{part}-{seed}.json"
    half = None if part == "whole" else out / f"{region}-{part}"
    species = cut(data / region, part, half) if half else None
    if not result.exists():
        recipe, settings = MODELS[model]
        settings = settings | {"seed": seed, "data.crs": REGIONS[region], "data.folds": 0}
        settings |= {
            "observers": None,
            "evaluator": {"min_records": 1, "draws": 0, "position": False},
        }
        settings |= {"model.position": False} if half else {}
        shutil.rmtree(out / "run", ignore_errors=True)
        with redirect_stderr(StringIO()):
            run = frame.run(recipe, settings, data=half or data / region, out=out / "run")
        result.write_text(json.dumps(run.metrics["test"]))
    scores = json.loads(result.read_text())
    return pd.Series([scores.get(f"auc/{n}") for n in species]).mean() if species else scores["auc"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("models", nargs="*", default=list(MODELS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--parts", nargs="+", default=["west", "east", "whole"])
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    plan = [*product(options.models, REGIONS, options.parts, range(options.seeds))]
    table = pd.DataFrame(plan, columns=["model", "region", "trained on", "seed"])
    table["auc"] = [mean_auc(options.data, options.out, *each) for each in plan]
    print(table.pivot_table("auc", ["region", "trained on"], "model").round(3))
    table["trial"] = table["trained on"].where(table["trained on"] == "whole", "halves")
    by_seed = table.groupby(["trial", "model", "seed"])["auc"].mean()
    print(by_seed.groupby(["trial", "model"]).agg(["mean", "std"]).round(4))
