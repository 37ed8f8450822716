"""The search of a split in memory, for an evaluator."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy import sparse

import frame
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.search.encounters import EncounterRule
from frame_wildlife.search.gallery import Album, Gallery
from frame_wildlife.search.gather import Search
from frame_wildlife.search.group import among_each_other
from frame_wildlife.search.identify import Identifier
from frame_wildlife.search.recipe import Parts
from frame_wildlife.search.shelves import MemoryShelf, Picture
from frame_wildlife.search.trials import without_names

KEPT = 200
TIES = 1e-3
"""The weight of the embeddings' cosine, which orders the photos that the search has left over."""


def similarities_by(
    parts: Parts,
    photos: Sequence[Sighting],
    picture: Callable[[int], Picture],
    embeddings: np.ndarray,
    searched: np.ndarray | None,
    fit: bool,
) -> Callable[[], Iterator[np.ndarray]]:
    """A function that goes through the rows of the photos' square matrix of scores.

    Their keys are their numbers. If only some are `searched`, each looks among those, as a query
    does in a catalogue. Otherwise each two get the mean of their scores for each other. The names
    are read only to `fit` the weights.
    """
    shelf = MemoryShelf(lambda key: picture(int(key)), lambda keys: embeddings[[*map(int, keys)]])
    album, rule = Album(shelf, parts.describers), EncounterRule()
    columns = np.arange(len(photos)) if searched is None else np.flatnonzero(searched)
    gallery = [photos[column] for column in columns.tolist()]
    if fit:
        identifier = Identifier(parts.clues, album, gallery, rule)
        search, fusion = identifier.search, identifier.fusion
    else:
        search = Search(parts.clues, Gallery(album, [each.photo for each in gallery]))
        search.describe()
        fusion = without_names(search)[0]
    search.describe(each.photo for each in photos)

    matrix = sparse.lil_array((len(photos), len(photos)), dtype=np.float32)
    for row, searches in enumerate(
        frame.track(among_each_other(search, photos, gallery, rule), "Matching", len(photos))
    ):
        for found in searches:
            scores = fusion.by_photo(found)
            if fit and searched is not None:  # An individual's best photo stands for it.
                _, standing, totals = fusion.ranked(found, search.crowds)
                scores[standing] = totals
            best = np.argsort(-scores, kind="stable")[:KEPT]
            matrix[row, columns[found.photos[best]]] = scores[best] - scores[best].min(initial=0)
    scored = sparse.csr_array(matrix if searched is not None else (matrix + matrix.T) / 2)
    highest = scored.max() + 1

    def rows() -> Iterator[np.ndarray]:
        for number, vector in enumerate(embeddings):
            row = scored[[number]].toarray()[0] + TIES * (embeddings @ vector)
            row[number] = highest
            yield row

    return rows
