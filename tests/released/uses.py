"""What a user of 0.1.0 does with the things that it stored, through its public names alone.

`make.py` ran these with the release and kept their results. The tests run them again and compare.
Each works in a folder that holds the unpacked archive.
"""

import inspect
import io
import json
import shutil
import zlib
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
import torch
from safetensors.torch import load_file, save_file

import frame
import frame.testing
from frame.cli import main

ARCHIVE = Path(__file__).with_name("0.1.0.tar.xz")
PLUGINS = [Path(__file__).with_name("tiny.py")]
WITH_PLUGIN = ("--plugin", PLUGINS[0])


def command(*words):
    """What the command printed. It must succeed."""
    with redirect_stdout(io.StringIO()) as printed:
        try:
            main([str(word) for word in words])
        except SystemExit as ended:
            assert not ended.code, f"frame {words[0]} exited with {ended.code}"
    return printed.getvalue()


def columns(file):
    return json.loads(pd.read_csv(file).to_json(orient="columns", double_precision=12))


def data_of(folder):
    return {"path": "photos", "observation_id": "survey"}[
        pd.read_csv(folder / "split.csv").keys()[0]
    ]


def grow_weights(folder):
    """Write model.safetensors, with values from a formula for the tensors too large to keep."""
    tensors = load_file(folder / "buffers.safetensors")
    for name, (shape, mean) in json.loads((folder / "parameters.json").read_text()).items():
        # numpy promises that RandomState's stream never changes.
        noise = np.random.RandomState(zlib.crc32(name.encode())).uniform(-1, 1, shape)
        spread = np.sqrt(3 / np.prod(shape[1:])) if len(shape) > 1 else 0.1
        tensors[name] = torch.tensor(mean + spread * noise, dtype=torch.float32)
    save_file(tensors, folder / "model.safetensors")


def outputs(folder, data):
    run = frame.load(folder, plugins=PLUGINS)
    gave = {"metrics": run.evaluate(data)}
    if run.recipe["evaluator"]["use"] == "retrieval":
        arrays = run.embed(f"{data}/few.csv")
        return gave | {name: each.tolist() for name, each in arrays.items()}
    few = f"{data}/few.csv" if data == "survey" else data
    return gave | run.predict(few, ["data.rasters=survey"] * (data == "survey"), 3).to_dict("list")


def training(folder):
    """Each epoch's rate and losses."""
    return {
        name: each for name, each in columns(folder / "history.csv").items() if name != "seconds"
    }


def trained_again(folder, data):
    again = Path("again", folder.name)
    frame.run(folder / "recipe.yaml", ["observers=null"], data=data, out=again, plugins=PLUGINS)
    return training(again)


def own_simulated_data(folder):
    run = frame.load(folder, plugins=PLUGINS)
    dataset = run.open(None)
    [(given, _)] = frame.infer(run.model, dataset, range(8))
    return {"split": dataset.table["split"].tolist(), "embedding": given["embedding"].tolist()}


def written_files():
    """The commands that write what a run gives."""
    photos, survey = ("runs/photos", *WITH_PLUGIN), ("runs/survey", *WITH_PLUGIN)
    command("eval", *photos, "--data", "photos", "--out", "out/metrics.json")
    command("embed", *photos, "photos/few.csv", "--out", "out/embeddings.npz")
    command("predict", *survey, "survey", "--top", 2, "--out", "out/predictions.csv")
    species = json.loads(Path("runs/survey/model.json").read_text())["facts"]["labels"][0]
    area = ("--data", "survey", "--cell", 60)
    command("map", *survey, *area, "--species", species, "--out", "out/map.tif")
    with rasterio.open("out/map.tif") as file, np.load("out/embeddings.npz") as arrays:
        return {
            "eval": json.loads(Path("out/metrics.json").read_text()),
            "embed": {name: each.tolist() for name, each in arrays.items()},
            "predict": columns("out/predictions.csv"),
            "map": file.read(1, masked=True).filled(-1).tolist(),
            "map's place": list(file.bounds),
        }


def sightings(catalog, *options):
    out = Path("out", "history.csv" if options else "sightings.csv")
    out.unlink(missing_ok=True)
    command("sightings", catalog, "--out", out, *options)
    return pd.read_csv(out, dtype=str, keep_default_na=False).to_dict("list")


def undoing(stored, actions):
    """The sightings as they are, and after each undo."""
    catalog = shutil.copy(stored, "undone.db")
    gave = {"captures": sightings(catalog, "--history", "month"), "names": [sightings(catalog)]}
    for _ in range(actions):
        command("undo", catalog)
        gave["names"].append(sightings(catalog))
    return gave


def confirming(stored):
    """Decisions on photos that the release had identified, and that still waited."""
    catalog = shutil.copy(stored, "confirmed.db")
    command("confirm", catalog, "waiting.csv")
    return sightings(catalog)


def matches(stored, matcher, *more):
    catalog, out = shutil.copy(stored, "searched.db"), f"out/{Path(stored).stem}-{matcher}"
    options = ("--matcher", matcher, "--shortlist", 15, "--top", 2, *more)
    command("identify", catalog, "photos/new.csv", "--out", out, *options, *WITH_PLUGIN)
    return columns(f"{out}/matches.csv")


def sweep(*options):
    where = ("--data", "photos", "--out", "study")
    return command("sweep", "study.yaml", *where, *options, *WITH_PLUGIN)


def python_names():
    """Each public name, with its public members and their parameters."""

    def parameters(target):
        try:
            return [
                each.name + "=" * (each.default is not each.empty)
                for each in inspect.signature(target).parameters.values()
                if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
            ]
        except (TypeError, ValueError):
            return []

    def ours(target):
        return getattr(target, "__module__", "").startswith("frame")

    names = {}
    for module in (frame, frame.testing):
        for name in module.__all__:
            target = getattr(module, name)
            names[f"{module.__name__}.{name}"] = parameters(target) if ours(target) else []
            for base in filter(ours, getattr(target, "__mro__", ())):
                for member in (each for each in vars(base) if not each.startswith("_")):
                    key = f"{module.__name__}.{name}.{member}"
                    names[key] = parameters(getattr(target, member))
    return names


def flags(name):
    usage = command(name, "--help").partition("Options:")[2]
    lines = (line.split()[0] for line in usage.splitlines() if line.startswith("  --"))
    return sorted(lines)


def options():
    """The defaults of the recipe's keys and of each component's, from `frame schema`."""

    def defaults(schema):
        return {key: each.get("default") for key, each in schema.get("properties", {}).items()}

    schema = json.loads(command("schema"))
    found = {"recipe": defaults(schema)}
    for title, group in schema["$defs"].items():
        if not title.startswith("kind."):
            found["recipe"] |= {f"group's {key}": None for key in defaults(group)}
            continue
        for spelling, own in zip(
            group.get("anyOf", ()), group.get("$defs", {}).values(), strict=False
        ):
            found[f"{title} {spelling['enum'][0]}"] = defaults(own)
    return found
