"""Where a search's photos lie. A catalogue is one such shelf."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

import numpy as np
from PIL import Image, ImageOps

Picture = tuple[Image.Image, np.ndarray | None]
"""An upright RGB picture of one animal, and any mask, which spans it."""


class Shelf(Protocol):
    """Where pictures lie, and what was worked out from them is kept: a catalogue, or memory."""

    def picture(self, key: str) -> Picture: ...

    def embeddings(self, keys: Sequence[str]) -> np.ndarray:
        """[len(keys), D], of unit length."""

    def load(self, kind: str, key: str) -> bytes | None: ...

    def save(self, contents: Mapping[tuple[str, str], bytes]) -> None:
        """By kind and key."""

    def holding(self, kind: str) -> set[str]:
        """The keys that have something of this kind."""


class MemoryShelf:
    def __init__(
        self, picture: Callable[[str], Picture], embeddings: Callable[[Sequence[str]], np.ndarray]
    ) -> None:
        self.picture, self.embeddings = picture, embeddings
        self.contents: dict[tuple[str, str], bytes] = {}

    def load(self, kind: str, key: str) -> bytes | None:
        return self.contents.get((kind, key))

    def save(self, contents: Mapping[tuple[str, str], bytes]) -> None:
        self.contents |= contents

    def holding(self, kind: str) -> set[str]:
        return {key for held, key in self.contents if held == kind}


class MirrorShelf:
    """Another shelf's photos as decoys: a mirror image looks like a coat, and is no animal's."""

    def __init__(self, shelf: Shelf) -> None:
        self.shelf, self.embeddings = shelf, shelf.embeddings

    def picture(self, key: str) -> Picture:
        image, mask = self.shelf.picture(key)
        return ImageOps.mirror(image), None if mask is None else mask[:, ::-1]

    def load(self, kind: str, key: str) -> bytes | None:
        return self.shelf.load(f"mirrored {kind}", key)

    def save(self, contents: Mapping[tuple[str, str], bytes]) -> None:
        self.shelf.save({(f"mirrored {kind}", key): each for (kind, key), each in contents.items()})

    def holding(self, kind: str) -> set[str]:
        return self.shelf.holding(f"mirrored {kind}")
