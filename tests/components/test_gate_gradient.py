"""A selector's gate learns over frozen blocks, where nothing else needs a gradient."""

import pytest
import torch
from torch.nn import functional as F

import frame


def frozen_vit():
    torch.manual_seed(0)
    spec = {"use": "timm", "name": "test_vit", "weights": "random", "blocks": 2, "frozen": 2}
    return frame.Registry().build("backbone", spec, channels=3, size=(64, 64))


def gate_gradient(vit, encode):
    generator, device = torch.Generator().manual_seed(0), next(vit.parameters()).device
    prefix, patches = vit.embed(torch.rand(2, 3, 64, 64, generator=generator).to(device))
    gate = torch.randn(2, 16, generator=generator).to(device)
    gate[0, 3] = -torch.inf
    return torch.autograd.grad(encode(prefix, patches, gate.requires_grad_())[:, 0].sum(), gate)[0]


def test_fused_attention_never_has_only_its_mask_to_differentiate(monkeypatch):
    vit, fused, needs = frozen_vit(), F.scaled_dot_product_attention, []

    def by_timm(prefix, patches, gate):
        tokens = torch.cat([prefix, patches], dim=1)
        for block in vit.model.blocks:
            tokens = block(tokens, attn_mask=F.pad(gate, (1, 0))[:, None, None])
        return vit.model.norm(tokens)[:, 0]

    def watched(query, *others, **options):
        needs.append(query.requires_grad)
        return fused(query, *others, **options)

    monkeypatch.setattr(F, "scaled_dot_product_attention", watched)
    expected = gate_gradient(vit, by_timm)
    ours = gate_gradient(vit, lambda *inputs: vit.encode(*inputs).cls)
    assert needs == [False, True, True, True]
    assert expected.any()
    torch.testing.assert_close(ours, expected, rtol=1e-5, atol=1e-9)


@pytest.mark.cuda
@pytest.mark.parametrize("half", [False, True])
def test_the_gate_has_the_same_gradient_on_cuda(half):
    vit = frozen_vit()
    expected = gate_gradient(vit, lambda *inputs: vit.encode(*inputs).cls)
    with torch.autocast("cuda", torch.float16, enabled=half):
        found = gate_gradient(vit.cuda(), lambda *inputs: vit.encode(*inputs).cls)
    torch.testing.assert_close(
        found.cpu(), expected, rtol=0, atol=0.05 * expected.abs().max().item()
    )


def test_training_in_bf16_on_a_cpu_avoids_the_slow_kernel_and_keeps_the_gradient(monkeypatch):
    vit = frozen_vit()
    expected = gate_gradient(vit, lambda *inputs: vit.encode(*inputs).cls)
    monkeypatch.setattr(F, "scaled_dot_product_attention", lambda *_, **__: pytest.fail("fused"))
    with torch.autocast("cpu", torch.bfloat16):
        found = gate_gradient(vit, lambda *inputs: vit.encode(*inputs).cls)
    torch.testing.assert_close(found, expected, rtol=0, atol=0.05 * expected.abs().max().item())
