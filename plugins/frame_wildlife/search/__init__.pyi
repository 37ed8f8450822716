from .body import Body, blur, body_of, halved
from .bursts import near_copies
from .contracts import Clue, Describer, Evidence, Marks, Proposals
from .gallery import Gallery, Subject
from .index import Codebook, Index
from .ranking import METRICS, Ranking, ScoringProtocol, scores_of
from .recipe import Clues, Identification
from .splits import similarities_by
from .verify import agreement, inliers
from .warp import Canvas, pattern_of

__all__ = [
    "METRICS",
    "Body",
    "Canvas",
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
    "Ranking",
    "ScoringProtocol",
    "Subject",
    "agreement",
    "blur",
    "body_of",
    "halved",
    "inliers",
    "near_copies",
    "pattern_of",
    "scores_of",
    "similarities_by",
]
