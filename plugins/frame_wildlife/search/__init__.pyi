from .body import Body, blur, body_of, halved
from .contracts import Clue, Describer, Evidence, Marks, Proposals
from .gallery import Gallery, Subject
from .index import Codebook, Index
from .recipe import Clues, Identification
from .splits import similarities_by
from .verify import agreement, inliers

__all__ = [
    "Body",
    "Clue",
    "Clues",
    "Codebook",
    "Describer",
    "Evidence",
    "Gallery",
    "Identification",
    "Index",
    "Marks",
    "Proposals",
    "Subject",
    "agreement",
    "blur",
    "body_of",
    "halved",
    "inliers",
    "similarities_by",
]
