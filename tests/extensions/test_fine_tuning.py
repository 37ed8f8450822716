"""LoRA, a decay of the rate by layer, weights with a prefix, and a stage on unnamed photos."""

import shutil

import pandas as pd
import pytest
import timm
import torch
from pytorch_metric_learning.losses import NTXentLoss
from safetensors.torch import load_file, save_file

import frame
from frame_plugins.datasets.simulated.animals import write_animals

VIT = {"use": "timm", "name": "test_vit", "weights": "random"}
QUICK = ["observers=null", "train.epochs=1", "train.precision=fp32"]


def backbone(**options):
    return frame.Registry().build("backbone", VIT | options, channels=3, size=(64, 64))


def test_lora_trains_adapters_alone_and_equals_a_plain_model_with_their_product_added(tmp_path):
    plain = frame.run("adafreq", QUICK, profile="smoke", out=tmp_path / "plain")
    settings = [
        *QUICK,
        "model.backbone={frozen: 4, lora: {rank: 2, alpha: 6}}",
        f"init={plain.folder}",
    ]
    run = frame.run("adafreq", settings, profile="smoke", out=tmp_path / "lora")
    before, after = (load_file(each.folder / "model.safetensors") for each in (plain, run))
    own = [key for key in before if key.startswith("backbone.")]
    assert all(torch.equal(before[key], after[key]) for key in own)
    layers = [key.removesuffix(".lora_A.default.weight") for key in after if "lora_A" in key]
    assert len(layers) == 8 and {name.split(".")[3] for name in layers} == {"4", "5"}
    for name in layers:
        down, up = (after.pop(f"{name}.lora_{side}.default.weight") for side in "AB")
        assert up.any() and up.shape[1] == 2
        after[f"{name}.weight"] = after[f"{name}.weight"] + 6 / 2 * up @ down
    plain.model.load_state_dict(after)
    batch = {"rgb": torch.rand(3, 3, 64, 64)}
    torch.testing.assert_close(frame.load(run.folder).model(batch), plain.model(batch))


def test_lora_takes_the_layers_that_it_is_given_and_convolutions_where_there_are_no_others():
    def adapted(**options):
        trained = (n for n, p in backbone(**options).named_parameters() if p.requires_grad)
        return {name.split(".")[-4] for name in trained}

    assert adapted(lora={"targets": ["qkv"]}) == {"qkv"}
    assert {"conv1", "conv2"} <= adapted(name="test_resnet", lora={})
    with pytest.raises(frame.FrameError, match="no layer 'qvk' trains; did you mean 'qkv'"):
        backbone(lora={"targets": ["qvk"]})


def rates(model, **options):
    named = {f"model.backbone.{key}": each for key, each in model.named_parameters()}
    named["model.head.weight"] = torch.nn.Parameter(torch.zeros(2, 2))
    spec = {"use": "adamw", "lr": 1.0, "layer_decay": 0.5, **options}
    groups = frame.Registry().build("optimizer", spec, parameters=named).param_groups
    rate = {each: group["lr"] for group in groups for each in group["params"]}
    return {key.removeprefix("model.backbone.model."): rate[each] for key, each in named.items()}


def test_the_rate_halves_with_each_block_down_to_the_embedding():
    found = rates(backbone(blocks=3), groups={"backbone": {"lr": 0.1}})
    expected = {"model.head.weight": 1, "norm.bias": 0.1, "blocks.2.attn.qkv.weight": 0.05}
    expected |= {"blocks.1.mlp.fc1.bias": 0.025, "blocks.0.norm1.weight": 0.0125}
    expected |= dict.fromkeys(("cls_token", "pos_embed", "patch_embed.proj.weight"), 0.00625)
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    found = rates(backbone(name="resnet18"))
    ends = [found[key] for key in ("layer4.1.bn2.bias", "layer1.0.conv1.weight", "conv1.weight")]
    assert ends == [0.5, 0.5**8, 0.5**9]
    with pytest.raises(frame.FrameError, match="`layer_decay` would change nothing"):
        rates(backbone(), only="*head*")


@pytest.mark.parametrize("prefix", ["model.", "module.encoder."])
def test_weights_under_a_prefix_load_as_bare_ones_do(prefix, tmp_path):
    weights = timm.create_model("test_vit", num_classes=5).state_dict()
    wrapped = {prefix + key: each for key, each in weights.items()}
    save_file(weights, tmp_path / "plain.safetensors")
    save_file(wrapped | {"loss.centres": torch.ones(2)}, tmp_path / "wrapped.safetensors")
    plain, found = (backbone(file=tmp_path / f"{n}.safetensors") for n in ("plain", "wrapped"))
    torch.testing.assert_close(found.state_dict(), plain.state_dict(), rtol=0, atol=0)
    assert torch.equal(found.model.blocks[5].mlp.fc1.weight, weights["blocks.5.mlp.fc1.weight"])
    twice = wrapped | {f"ema.{key}": each.clone() for key, each in weights.items()}
    save_file(twice, tmp_path / "twice.safetensors")
    with pytest.raises(frame.FrameError, match=f"under 'ema.' and '{prefix}'"):
        backbone(file=tmp_path / "twice.safetensors")


def test_instance_contrast_equals_pytorch_metric_learning():
    loss = frame.Registry().build("loss", {"use": "instance_contrast", "temperature": 0.3}, width=8)
    first, second = torch.randn(2, 6, 8)
    theirs = NTXentLoss(0.3)(loss.project(torch.cat([first, second])), torch.arange(6).repeat(2))
    assert loss(first, second).item() == pytest.approx(theirs.item(), rel=1e-5)


class Spy:
    def __init__(self):
        self.stage, self.rows = "", {}

    def set_progress(self, progress):
        self.stage = progress.stage

    def __call__(self, batch):
        self.rows.setdefault(self.stage, set()).update(batch["index"].tolist())
        return batch


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unnamed")
    write_animals(folder / "named", individuals=6, photos=3)
    write_animals(folder / "card", individuals=2, photos=2, seed=1)
    shutil.rmtree(folder / "card" / "simulated-001")
    (folder / "card" / "metadata.csv").unlink()
    return folder


def test_unnamed_photos_train_the_first_stage_alone_and_held_out_ones_never(photos, tmp_path):
    table = pd.read_csv(photos / "named" / "metadata.csv")
    table = table.assign(split=["train"] * 12 + ["test"] * 6, encounter=[*range(17), 2])
    table.loc[[2, 5, 14], "identity"] = "unknown"  # Of an encounter of test; free; in test.
    table.to_csv(photos / "named" / "some.csv", index=False)
    spy, settings = Spy(), [*QUICK[:1], f"data.unlabelled={photos}", "augment.spy=spy"]
    settings += ["stages.pretrain.augment=[twin, spy]", "stages.finetune.augment=[spy]"]
    run = frame.run(
        "extensions/vit_self_supervised",
        settings,
        data=photos / "named" / "some.csv",
        profile="smoke",
        out=tmp_path,
        plugins={"augmentations": {"spy": lambda: spy}},
    )
    split = pd.read_csv(tmp_path / "split.csv")
    unnamed = {
        stage: set(split["path"][[*rows]][split["identity"].isna()])
        for stage, rows in spy.rows.items()
    }
    card = {f"card/simulated-000/0{n}.jpg" for n in (0, 1)}
    assert unnamed["pretrain"] == {table["path"][5], *card} and not unnamed["finetune"]
    assert set(split["split"][[*spy.rows["pretrain"]]]) == {"train"}
    assert frame.load(tmp_path, plugins=run.registry.sources).evaluate() == run.metrics


def test_photos_with_no_name_at_all_give_a_model_to_start_from(photos, tmp_path):
    first = frame.run(
        "extensions/vit_self_supervised",
        ["stages.finetune=null", "stages.pretrain.epochs=6"],
        data=photos / "card" / "simulated-000",
        profile="smoke",
        out=tmp_path / "first",
    )
    losses = pd.read_csv(first.folder / "history.csv")["loss"]
    assert losses.iloc[-1] < losses.iloc[0] and (first.folder / "report.html").exists()
    settings = ["observers=null", "train.epochs=0", f"init={first.folder}"]
    then = frame.run("baselines/vit", settings, profile="smoke", out=tmp_path / "then")
    torch.testing.assert_close(then.model.backbone.state_dict(), first.model.backbone.state_dict())
