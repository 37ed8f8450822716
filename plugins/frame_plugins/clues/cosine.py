import numpy as np

from frame_wildlife.search import Gallery, Proposals, Subject


class Cosine:
    """How alike the model's embeddings of two photos are. It scores every photo."""

    signature = "cosine 1"

    def propose(self, query: Subject, gallery: Gallery, shown: np.ndarray) -> Proposals:
        return Proposals(np.flatnonzero(shown), (gallery.embeddings @ query.embedding)[shown])
