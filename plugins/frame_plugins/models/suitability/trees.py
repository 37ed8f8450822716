"""scikit-learn's fitted trees as tensors, which are stored and run without it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from frame_wildlife.suitability import Fitted


class Trees(Fitted):
    """The base of a forest. Nodes are numbered through all trees, and a leaf leads to itself."""

    roots: Tensor
    feature: Tensor
    threshold: Tensor
    branches: Tensor
    levels: Tensor

    def __init__(self, count: int) -> None:
        super().__init__()
        self.register_buffer("roots", torch.zeros(count, dtype=torch.int32))
        self.register_buffer("feature", torch.zeros(1, dtype=torch.int32))
        self.register_buffer("threshold", torch.zeros(1))
        self.register_buffer("branches", torch.zeros(2, dtype=torch.int32))
        self.register_buffer("levels", torch.zeros(0))  # As long as the deepest tree.

    def keep(self, trees: Sequence[Any]) -> None:
        """Take the `tree_` of each fitted estimator."""
        roots = np.cumsum([0, *(tree.node_count for tree in trees)])
        branches = []
        for root, tree in zip(roots, trees, strict=False):
            pairs = np.stack([tree.children_left, tree.children_right], 1)
            branches.append(root + np.where(pairs < 0, np.arange(len(pairs))[:, None], pairs))
        feature = np.concatenate([tree.feature.clip(0) for tree in trees])
        exact = np.concatenate([tree.threshold for tree in trees])
        rounded = exact.astype(np.float32)  # Downwards, or a value just above would turn left.
        self.threshold = torch.tensor(
            np.where(rounded > exact, np.nextafter(rounded, -np.inf), rounded)
        )
        self.roots, self.feature = torch.tensor(roots[:-1]).int(), torch.tensor(feature).int()
        self.branches = torch.tensor(np.concatenate(branches)).int().flatten()
        self.levels = torch.zeros(max(tree.max_depth for tree in trees))

    def leaves(self, values: Tensor) -> Tensor:
        """[B, trees]: the node where each row of `values` [B, C] ends."""
        rows, width = values.shape
        nodes, flat = self.roots.repeat(rows), values.flatten()
        starts = torch.arange(rows, dtype=torch.int32, device=values.device)[:, None] * width
        starts = starts.expand(-1, len(self.roots)).flatten()
        for _ in range(len(self.levels)):
            asked = flat.index_select(0, self.feature.index_select(0, nodes) + starts)
            right = asked > self.threshold.index_select(0, nodes)
            nodes = self.branches.index_select(0, 2 * nodes + right.int())
        return nodes.reshape(rows, -1)
