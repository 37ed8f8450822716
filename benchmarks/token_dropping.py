"""A DViT training step at 224 px on a quarter of the tokens, against all of them."""

import torch
from timing import compare

import frame

SHAPES = {"rgb": [3, 224, 224], "nir": [1, 224, 224], "context": [8]}
BATCH = 8
WHOLE_VIT = ["model.backbone={weights: random, blocks: null, frozen: null}"]


def stepper(*overrides: str):
    spec = frame.resolve("dvit_daf_b", [*WHOLE_VIT, *overrides])["model"]
    model = frame.Registry().build("model", spec, shapes=SHAPES, classes=58)
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    batch = {key: torch.rand(BATCH, *shape) for key, shape in SHAPES.items()}

    def step() -> None:
        logits = model(batch)["logits"]
        torch.nn.functional.cross_entropy(logits, torch.arange(BATCH)).backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


if __name__ == "__main__":
    compare("DViT step at 25% of the tokens", stepper(), stepper("model.selector=null"), rounds=3)
