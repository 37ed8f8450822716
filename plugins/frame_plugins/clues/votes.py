import math
from hashlib import sha256
from typing import Annotated
from weakref import WeakKeyDictionary

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveInt

from frame_wildlife.search import Codebook, Gallery, Index, Proposals, Subject, agreement, inliers

Arrays = dict[str, np.ndarray]

SAMPLE = 150
GROWTH = 3
"""The index is fitted again for a gallery of so many times the photos."""
STRONGEST = 100
"""Of the matches with one photo, so many are checked."""


class Votes:
    """Each point of a `describer` votes for the photos that hold its nearest `neighbours`.

    A vote counts by how distinctive the match is (LNBNN), and by how far it agrees with the photo's
    other votes on one pose. It searches the whole gallery, and proposes `shortlist` photos.

    Descriptors are shortened to `width` numbers, and each is compared with `read` others. `place`
    is what a point's place on the body counts for each 100 pixels, for upright animals. With
    `strict`, the points' directions and sizes are precise, and must agree too.
    """

    def __init__(
        self,
        *,
        describer: str,
        shortlist: PositiveInt = 20,
        neighbours: Annotated[int, Field(ge=2)] = 16,
        width: Annotated[int, Field(ge=4, multiple_of=2)] = 48,
        read: PositiveInt = 448,
        place: NonNegativeFloat = 0,
        strict: bool = True,
    ) -> None:
        self.describer, self.shortlist, self.neighbours = describer, shortlist, neighbours
        self.width, self.read, self.place, self.strict = width, read, place, strict
        self.signature = f"votes 1: {shortlist} {neighbours} {width} {read} {place} {strict}"
        self._indexes: WeakKeyDictionary[Gallery, tuple[Arrays, Index]] = WeakKeyDictionary()

    def propose(self, query: Subject, gallery: Gallery, shown: np.ndarray) -> Proposals:
        marks, checked = query.marks(self.describer), []
        photos, weights, ours, theirs = self._votes(query, gallery, shown)
        voted, starts, counts = np.unique(photos, return_index=True, return_counts=True)
        totals = np.add.reduceat(weights, starts) * (counts >= 4) if len(voted) else counts
        for at in np.argsort(-totals, kind="stable")[: min(2 * self.shortlist, (totals > 0).sum())]:
            rows = slice(starts[at], starts[at] + min(counts[at], STRONGEST))
            other = gallery[voted[at]]
            here, there = marks.points[ours[rows]], other.marks(self.describer).points[theirs[rows]]
            agreeing = agreement(here, there, self.strict)
            score = float(weights[rows] @ agreeing @ weights[rows]) ** 0.25  # It has a long tail.
            checked.append((score, int(voted[at]), other, here, there, weights[rows], agreeing))
        best, matches = sorted(checked, key=lambda each: -each[0])[: self.shortlist], {}
        for _, photo, other, here, there, own, agreeing in best:
            kept = inliers(here, there, own, agreeing)
            ends = (
                query.outline.in_picture(here[kept, :2]),
                other.outline.in_picture(there[kept, :2]),
            )
            matches[photo] = np.hstack(ends)
        return Proposals(np.array(list(matches), int), np.array([e[0] for e in best]), matches)

    def _votes(self, query: Subject, gallery: Gallery, shown: np.ndarray) -> tuple[np.ndarray, ...]:
        """Their photos, weights, and points in both. By photo, with the strongest first."""
        marks, describer = query.marks(self.describer), gallery.album.describers[self.describer]
        if not (count := len(marks.points)):
            return (np.empty(0, int),) * 4
        if gallery not in self._indexes:
            self._indexes[gallery] = self._indexed(gallery, marks.descriptors.shape[1])
        fitted, index = self._indexes[gallery]
        views = marks.descriptors[None]
        if variants := getattr(describer, "variants", None):
            views = np.concatenate([views, variants(marks)])
        vectors = self._short(fitted, query, views).swapaxes(0, 1).reshape(count * len(views), -1)
        found = index.nearest(vectors, self.neighbours, self.read, shown)
        nearest = found.distances.reshape(count, -1).argsort(axis=1)[:, : self.neighbours]
        distances, photos, theirs = (
            np.take_along_axis(each.reshape(count, -1), nearest, 1) for each in found
        )
        weights = (
            distances.max(1, keepdims=True, initial=0, where=np.isfinite(distances)) - distances
        )
        ours, columns = np.nonzero(weights > 0)
        _, first = np.unique(ours * len(gallery) + photos[ours, columns], return_index=True)
        at = ours[first], columns[first]  # A point votes once for a photo.
        order = np.lexsort((-weights[at], photos[at]))
        return photos[at][order], weights[at][order].astype("f4"), at[0][order], theirs[at][order]

    def _indexed(self, gallery: Gallery, width: int) -> tuple[Arrays, Index]:
        size = GROWTH ** math.ceil(math.log(len(gallery), GROWTH) + 1e-9)
        source = gallery.album.describers[self.describer].signature
        kind = f"index 1 of {source}: {self.width} {self.place} {size}"
        fitted = gallery.shared(kind, lambda: self._fit(gallery, width, size))
        codebook = Codebook(fitted["steps"], fitted["centres"])

        def entry(subject: Subject) -> Arrays:
            return codebook.file(self._short(fitted, subject, subject.marks(self.describer)[1]))

        # Named by its codebook, so that a command which runs meanwhile cannot mix two.
        filed = f"{kind} {sha256(fitted['centres'].tobytes()).hexdigest()[:12]}"
        return fitted, Index(codebook, lambda: gallery.each(filed, entry))

    def _fit(self, gallery: Gallery, width: int, size: int) -> Arrays:
        """Without names, on photos from all over the gallery."""
        numbers = np.linspace(0, len(gallery) - 1, min(len(gallery), SAMPLE)).astype(int)
        sample = [(gallery[n], gallery[n].marks(self.describer).descriptors) for n in numbers]
        some = _unit(np.concatenate([each[::2] for _, each in sample] + [np.ones((1, width))]))
        mean = some.mean(axis=0)
        variances, axes = np.linalg.eigh((some - mean).T @ (some - mean) / len(some))
        # Half whitened: full whitening would raise the noise to the level of the marks.
        axes = (axes / (variances.clip(0) + 1e-6) ** 0.25)[:, ::-1][
            :, : self.width - 2 * bool(self.place)
        ]
        fitted = {"mean": mean, "axes": np.pad(axes, [(0, 0), (0, axes.shape[1] % 2)])}
        vectors = np.concatenate([self._short(fitted, *each) for each in sample])
        vectors = np.pad(vectors, [(0, 1), (0, 0)])  # Blank photos have no points.
        return fitted | Codebook.fit(vectors, len(vectors) / len(sample) * size / 2)._asdict()

    def _short(self, fitted: Arrays, subject: Subject, descriptors: np.ndarray) -> np.ndarray:
        """[..., N, width], for descriptors [..., N, D]."""
        short = _unit((_unit(descriptors) - fitted["mean"]) @ fitted["axes"])
        if not self.place:
            return short
        places = (subject.marks(self.describer).points[:, :2] - subject.outline.centre) / 100
        places = np.broadcast_to(self.place * places, (*short.shape[:-1], 2))
        return np.concatenate([short, places], axis=-1, dtype=np.float32)


def _unit(vectors: np.ndarray) -> np.ndarray:
    vectors = vectors.astype(np.float32)
    return vectors / (np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None] + 1e-9)
