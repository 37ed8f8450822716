"""A ridge logistic regression for each species, fitted to all at once."""

import torch
from torch import Tensor
from torch.nn import functional as F

ITERATIONS = 30


def ridge_logistic(
    features: Tensor, present: Tensor, absent: Tensor, penalty: float, iterations: int = ITERATIONS
) -> tuple[Tensor, Tensor]:
    """Weights [F, S] and biases [S] of a balanced logistic regression for each species at once."""
    counts = present.sum(0).clamp(min=1)
    positive = present / counts
    total = positive + absent / absent.sum(0).clamp(min=1)
    # Along principal axes, each scaled by its curvature, L-BFGS needs few steps.
    mean = features.mean(0)
    variance, axes = torch.linalg.eigh((features - mean).T @ (features - mean) / len(features))
    design = F.pad((features - mean) @ axes, (0, 1), value=1)
    ridge = F.pad((penalty / counts).expand(len(axes), -1), (0, 0, 0, 1))
    step = (0.4 * F.pad(variance.clamp(min=0), (0, 1), value=1)[:, None] + ridge).rsqrt()
    scaled = torch.zeros_like(step, requires_grad=True)

    @torch.no_grad()
    def loss() -> Tensor:
        weight = scaled * step
        logits = design @ weight
        scaled.grad = (design.T @ (total * logits.sigmoid() - positive) + ridge * weight) * step
        fit = (total * F.softplus(logits) - positive * logits).sum()
        return fit + (ridge * weight.square()).sum() / 2

    optimizer = torch.optim.LBFGS(
        [scaled], max_iter=iterations, history_size=8, line_search_fn="strong_wolfe"
    )
    optimizer.step(loss)
    found = scaled.detach() * step
    weight = axes @ found[:-1]
    return weight, found[-1] - mean @ weight
