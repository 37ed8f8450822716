"""A task with no images, whose runs take milliseconds. It can harm its own process on request."""

import os
import signal
from pathlib import Path

import pandas as pd
import torch
from torch import nn

import frame


class Points(frame.Dataset):
    def __init__(self, *, count: int = 96, bad_row: int | None = None):
        self.x = torch.randn(count, 6, generator=torch.Generator().manual_seed(0))
        labels = (self.x[:, 0] > 0).long() + 2 * (self.x[:, 1] > 0)
        splits = ["test" if row % 4 == 0 else "train" for row in range(count)]
        self.table = pd.DataFrame({"id": range(count), "label": labels, "split": splits})
        self.facts, self.bad_row = {"classes": 4}, bad_row

    def __getitem__(self, row):
        if row == self.bad_row:
            raise frame.Unreadable(frame.Problem("points", row, "smudged"))
        return {"x": self.x[row], "label": torch.tensor(self.table["label"][row])}


class Jitter:
    per_sample = True

    def __call__(self, sample):
        return sample | {"x": sample["x"] + 0.05 * torch.randn(6)}


class Net(nn.Module):
    def __init__(self, classes, *, dropout: float = 0.0, norm: bool = False, width: int = 16):
        super().__init__()
        self.body = nn.Sequential(
            nn.Linear(6, width),
            nn.BatchNorm1d(width) if norm else nn.Identity(),
            nn.Dropout(dropout),
        )
        self.head = nn.Linear(width, classes)
        self.steps = 0

    def set_progress(self, progress):
        self.steps += 1
        number, step, rank = os.environ.get("TOY_SIGNAL", "0 0 0").split()
        if self.steps == int(step) and os.environ.get("RANK", "0") == rank:
            os.kill(os.getpid(), signal.Signals[number])

    def forward(self, batch):
        feature = self.body(batch["x"]).tanh()
        return {"embedding": feature, "logits": self.head(feature)}


def frame_datasets():
    return {"points": Points}


def frame_augmentations():
    return {"jitter": Jitter}


def frame_models():
    return {"net": Net}


def frame_recipes():
    return {"toy": Path(__file__).with_name("toy.yaml")}
