"""The masked-autoencoder stage."""

import pandas as pd
import torch
from torch import nn

import frame


def autoencoder():
    spec = frame.resolve("extensions/dvit_mae", profile="smoke")["model"] | {"branches": ["rgb"]}
    model = frame.Registry().build(
        "model", spec, shapes={"rgb": [3, 64, 64], "context": [2]}, classes=2
    )
    model.set_progress(frame.Progress("pretrain", 0, 0))
    return model


def error_after_training(textures):
    torch.manual_seed(0)
    model = autoencoder()
    optimizer = torch.optim.AdamW(model.parameters(), 3e-3)
    for _ in range(120):
        out = model({"rgb": textures()})
        loss = nn.functional.mse_loss(out["reconstruction"], out["hidden_pixels"])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return loss.item()


def test_hidden_patches_are_restored_from_the_others_and_never_from_themselves():
    # A patch is one texture or its negative, which a guess that sees nothing misses by 1.
    texture = torch.rand(3, 16, 16).repeat(1, 4, 4) - 0.5

    def signs(side):
        cells = torch.randint(2, (16, 1, side, side)) * 2.0 - 1
        return nn.functional.interpolate(cells, 64) * texture + 0.5

    assert error_after_training(lambda: signs(1)) < 0.1
    assert error_after_training(lambda: signs(4)) > 0.9


def test_rows_with_no_species_train_the_first_stage_alone(tmp_path, real_data):
    table = pd.read_csv(real_data / "trees" / "observations.csv").groupby("split").head(60)
    blank = table.index[table["split"] == "train"][::2]
    table.loc[blank, ["species", "split"]] = ""
    table.to_csv(tmp_path / "points.csv", index=False)
    (tmp_path / "spy.py").write_text(SPY)
    settings = [f"data.rasters={real_data / 'trees'}", "augment.spy=spy", "observers=null"]
    run = frame.run(
        "extensions/dvit_mae",
        [*settings, f"augment.spy.log={tmp_path / 'log'}"],
        data=tmp_path / "points.csv",
        profile="smoke",
        out=tmp_path / "run",
        plugins=[tmp_path / "spy.py"],
    )
    lowest = pd.read_csv(tmp_path / "log", names=["stage", "label"]).groupby("stage")["label"].min()
    assert lowest["pretrain"] == -1 and lowest["finetune"] >= 0
    assert run.facts["labels"] == sorted(set(table["species"][table["split"] == "train"]))
    assert run.evaluate() == run.metrics


def test_check_counts_rows_with_no_species_apart_from_the_classes(cli, tmp_path):
    rows = (f"{n + 1},1,{name},train" for n, name in enumerate(["oak", "elm", "", "", "oak"]))
    (tmp_path / "t.csv").write_text("\n".join(["latitude,longitude,species,split", *rows]))
    told = cli("check", "baselines/context_only", "--data", tmp_path, "data.unlabelled=true").out
    assert {"(no label) 2", "all 2 classes 5"} <= {" ".join(x.split()) for x in told.split("\n")}


SPY = """
import frame

class Spy:
    def __init__(self, *, log: str = ""):
        self.log, self.stage = log, "probe"

    def set_progress(self, progress):
        self.stage = progress.stage

    def __call__(self, batch):
        with open(self.log, "a") as log:
            print(f"{self.stage},{batch['label'].min()}", file=log)
        return batch

@frame.hookimpl
def frame_augmentations():
    return {"spy": Spy}
"""
