from hashlib import sha256
from pathlib import Path

import numpy as np
import torch

import frame
from frame_wildlife.learning import patches_at
from frame_wildlife.search import Body, Marks


class Learnt:
    """The points and the pattern of another describer, with descriptors that a `run` has learnt.

    The run is one of the recipe `marks`, and says which describer that is.
    """

    def __init__(self, registry: frame.Registry, *, run: Path) -> None:
        trained = frame.load(run, plugins=registry.sources)
        if "learnt_from" not in trained.facts:
            raise frame.FrameError(f"{run} has learnt no marks; train it with `frame run marks`")
        self.points_from = trained.facts["describer"]
        self.learnt_from = frozenset(trained.facts["learnt_from"])
        self.finder, self.model = registry.build("describer", self.points_from), trained.model.cpu()
        digest = sha256((run / "model.safetensors").read_bytes()).hexdigest()[:16]
        self.signature = f"learnt 1: {digest} of {self.finder.signature}"

    @torch.no_grad()
    def describe(self, body: Body) -> Marks:
        marks = self.finder.describe(body)
        patches = torch.from_numpy(patches_at(marks, np.array(body.mask.shape[::-1]))) / 255
        vectors = self.model({"rgb": patches})["embedding"].numpy()
        peaks = abs(vectors).max(axis=1, keepdims=True) + 1e-9
        return marks._replace(descriptors=(127 * vectors / peaks).round().astype(np.int8))
