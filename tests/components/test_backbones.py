import pytest
import timm
import torch
import transformers
from safetensors.torch import save_file

import frame


def backbone(size=64, channels=3, name="test_vit", **options):
    spec = {"use": "timm", "name": name, **options}
    return frame.Registry().build("backbone", spec, channels=channels, size=(size, size)).eval()


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("facebook/dinov2-small", 518),
        ("google/vit-base-patch16-224", 224),
        ("facebook/vit-mae-base", 224),
    ],
)
@torch.no_grad()
def test_converted_weights_give_the_features_of_transformers(name, size):
    image = torch.rand(1, 3, size, size, generator=torch.Generator().manual_seed(0))
    processor = transformers.AutoImageProcessor.from_pretrained(name)
    mean, std = (torch.tensor(v).view(3, 1, 1) for v in (processor.image_mean, processor.image_std))
    settings = {"mask_ratio": 0.0} if "mae" in name else {}
    theirs = transformers.AutoModel.from_pretrained(name, **settings).eval()
    expected = theirs((image - mean) / std).last_hidden_state[:, 0]
    torch.testing.assert_close(backbone(size, name=name)(image), expected, atol=2e-4, rtol=1e-4)


@pytest.mark.parametrize("name", ["test_vit", "vit_small_patch14_reg4_dinov2"])
@pytest.mark.parametrize("attention", ["last", "rollout"])
@torch.no_grad()
def test_the_attention_row_equals_explicit_attention(name, attention):
    vit = backbone(name=name, weights="random", blocks=3, attention=attention)
    image, maps = torch.rand(2, 3, 64, 64), []
    for block in vit.model.blocks:
        block.attn.qkv.weight.mul_(8)  # Fresh weights attend almost evenly.
    ours = vit.encode(*vit.embed(image)).attention()
    for block in vit.model.blocks:
        block.attn.fused_attn = False
        block.attn.attn_drop.register_forward_hook(lambda _, __, out: maps.append(out.mean(1)))
    vit(image)
    expected = maps[-1]
    if attention == "rollout":
        first, second, third = ((each + torch.eye(each.shape[1])) / 2 for each in maps)
        expected = third @ second @ first
    torch.testing.assert_close(ours, expected[:, 0, -16:])


@torch.no_grad()
def test_a_local_file_gives_timms_own_features_and_says_so(tmp_path, capsys):
    original = timm.create_model("test_vit").eval()
    save_file(original.state_dict(), tmp_path / "w.safetensors")
    vit, image = backbone(160, file=tmp_path / "w.safetensors"), torch.rand(2, 3, 160, 160)
    torch.testing.assert_close(vit(image), original.forward_features(vit.normalise(image))[:, 0])
    assert f"weights from {tmp_path / 'w.safetensors'}" in capsys.readouterr().err
    resized = backbone(96, channels=4, stride=8, file=tmp_path / "w.safetensors")
    assert resized.grid == (11, 11)
    assert resized(torch.rand(1, 4, 96, 96)).shape == (1, 64)


def test_weights_that_do_not_fit_are_refused_and_a_pickle_is_not_read(tmp_path):
    state = timm.create_model("test_vit").state_dict()
    torch.save(state, tmp_path / "w.pt")
    with pytest.raises(frame.FrameError, match=r"Only \.safetensors"):
        backbone(file=tmp_path / "w.pt")
    del state["blocks.1.mlp.fc1.weight"]
    save_file(state, tmp_path / "w.safetensors")
    with pytest.raises(frame.FrameError, match=r"do not fit.*blocks\.1\.mlp\.fc1"):
        backbone(file=tmp_path / "w.safetensors")


def test_activation_checkpointing_keeps_the_gradients_and_stores_less():
    image, results = torch.rand(2, 3, 64, 64), []
    for checkpointing in (False, True):
        torch.manual_seed(0)
        vit, stored = backbone(weights="random", checkpointing=checkpointing), []
        with torch.autograd.graph.saved_tensors_hooks(
            lambda tensor, stored=stored: stored.append(tensor.numel()) or tensor, lambda t: t
        ):
            vit(image)[:, 0].sum().backward()
        results.append((vit.model.patch_embed.proj.weight.grad, sum(stored)))
    torch.testing.assert_close(results[0][0], results[1][0])
    assert results[1][1] < results[0][1] / 2
