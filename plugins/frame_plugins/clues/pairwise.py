import numpy as np
from pydantic import PositiveInt

from frame import Factory
from frame_wildlife.nn import Features, Matcher
from frame_wildlife.search import Evidence, Subject


class Pairwise:
    """The points that a `matcher` finds in a pair of pictures, for the best `shortlist` photos."""

    def __init__(self, *, matcher: Factory[Matcher], shortlist: PositiveInt = 20) -> None:
        self.matcher, self.shortlist = matcher(), shortlist
        self.signature = f"pairwise 1: {self.matcher.signature} {shortlist}"

    def score(self, query: Subject, other: Subject, matches: np.ndarray) -> Evidence:
        points = self.matcher.match(self._features(query), self._features(other))
        return Evidence(np.sqrt(len(points)), points)  # The root draws in a long tail.

    def _features(self, subject: Subject) -> Features:
        kind = f"features of {self.matcher.signature}"
        return subject.kept(kind, lambda: self.matcher.describe(subject.picture()))
