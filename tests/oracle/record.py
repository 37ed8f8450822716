"""Record one training step of AdaFreq's released code, for test_authors.py.

    pip install bytecode
    PYTHONPATH=tests:CLONE python -m oracle.record

CLONE holds JigglypuffStitch/AdaFreq at c280387. Its files run unchanged, as a ViT-Tiny on a CPU.
"""

import json
from functools import partial
from pathlib import Path
from types import SimpleNamespace as Keys
from unittest.mock import patch

import cv2
import numpy as np
import torch
from oracle import setting
from torch import nn

moved, fftn = torch.Tensor.to, np.fft.fftn
torch.Tensor.cuda = lambda tensor: tensor
torch.Tensor.to = lambda tensor, *to, **more: tensor if "cuda" in to else moved(tensor, *to, **more)
# It was written for numpy 1, which had `int` and transformed only in doubles.
np.int, np.fft.fft2 = int, lambda image: fftn(image.astype(float))
np.fft.fftn = np.fft.fft2
# It cuts its view to bytes twice. OpenCV's grey has only singles, whose rounding moves some pixels
# by a level, and differs between processors.
converted, LUMA = cv2.cvtColor, [0.299, 0.587, 0.114]
cv2.cvtColor = lambda image, to: image @ LUMA if to == cv2.COLOR_RGB2GRAY else converted(image, to)


def their_model(keys):
    from model.backbones.vit_pytorch import TransReID
    from model.make_model import build_transformer_Adafreq

    sizes = {"embed_dim": setting.WIDTH, "num_heads": setting.HEADS, "qkv_bias": True}
    tiny = partial(TransReID, norm_layer=partial(nn.LayerNorm, eps=1e-6), **sizes)
    model = build_transformer_Adafreq(setting.CLASSES, 0, 0, keys, {"tiny": tiny})
    for end in ("", "_1"):  # Their widths are fixed at ViT-B's.
        setattr(model, f"bottleneck{end}", nn.BatchNorm1d(setting.WIDTH))
        setattr(model, f"classifier{end}", nn.Linear(setting.WIDTH, setting.CLASSES, bias=False))
        getattr(model, f"bottleneck{end}").bias.requires_grad_(False)
    for name, tensor in model.named_parameters():
        tensor.data = setting.weight(name, tensor.shape) * tensor.requires_grad
    return model.double().train()


def main():
    from loss.make_loss import make_loss
    from processor.high_fre import HighFrequencyFilter

    model = Keys(
        **dict.fromkeys(["LAST_STRIDE", "PRETRAIN_PATH", "NAME", "PRETRAIN_CHOICE", "COS_LAYER"]),
        **dict.fromkeys(["NECK", "SIE_CAMERA", "SIE_VIEW", "SIE_COE", "ID_LOSS_TYPE"]),
        **dict.fromkeys(["JPM", "NO_MARGIN", "ID_LOSS_WEIGHT", "TRIPLET_LOSS_WEIGHT"], 1),
        TRANSFORMER_TYPE="tiny",
        STRIDE_SIZE=[12, 12],
        DROP_PATH=0,
        METRIC_LOSS_TYPE="triplet",
        IF_LABELSMOOTH="off",
    )
    keys = Keys(
        MODEL=model,
        INPUT=Keys(SIZE_TRAIN=[setting.SIDE] * 2),
        TEST=Keys(NECK_FEAT="after"),
        DATALOADER=Keys(SAMPLER="softmax_triplet"),
    )
    photos, rng = 2 * setting.photos().double() - 1, np.random.default_rng(0)
    draws, centres = rng.random(len(photos)), rng.integers(setting.SIDE, size=(len(photos), 2))
    with (
        patch("numpy.random.beta", side_effect=draws),
        patch("numpy.random.randint", side_effect=centres.ravel()),
    ):
        views = torch.stack(HighFrequencyFilter().apply_filter(photos))

    network, kept = their_model(keys), []
    network.base.register_forward_pre_hook(
        lambda _, __, given: kept.append(given["atten"]), with_kwargs=True
    )
    loss = make_loss(keys, setting.CLASSES)[0](*network(photos, views.double()), setting.LABELS)
    loss.backward()
    gradients = {n: p.grad for n, p in network.named_parameters() if p.grad is not None}
    found = {
        "shares": (1 - draws / 2).tolist(),
        "centres": centres.tolist(),
        "views": setting.probed("views", views),
        "kept": (kept[1][:, :-1] - 1).tolist(),
        "loss": loss.item(),
        **{f"gradient of {name}": setting.probed(name, each) for name, each in gradients.items()},
    }
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(each)}" for key, each in found.items())
    Path(__file__).with_name("recorded.json").write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
