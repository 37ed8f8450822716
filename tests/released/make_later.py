"""How 6500796.tar.xz was made. The archive is frozen: a test that fails on it is a broken promise.

mkdir /tmp/code && git archive 6500796 | tar x -C /tmp/code
cd tests && PYTHONPATH=/tmp/code:/tmp/code/plugins python -m released.make_later

photos/ survey/ niche/   simulated data
runs/photos, survey      re-identification and species, on the backbone in tiny.py
runs/niche               suitability
stopped/photos           the first of those, stopped in its second epoch
study/                   two variants with two seeds
catalog.db               format 2, with runs/photos as its model; `catalog` tells its history
gave.json                what the commit gave for the functions in uses.py and later.py
"""

import json
import lzma
import os
import shutil
import signal
import tarfile
from contextlib import suppress
from pathlib import Path

import pandas as pd
from PIL import Image
from released import later, uses
from released.uses import PLUGINS, WITH_PLUGIN, command
from torch.optim.optimizer import register_optimizer_step_post_hook

import frame
from frame_plugins.datasets.simulated import animals, niche, species
from frame_wildlife.catalog import open_desk

EXACT = ["train.precision=fp32", "train.device=cpu"]
TINY = [*EXACT, "model.backbone=tiny_vit", "data.size=32", "observers.report.examples=0"]
SMALL = {
    "photos": ("adafreq", TINY),
    "survey": ("dvit_daf_b", [*TINY, "model.context.width=8", "model.block_fusion.rank=2"]),
}
STUDY = """\
format: 1
title: Frozen
recipe: small.yaml
seeds: [0, 1]
metrics: [test.mAP, test.rank1]
grid:
  model.selector.keep: [0.5, 0.25]
"""
ACTIONS = 6


def write_data():
    animals.write_animals(Path("photos"), individuals=8, photos=5)
    for file in Path("photos").glob("*/*.jpg"):
        Image.open(file).resize((160, 160)).save(file, quality=70)
    table = pd.read_csv("photos/metadata.csv")
    shot, animal = table.index % 5, table.index // 5
    table["date"] = [f"2020-{1 + each:02}-{10 + n}" for each, n in zip(shot, animal, strict=True)]
    table["camera"] = [f"camera {each % 2}" for each in shot]
    table["latitude"], table["longitude"] = -1.28731 + shot % 2 / 100, 36.81942
    table["remark"] = [f"née {each}, seen" if each % 4 else "" for each in table.index]
    table.to_csv("photos/metadata.csv", index=False)
    table[::13].to_csv("photos/few.csv", index=False)
    # Each photo in a catalogue takes 110 kB that do not compress.
    table[(animal < 3) & (shot < 2)].to_csv("photos/known.csv", index=False)
    returned = table[(animal < 4) & (shot == 3)]
    returned.drop(columns="identity").to_csv("photos/later.csv", index=False)
    returned[["path"]][:1].assign(identity="Zoë").to_csv("decided.csv", index=False)
    returned[["path", "identity"]][2:].to_csv("waiting.csv", index=False)
    table[["path"]][:1].assign(identity="unknown").to_csv("unnamed.csv", index=False)
    table[shot == 4].drop(columns="identity").to_csv("photos/new.csv", index=False)

    species.write_landscape(Path("survey"), observations=49)
    records = pd.read_csv("survey/observations.csv")
    records["species"] = records["species"].str.partition(",")[0]
    records.to_csv("survey/observations.csv", index=False)
    records[:4].to_csv("survey/few.csv", index=False)

    niche.write_niche(Path("niche"), records=270, side=24)
    Path("niche/survey.csv").unlink()
    Path("niche/records.csv").rename("niche/observations.csv")
    pd.read_csv("niche/observations.csv")[::60].to_csv("niche/few.csv", index=False)


def stop_after(updates):
    def count(*_):
        nonlocal updates
        updates -= 1
        if not updates:
            signal.raise_signal(signal.SIGTERM)

    return register_optimizer_step_post_hook(count)


def runs():
    gave, given = {}, {"profile": "smoke", "plugins": PLUGINS}
    for data, (recipe, overrides) in SMALL.items():
        frame.run(recipe, overrides, data=data, out=f"runs/{data}", **given)
        gave[data] = uses.outputs(Path("runs", data), data)
    with stop_after(4), suppress(SystemExit):
        frame.run(*SMALL["photos"], data="photos", out="stopped/photos", **given)
    layers = [*EXACT, "data.rasters=niche", "observers.suitability.sites=0"]
    frame.run("suitability", layers, data="niche", out="runs/niche", profile="smoke")
    return gave | {"niche": later.suitability("runs/niche")}


def catalog(file="catalog.db"):
    """Enrol, rename, confirm, merge, take a name away, and set a photo aside."""
    model = ("--model", "runs/photos", "--locator", "none")
    command("enroll", file, "photos/known.csv", *model, *WITH_PLUGIN)
    command("rename", file, "simulated-000", "Zoë")
    quick = ("--matcher", "{use: sift, points: 8}", "--shortlist", 2)
    command("identify", file, "photos/later.csv", "--out", "out/later", *quick, *WITH_PLUGIN)
    command("confirm", file, "decided.csv")
    command("merge", file, "simulated-001", "simulated-002")
    command("confirm", file, "unnamed.csv")
    with open_desk(file) as desk:
        keys = {card.path: card.photo for card in desk.cards()}
        desk.name({keys["simulated-001/03.jpg"]: ""}, "set aside")
    return {
        "history": later.history(file, ACTIONS),
        "proposals": later.proposals(file),
        "confirming": uses.confirming(file),
        "ranking": later.ranking(file),
    }


def study():
    small = frame.read_yaml(Path("runs/photos/recipe.yaml"))
    lines = Path("runs/photos/recipe.yaml").read_text().partition("observers:")[0]
    Path("small.yaml").write_text(lines.replace(small["data"]["path"], "photos"))
    Path("study.yaml").write_text(STUDY)
    uses.sweep()
    return {name: uses.columns(f"study/{name}") for name in ("results.csv", "summary.csv")}


def pack():
    def anonymous(entry):
        return entry.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)

    for waste in ("cache", "out"):
        shutil.rmtree(waste, ignore_errors=True)
    for waste in ("undone.db", "confirmed.db", "searched.db", "proposed.db"):
        Path(waste).unlink()
    with tarfile.open(later.ARCHIVE, "w:xz", preset=9 | lzma.PRESET_EXTREME) as archive:
        for each in sorted(Path().iterdir()):
            archive.add(each, filter=anonymous)


def main():
    (later.HOME / "out").mkdir(parents=True)
    os.chdir(later.HOME)
    os.environ["XDG_CACHE_HOME"] = str(later.HOME / "cache")
    write_data()
    gave = {"runs": runs(), "files": uses.written_files(), "catalog": catalog(), "study": study()}
    Path("gave.json").write_text(json.dumps(gave))
    pack()


if __name__ == "__main__":
    main()
