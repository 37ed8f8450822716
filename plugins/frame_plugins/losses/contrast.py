"""Supervised contrastive losses."""

import torch
from pydantic import PositiveFloat
from torch import Tensor, nn
from torch.nn import functional as F


class TwoWayContrast(nn.Module):
    """Each image picks its identity's texts out of the batch, and each text its images (CLIP-ReID).

    Scores are dot products over `temperature`. The two directions are summed.
    """

    def __init__(self, *, temperature: PositiveFloat = 1.0) -> None:
        super().__init__()
        self.temperature = temperature

    def forward(self, image: Tensor, text: Tensor, label: Tensor) -> Tensor:
        scores = image @ text.T / self.temperature
        target = F.normalize((label[:, None] == label).float(), p=1)
        return F.cross_entropy(scores, target) + F.cross_entropy(scores.T, target)


class PatchContrast(nn.Module):
    """Make each patch of [B, N, D] like the same patch in its identity's other photos (PHA).

    It is softplus(mean cosine with strangers − mean cosine with matches), averaged over patches.
    Photos that lack a match or a stranger are left out.
    """

    def forward(self, patches: Tensor, label: Tensor) -> Tensor:
        unit = F.normalize(patches, dim=2).transpose(0, 1)
        same = label[:, None] == label
        matches = same & ~torch.eye(len(label), dtype=torch.bool, device=label.device)
        signed = F.normalize((~same).float(), p=1) - F.normalize(matches.float(), p=1)
        losses = F.softplus((unit @ unit.mT * signed).sum(2)).mean(0)
        usable = matches.any(1) & ~same.all(1)
        return (losses * usable).sum() / usable.sum().clamp_min(1)


class PointContrast(nn.Module):
    """Each point picks its partner out of the batch, among those of other animals (InfoNCE).

    Scores are cosines over `temperature`. A low one leaves only the nearest wrong points to count.
    """

    def __init__(self, *, temperature: PositiveFloat = 0.1) -> None:
        super().__init__()
        self.temperature = temperature

    def forward(self, embedding: Tensor, partner: Tensor, label: Tensor) -> Tensor:
        own = torch.arange(len(label), device=label.device)
        # Another point of the same animal may be this very point, in a third photo.
        doubtful = (label[:, None] == label) & (own[:, None] != own)
        scores = (embedding @ partner.T / self.temperature).masked_fill(doubtful, -torch.inf)
        return (F.cross_entropy(scores, own) + F.cross_entropy(scores.T, own)) / 2
