"""A method whose score on `val` peaks at x = 0.3 with the shape `round`, and on `test` at 0.9."""

import math
import os
import signal
from pathlib import Path

import pandas as pd
import torch
from torch import nn

import frame

SPLITS = ["train", "train", "val", "test"]


def log(text):
    with Path("reads.log").open("a") as file:
        print(text, file=file)


class Rows(frame.Dataset):
    def __init__(self, seed, *, turn: int = 0, fold: int = 0):
        self.fold = fold
        splits = [SPLITS[(row + seed + turn) % 4] for row in range(4)]
        self.table = pd.DataFrame({"id": range(4), "split": splits})

    def __getitem__(self, row):
        log(split := self.table["split"][row])
        peak = 0.9 if split == "test" else 0.3 + self.fold
        return {"peak": torch.tensor(peak), "label": torch.tensor(0)}


class Hill(nn.Module):
    def __init__(self, *, x: float = 0.5, shape: str = "round", idle: int = 1, cliff: float = 9):
        super().__init__()
        self.x, self.bonus = x, 0.1 * (shape == "round")
        self.logits = nn.Parameter(torch.full([2], math.nan if x > cliff else 0.0))

    def forward(self, batch):
        height = self.bonus - (self.x - batch["peak"]).abs()
        return {"logits": self.logits.expand(len(height), -1), "height": height}


class Height:
    def update(self, outputs, batch):
        self.height = outputs["height"].mean().item()

    def compute(self):
        return {"height": self.height, "error": -self.height}


def frame_datasets():
    return {"rows": Rows}


def frame_models():
    return {"hill": Hill}


def frame_evaluators():
    return {"height": Height}


def frame_event(event):
    if event.name in ("started", "epoch"):
        log(f"{event.name} {event.folder.name}")
    if event.name == "epoch" and Path(f"kill {event.folder.name}").exists():
        Path(f"kill {event.folder.name}").unlink()
        os.kill(os.getpid(), signal.SIGKILL)
