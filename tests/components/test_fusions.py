import pytest
import torch

import frame

SHAPES = {"rgb": [3, 56, 56], "context": [5]}


def model(backbone, **options):
    spec = {"use": "multi_branch", "branches": ["rgb"], "backbone": backbone, **options}
    return frame.Registry().build("model", spec, shapes=SHAPES, classes=3).eval()


@pytest.mark.parametrize("fusion", ["daf_a", "daf_b"])
def test_a_fresh_daf_leaves_a_pretrained_backbone_unchanged_until_it_learns(fusion):
    backbone = {"use": "timm", "name": "facebook/dinov2-small"}
    batch = {"rgb": torch.rand(2, 3, 56, 56), "context": torch.randn(2, 5)}
    plain = model(backbone)(batch)["embedding"]
    fused = model(backbone, block_fusion={"use": fusion, "rank": 8})
    assert torch.equal(fused(batch)["embedding"], plain)
    fused(batch)["embedding"][:, 0].sum().backward()
    torch.optim.SGD(fused.branches["rgb"].fusions.parameters(), 0.1).step()
    elsewhere = batch | {"context": torch.randn(2, 5)}
    assert not torch.allclose(fused(batch)["embedding"], fused(elsewhere)["embedding"])


@pytest.mark.parametrize("name", ["daf_a", "daf_b"])
def test_daf_follows_its_equation(name):
    daf = frame.Registry().build("fusion", {"use": name, "rank": 4}, width=6, context_width=3)
    x, context = torch.randn(2, 5, 6), torch.randn(2, 3)
    for tokens, z, ours in zip(x, context, daf(x, context), strict=True):
        z = torch.cat([z, tokens.mean(0)]) if name == "daf_b" else z
        matrix = (daf.generate.weight @ z + daf.generate.bias).reshape(4, 4)
        torch.testing.assert_close(ours, torch.einsum("ti,ij->tj", daf.down(tokens), matrix) / 2)


@pytest.mark.parametrize(("placement", "expected"), [("after", 9), ("before", 7), ("beside", 5)])
def test_a_fusion_sits_where_it_is_placed_and_only_in_chosen_blocks(placement, expected):
    backbone = {"use": "timm", "name": "test_vit", "weights": "random"}
    fused = model(backbone, block_fusion="add", fusion_placement=placement, fusion_blocks=[1])
    host = fused.branches["rgb"].fusions
    host.paths["1"].forward = lambda tokens, context: tokens * 2

    def attend(tokens):
        return tokens + 1

    assert host(None, 1, torch.tensor(1.0), attend) == expected
    assert host(None, 0, torch.tensor(1.0), attend) == 3


def test_dropped_tokens_never_reach_the_blocks():
    fused = model({"use": "timm", "name": "facebook/dinov2-small", "blocks": 2}, selector="random")
    lengths = []
    for block in fused.branches["rgb"].backbone.model.blocks:
        block.mlp.register_forward_hook(lambda _, given, __: lengths.append(given[0].shape[1]))
    fused({"rgb": torch.rand(1, 3, 56, 56), "context": None})
    assert lengths == [1 + 16 // 4, 1]  # The last MLP needs the class token alone.
