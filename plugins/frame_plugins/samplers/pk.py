"""P × K sampling."""

import numpy as np
from pydantic import PositiveInt

from frame import FrameError, note


class PK:
    """Batches of several `identities`, with `per_identity` photos of each.

    An epoch has `batches` batches, or else as many photos as the training split. Identities take
    turns, and so do each one's photos.
    """

    def __init__(
        self,
        targets: np.ndarray,
        *,
        identities: PositiveInt = 8,
        per_identity: PositiveInt = 4,
        batches: PositiveInt | None = None,
    ) -> None:
        counts = np.bincount(targets[targets >= 0])
        labelled = np.argsort(targets, kind="stable")[(targets < 0).sum() :]
        self.members = np.split(labelled, counts.cumsum()[:-1])
        if len(counts) < 2:
            raise FrameError("training needs two identities or more, and the split 'train' has one")
        if len(counts) < identities:
            note(
                f"Only {len(counts)} identities train, so a batch holds those and not {identities}."
            )
        if counts.max() == 1:
            note("Each training identity has one photo, so its matches are augmented copies.")
        self.identities, self.per_identity = min(identities, len(counts)), per_identity
        self.count = batches or max(1, len(labelled) // (self.identities * per_identity))

    def __len__(self) -> int:
        return self.count

    def batches(self, rng: np.random.Generator) -> list[list[int]]:
        identities = Turns(np.arange(len(self.members)), rng)
        photos = [Turns(members, rng) for members in self.members]
        return [
            [
                row
                for one in identities.take(self.identities)
                for row in photos[one].take(self.per_identity)
            ]
            for _ in range(self.count)
        ]


class Turns:
    """Deals items in shuffled rounds. A hand repeats an item only if there are too few."""

    def __init__(self, items: np.ndarray, rng: np.random.Generator) -> None:
        self.items, self.rng = items, rng
        self.left: list[int] = []

    def take(self, count: int) -> list[int]:
        hand: list[int] = []
        while len(hand) < count:
            if not self.left:
                shuffled = self.rng.permutation(self.items).tolist()
                self.left = sorted(shuffled, key=lambda item: item not in hand)
            hand.append(self.left.pop())
        return hand
