"""A whole task in one file: are there more ones than zeros in a row of bits?"""

import os
from pathlib import Path

import pandas as pd
import torch
from torch import nn

import frame


class Bits(frame.Dataset):
    def __init__(self, *, length: int = 7):
        self.bits = torch.arange(2**length)[:, None] >> torch.arange(length) & 1
        splits = ["test" if row % 5 == 0 else "train" for row in range(2**length)]
        self.table = pd.DataFrame({"id": range(2**length), "split": splits})

    def __getitem__(self, row):
        bits = self.bits[row].float()
        return {"bits": bits - 0.5, "label": bits.mean().round().long()}


class Shuffled:
    per_sample = True

    def __call__(self, sample):
        if folder := os.environ.get("READERS_FOLDER"):
            Path(folder, str(os.getpid())).touch()
        return sample | {"bits": sample["bits"][torch.randperm(len(sample["bits"]))]}


class Vote(nn.Module):
    def __init__(self, shapes):
        super().__init__()
        self.linear = nn.Linear(shapes["bits"][0], 2)

    def forward(self, batch):
        return {"logits": self.linear(batch["bits"])}


class Draws:
    def __init__(self, table):
        self.rows = len(table)

    def __len__(self):
        return 20

    def batches(self, rng):
        return rng.integers(self.rows, size=(len(self), 16))


class Accuracy:
    def __init__(self):
        self.hits = []

    def update(self, outputs, batch):
        self.hits += (outputs["logits"].argmax(1) == batch["label"]).tolist()

    def compute(self):
        return {"accuracy": sum(self.hits) / len(self.hits)}


def descent(parameters, *, lr: float):
    return torch.optim.SGD(parameters.values(), lr)


def frame_datasets():
    return {"bits": Bits}


def frame_augmentations():
    return {"shuffled": Shuffled}


def frame_models():
    return {"vote": Vote}


def frame_losses():
    return {"surprise": nn.CrossEntropyLoss}


def frame_samplers():
    return {"draws": Draws}


def frame_optimizers():
    return {"descent": descent}


def frame_evaluators():
    return {"accuracy": Accuracy}
