import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from PIL import Image
from pydantic import PositiveInt
from torch import Tensor

import frame

FOLDERS = {"bounding_box_train": "train", "bounding_box_test": "test", "query": "test"}
NAME = re.compile(r"(?P<identity>\d+)_c(?P<camera>\d+)")


class MarketLayout(frame.Dataset):
    """Photos named ID_cCAMERA*.jpg, in bounding_box_train, bounding_box_test and query.

    The last two are scored together. Identity 0 marks a distractor, which has no label.
    """

    task = "reid"
    id_column = "path"
    label_column = "identity"

    def __init__(
        self, fitted: dict[str, Any] | None, *, path: Path, size: PositiveInt = 112
    ) -> None:
        self.root, self.size = path, size
        rows, problems = [], []
        for folder, split in FOLDERS.items():
            for file in sorted(path.glob(f"{folder}/*.jpg")):
                name = f"{folder}/{file.name}"
                if not (match := NAME.match(file.name)):
                    problems.append(frame.Problem(name, None, "is not named ID_cCAMERA*.jpg"))
                elif int(match["identity"]):
                    rows.append((name, match["identity"], match["camera"], split))
                else:
                    rows.append((name, "", match["camera"], ""))
        if not rows:
            raise frame.FrameError(f"{path} holds no bounding_box_train/ID_cCAMERA*.jpg")
        self.table = pd.DataFrame(rows, columns=["path", "identity", "camera", "split"])
        self.problems = problems

        names = self.table["identity"]
        trained = sorted(set(names[self.table["split"] == "train"]))
        self.facts = fitted or {"labels": trained, "classes": len(trained)}
        known = self.facts["labels"]
        # Strangers are numbered after the classes, and a photo with no identity gets -1.
        self.numbers = pd.Index([*known, *sorted(set(names) - {*known, ""})]).get_indexer(names)

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return (path / "bounding_box_train").is_dir()

    def __getitem__(self, row: int) -> dict[str, Tensor]:
        name = self.table["path"].iat[row]
        try:
            with Image.open(self.root / name) as image:
                pixels = np.array(image.convert("RGB").resize((self.size, self.size)))
        except OSError as error:
            raise frame.Unreadable(frame.Problem(name, None, f"cannot be read: {error}")) from error
        rgb = torch.from_numpy(pixels).permute(2, 0, 1)
        return {"rgb": rgb, "label": torch.tensor(self.numbers[row])}
