"""Ranking the named individuals for a photo, and giving it a verdict."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

import numpy as np

import frame
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.search import calibrate, group
from frame_wildlife.search.answers import Answer, Candidate, candidate, least_detail
from frame_wildlife.search.contracts import Clue
from frame_wildlife.search.encounters import EncounterRule, find_encounters
from frame_wildlife.search.fuse import Fusion
from frame_wildlife.search.gallery import Album, Gallery, Subject
from frame_wildlife.search.gather import Found, Search
from frame_wildlife.search.neighbours import side_by_side
from frame_wildlife.search.trials import Known, facing, run_trials, without_names

TRIALS = 120
RANKED = 20
AGREEING, NEAR = 3, 1
"""Photos agree if the individual that one puts first is among the other's first so many, and so
near in score to its very first."""

Searches = Sequence[tuple[Found, int]]
"""Each with the row of the named photo that was asked."""


class Identifier:
    """Among the `named` photos of an album. It weighs the clues and calibrates as it is made."""

    def __init__(
        self,
        clues: Mapping[str, Clue],
        album: Album,
        named: Sequence[Sighting],
        rule: EncounterRule,
        error_rate: float = 0.05,
        learnt_from: Collection[str] = (),
    ) -> None:
        gallery = Gallery(album, [each.photo for each in named])
        self.album, self.rule, self.error_rate = album, rule, error_rate
        self.known = Known(named, rule, gallery, learnt_from)
        self.search = Search(clues, gallery, self.known.individuals)
        self.fusion, self.thresholds = self._calibrated()
        """The thresholds for a photo with no side, and for one with a side."""

    def answer(self, asked: Sequence[Sighting], top: int = RANKED) -> list[Answer]:
        """A photo's verdict rests on its own evidence, as an encounter may hold several animals."""
        self.search.describe(each.photo for each in asked)
        shown = np.ones(len(self.known.named), bool)
        return [self._answer(each, shown, top) for each in frame.track(asked, "Matching")]

    def identify(self, asked: Sequence[Sighting], top: int = 5) -> list[Answer]:
        """The answers, with what the photos say of each other: their groups, and their order."""
        answers = self.answer(asked, max(top, RANKED))
        unknown = [each.sighting for each in answers if each.verdict in ("new", "review")]
        groups, _ = group.link(self.search, unknown, self.rule, self.fusion.weights)
        answers = [each._replace(group=groups.get(each.sighting.photo)) for each in answers]
        answers = doubt_unseen_sides(self.known.named, answers, self.error_rate)
        return [a._replace(candidates=a.candidates[:top]) for a in pooled(answers, self.rule)]

    def warm_up(self) -> None:
        """Have the clues work out what they keep of the gallery."""
        self.search.find(self.search.gallery[0], np.zeros(len(self.search.gallery), bool))

    def explanation(self) -> str:
        idle = [
            f"'{name}'"
            for name, asked in zip(self.search.clues, self.search.active, strict=True)
            if not asked
        ]
        dropped = f" These clues add nothing here, and were not asked: {', '.join(idle)}."
        seen = (~self.known.unseen).sum()
        learnt = f" The {seen:,} photos that a describer has learnt from were not counted."
        return self.thresholds[False].explanation + learnt * bool(seen) + dropped * bool(idle)

    def cross_check(self, rows: Sequence[int] | None = None) -> list[Answer]:
        """These named photos, or all, each searched for with its own encounter hidden."""
        known = self.known
        return [
            self._answer(known.named[row], known.apart_from(row), RANKED)
            for row in frame.track(range(len(known.named)) if rows is None else rows, "Matching")
        ]

    def _answer(self, asked: Sighting, shown: np.ndarray, top: int) -> Answer:
        query, individuals = self.album.subject(asked.photo), self.known.individuals
        found = self._from_side(self.search.find(query, shown), asked.side)
        present, rows, scores = self.fusion.ranked(found, individuals)
        ranked = [
            candidate(self.search, found, row, score)._replace(
                identity=self.known.names[individual]
            )
            for individual, row, score in zip(present[:top], rows, scores, strict=False)
        ]
        if len(ranked) < top:  # No clue speaks for the others, or they show their other side.
            for individual in np.setdiff1d(individuals, present)[: top - len(ranked)]:
                other = self.known.named[(individuals == individual).argmax()]
                ranked.append(Candidate(str(other.identity), other.photo, scores.min(initial=0)))
        thresholds = self.thresholds[bool(asked.side)]
        verdict = thresholds.verdict(*_first_two(scores), self._is_clear(query))
        if verdict == "known" and side_by_side(
            query.outline, self.album.subject(ranked[0].photo).outline, ranked[0].matches
        ):
            verdict = "review"
        return Answer(asked, ranked, verdict)

    def _from_side(self, found: Found, side: str | None) -> Found:
        """Sides are heeded after the search, so that scores are the same with and without them."""
        return found.only(facing(self.known.sides[found.photos], side))

    def _calibrated(self) -> tuple[Fusion, list[calibrate.Thresholds]]:
        search, known, individuals = self.search, self.known, self.known.individuals
        needed, trials = calibrate.trials_needed(self.error_rate), []
        if not (uncalibrated := calibrate.too_few(individuals[known.unseen], self.error_rate)):
            trials = run_trials(search, known, max(TRIALS, 4 * needed))
            tried = individuals[[each.row for each in trials]]
            uncalibrated = calibrate.too_few(tried, self.error_rate, calibrate.DISTINCT)
        if uncalibrated:
            search.describe()
            return without_names(search)[0], [uncalibrated] * 2
        strangers = [(each.stranger, each.row) for each in trials]
        returns = [(each.returning, each.row) for each in trials if each.returning]

        def with_sides(searches: Searches) -> Searches:
            return [(self._from_side(found, known.sides[row]), row) for found, row in searches]

        def can_return(row: int) -> bool:
            own = known.individuals == individuals[row]
            return (own & facing(known.sides, known.sides[row]))[
                known.encounters != known.encounters[row]
            ].any()

        findable = [(found, row) for found, row in returns if can_return(row)]
        fusion = Fusion.measured([found for found, _ in strangers], [found for found, _ in returns])
        owned = [(found, individuals[row]) for found, row in findable]
        fusion = fusion.fitted(owned, individuals, search.active)

        def outcomes(searches: Searches) -> calibrate.Outcomes:
            firsts = [_first_two(fusion.ranked(found, individuals)[2]) for found, _ in searches]
            best, second = np.reshape(firsts, (-1, 2)).T
            return calibrate.Outcomes(best, second, len({individuals[row] for _, row in searches}))

        def fitted(strange: Searches, returning: Searches) -> calibrate.Thresholds:
            clear = [each for each in returning if self._is_clear(search.gallery[each[1]])]
            return calibrate.fit_thresholds(outcomes(strange), outcomes(clear), self.error_rate)

        return fusion, [
            fitted(strangers, returns),
            fitted(with_sides(strangers), with_sides(findable)),
        ]

    def _is_clear(self, photo: Subject) -> bool:
        return photo.outline.detail[0] >= self._least_detail

    @cached_property
    def _least_detail(self) -> float:
        return least_detail(self.search.gallery)


def _first_two(scores: np.ndarray) -> tuple[float, float]:
    """Where fewer individuals were found, the rest have no evidence."""
    best, second, *_ = *scores[:2], *[scores.min(initial=0)] * 2
    return float(best), float(second)


def pooled(answers: Sequence[Answer], rule: EncounterRule) -> list[Answer]:
    """Order a doubtful photo's candidates with the help of the photos that were taken with it.

    Only those help that agree with it, none does in what is plainly a herd, and no verdict changes.
    """
    encounters = find_encounters([each.sighting for each in answers], rule)
    members = defaultdict(list)
    for each in answers:
        if encounters[each.sighting.photo].basis in ("given", "timed"):
            members[encounters[each.sighting.photo]].append(each)

    def helped(answer: Answer) -> Answer:
        others = members[encounters[answer.sighting.photo]]
        known = {each.candidates[0].identity for each in others if each.verdict == "known"}
        if len(known) > 1 or any(each.verdict == "new" for each in others):
            return answer
        best = answer.candidates[0].score
        first = [c.identity for c in answer.candidates[:AGREEING] if c.score >= best - NEAR]
        helpers = [
            {each.identity: each.score for each in other.candidates}
            for other in others
            if other.sighting.path != answer.sighting.path and other.candidates[0].identity in first
        ]
        ranked = [
            each._replace(score=float(np.mean([each.score, *scores])))
            for each in answer.candidates
            for scores in [[own.get(each.identity, min(own.values())) for own in helpers]]
        ]
        return answer._replace(candidates=sorted(ranked, key=lambda each: -each.score))

    return [helped(each) if each.verdict in ("review", "unclear") else each for each in answers]


def doubt_unseen_sides(
    named: Sequence[Sighting], answers: Sequence[Answer], error_rate: float
) -> list[Answer]:
    """Leave a `new` photo for review where too many individuals are known by the other side only.

    It stays `new` if its group shows both sides, since it has then been compared with them all.
    """
    known, shown = defaultdict(set), defaultdict(set)
    for sighting in named:
        known[sighting.identity].add(sighting.side)
    for each in answers:
        if each.verdict == "new":
            shown[each.group].add(each.sighting.side)
    left, right = (sum(sides == {side} for sides in known.values()) for side in ("left", "right"))
    # A photo with no side may show either, unless the study only ever photographs one.
    both = {"left", "right"} <= set().union(*known.values())
    unseen = {"left": right, "right": left, None: both * (left + right) / 2}
    blind = [{side} for side, count in unseen.items() if count > error_rate * len(known)]
    doubted = {e.sighting.photo for e in answers if e.verdict == "new" and shown[e.group] in blind}
    if doubted:
        frame.note(
            f"{len(doubted):,} photos match no one, but are for review: some individuals have never"
            " been seen from the side that they may show."
        )
    return [e._replace(verdict="review") if e.sighting.photo in doubted else e for e in answers]
