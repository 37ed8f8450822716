"""Verdicts, weights and rankings, on simulated coats and on planted scores."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image, ImageEnhance
from search.coats import BLOBS, album_of, photograph, sighting

import frame
from frame_wildlife.search import Evidence, Gallery, Proposals
from frame_wildlife.search.answers import Answer, Candidate
from frame_wildlife.search.calibrate import Outcomes, Thresholds, _rarely_exceeded, fit_thresholds
from frame_wildlife.search.encounters import EncounterRule
from frame_wildlife.search.fuse import Fusion
from frame_wildlife.search.gather import Found, Search
from frame_wildlife.search.identify import Identifier, doubt_unseen_sides, pooled

ANIMALS, RULE = 9, EncounterRule()


def shot(animal, number, blur=0.8):
    """Each in another bush and pose, and behind a bush that hides a third of the body."""
    rng = np.random.default_rng([animal, number])
    pose = rng.uniform(-40, 40), rng.uniform(0.8, 1.2)
    photo, mask, _ = photograph(animal, 100 * animal + number, "patches", *pose, blur)
    left = int(rng.integers(50, 200))
    photo.paste(
        photograph(900 + number + 7 * animal, 0, blur=blur)[0].crop((120, 0, 190, 320)), (left, 0)
    )
    return photo, mask


def near_copy(picture, number):
    box = (4 * number, 3 * number, 320 - 2 * number, 320 - 5 * number)
    mask = np.asarray(Image.fromarray(picture[1]).crop(box))
    return ImageEnhance.Brightness(picture[0].crop(box)).enhance(1 - 0.04 * number), mask


@pytest.fixture(scope="module")
def pictures():
    made = {f"{a}-{n}": shot(a, n) for a in range(ANIMALS + 12) for n in range(4)}
    return made | {f"{a}-blurred": shot(a, 9, blur=7) for a in (0, ANIMALS)}


def named(photos=3):
    return [sighting(f"{a}-{n}", str(a)) for a in range(ANIMALS) for n in range(photos)]


@pytest.fixture(scope="module")
def identifier(pictures):
    return Identifier(*album_of(pictures, BLOBS), named(), RULE)


def said(answers):
    return [(each.verdict, each.candidates[0].identity) for each in answers]


def test_nine_animals_are_known_again_and_the_rate_holds_for_strangers(identifier):
    returning = identifier.answer([sighting(f"{a}-3") for a in range(ANIMALS)])
    assert [name for _, name in said(returning)] == [str(a) for a in range(ANIMALS)]
    assert [each.verdict for each in returning].count("known") >= 8  # The bush may hide one.
    strangers = identifier.answer([sighting(f"{a}-{n}") for a in range(9, 21) for n in range(4)])
    verdicts = [each.verdict for each in strangers]
    assert verdicts.count("known") <= 0.05 * len(verdicts) < verdicts.count("new") / 10


def test_strangers_in_a_herd_are_not_known_as_their_companion(pictures, identifier):
    pictures |= {f"1-{n}": shot(1, n) for n in (4, 5)}
    keys = ["1-3", "1-4", "1-5", "9-0", "10-0"]
    alone = identifier.identify([sighting(key) for key in keys])
    herd = identifier.identify([sighting(key, encounter="herd") for key in keys])
    assert said(herd[:3]) == [("known", "1")] * 3
    assert [each.verdict for each in herd] == [each.verdict for each in alone]
    assert {each.verdict for each in herd[3:]} <= {"new", "review"}
    assert herd[3].group != herd[4].group


def test_only_a_companion_that_agrees_helps_to_order_a_doubtful_photo():
    def answer(key, verdict, **scores):
        ranked = [Candidate(name, "", score) for name, score in scores.items()]
        return Answer(sighting(key, encounter="1"), ranked, verdict)

    sure = answer("sure", "known", a=9, b=1, c=1, d=1)
    agrees = answer("agrees", "review", b=2.2, a=2, c=1, d=1)
    differs = answer("differs", "review", d=2.2, e=2, c=1.5, a=1)
    assert said(pooled([sure, agrees], RULE)) == [("known", "a"), ("review", "a")]
    assert pooled([sure, differs], RULE) == [sure, differs]


def test_a_blurred_photo_is_unclear_and_never_new(identifier):
    answers = identifier.identify([sighting(key) for key in ("0-blurred", "9-blurred", "9-0")])
    assert [(each.verdict, each.group) for each in answers[:2]] == [("unclear", None)] * 2
    assert answers[2].group and all(len(each.candidates) == 5 for each in answers)


def test_untimed_bursts_calibrate_as_if_their_encounters_were_given(pictures):
    frames = {f"{s.photo}-{n}": (s, n) for s in named() for n in range(3)}
    copies = {key: near_copy(pictures[s.photo], n) for key, (s, n) in frames.items()}
    clues, album = album_of(pictures | copies, BLOBS)
    untimed = Identifier(
        clues, album, [sighting(k, s.identity) for k, (s, _) in frames.items()], RULE
    )
    given = [sighting(k, s.identity, encounter=s.photo) for k, (s, _) in frames.items()]
    assert [untimed.known.burst(row).tolist() for row in range(0, len(frames), 3)] == (
        np.arange(len(frames)).reshape(-1, 3).tolist()
    )
    assert untimed.thresholds == Identifier(clues, album, given, RULE).thresholds
    returning = untimed.answer([sighting(f"{a}-3") for a in range(ANIMALS)])
    verdicts = [each.verdict for each in returning]
    assert "new" not in verdicts and verdicts.count("known") >= 8
    few = [sighting(k, s.identity) for k, (s, _) in frames.items() if s in named(2)]
    assert "on 18 photos of 9 individuals" in Identifier(clues, album, few, RULE).explanation()
    fewer = [each for each in few if int(each.identity) < 7]
    assert "has 14 of 7. Near copies" in Identifier(clues, album, fewer, RULE).explanation()


def test_with_one_photo_of_each_animal_none_is_called_new(pictures):
    singles = [sighting(f"{a}-0", str(a)) for a in range(20)]
    identifier = Identifier(*album_of(pictures, BLOBS), singles, RULE)
    assert "Too few photos to call any new" in identifier.explanation()
    assert [a.verdict for a in identifier.answer([sighting("20-0"), sighting("2-1")])] == [
        "review",
        "known",
    ]


def test_a_photo_whose_side_the_catalogue_lacks_still_lists_its_individuals(pictures):
    lefts = [each._replace(details={"side": "left"}) for each in named()]
    identifier = Identifier(*album_of(pictures, BLOBS), lefts, RULE)
    (answer,) = identifier.identify([sighting("0-3", side="right")])
    assert answer.verdict == "review" and len(answer.candidates) == 5


@pytest.mark.parametrize(("sides", "verdict"), [("LL", "new"), ("LR", "review")])
def test_a_photo_with_no_side_may_show_one_that_was_never_seen(sides, verdict):
    known = [sighting(str(n), str(n), side=side) for n, side in enumerate(sides)]
    (answer,) = doubt_unseen_sides(known, [Answer(sighting("q"), [], "new", "g")], 0.05)
    assert answer.verdict == verdict


class Noise:
    signature, calls = "noise", 0

    def __init__(self, *, scale: float = 1):
        self.scale = scale

    def draw(self, query, *more):
        Noise.calls += 1
        return np.random.default_rng(list(f"{query.key} {more}".encode()))


class NoisyScorer(Noise):
    def score(self, query, other, matches):
        return Evidence(self.scale * self.draw(query, other.key).random())


class NoisyProposer(Noise):
    def propose(self, query, gallery, shown):
        photos = self.draw(query).permutation(np.flatnonzero(shown))[:5]
        return Proposals(photos, self.scale * self.draw(query, 1).random(len(photos)))


@pytest.mark.parametrize("clue", [NoisyScorer, NoisyProposer])
def test_a_useless_clue_does_no_harm_and_is_asked_no_more(pictures, identifier, clue):
    recipe = BLOBS | {"clues": BLOBS["clues"] | {"noise": {"use": "noise", "scale": 1e4}}}
    clues, album = album_of(pictures, recipe, [{"clues": {"noise": clue}}])
    asked = [sighting(f"{a}-3") for a in range(ANIMALS + 3)]
    with_noise, Noise.calls = Identifier(clues, album, named(), RULE), 0
    assert "were not asked: 'noise'" in with_noise.explanation()
    assert said(with_noise.identify(asked)) == said(identifier.answer(asked))
    Identifier(clues, album, named(), RULE).answer(asked)  # The next command remembers.
    assert Noise.calls == 0


def test_weights_follow_what_a_clue_tells_and_not_its_scale():
    rng, individuals = np.random.default_rng(0), np.arange(30)
    scores = rng.normal(size=(2000, 30, 3))
    scores[:, 0] += [2, 1, 0]

    def fitted(table):
        trials = [(Found(individuals, each, {}), 0) for each in table]
        wrong = [found.only(individuals > 0) for found, _ in trials]
        fusion = Fusion.measured(wrong, []).fitted(trials, individuals, np.ones(3, bool))
        return fusion.weights / fusion.units

    # For normal scores of one variance, the best weights are the shifts.
    np.testing.assert_allclose(fitted(scores), [2, 1, 0], atol=0.15)
    factors = np.array([1e-3, 1e4, 7])
    np.testing.assert_allclose(fitted(scores * factors - 50) * factors, fitted(scores), atol=1e-3)


def outcomes(rng, count, own, individuals):
    """A photo's sharpness lifts all of its scores."""
    scores = np.sort(rng.normal(own * np.eye(20)[0], 1, (count, 20)) + rng.normal(9, 2, (count, 1)))
    return Outcomes(scores[:, -1], scores[:, -2], individuals)


def share(verdict, thresholds, asked):
    return np.mean([thresholds.verdict(*each) == verdict for each in zip(*asked[:2], strict=True)])


@pytest.mark.parametrize("rate", [0.02, 0.05, 0.2])
def test_thresholds_keep_to_the_error_rate_on_fresh_scores(rate):
    rng = np.random.default_rng(0)
    fits = [
        fit_thresholds(*(outcomes(rng, 199, own, 199) for own in (0, 4)), rate) for _ in range(40)
    ]
    assert rate / 4 < np.mean([share("known", f, outcomes(rng, 500, 0, 0)) for f in fits]) <= rate
    assert rate / 10 < np.mean([share("new", f, outcomes(rng, 500, 4, 0)) for f in fits]) <= rate


def test_the_lead_knows_dull_photos_and_a_small_catalogue_asks_for_more():
    rng = np.random.default_rng(0)
    strangers, returns = outcomes(rng, 199, 0, 50), outcomes(rng, 199, 6, 50)
    large = fit_thresholds(strangers, returns, 0.05)
    assert share("known", large, outcomes(rng, 500, 6, 0)) > 0.85
    assert fit_thresholds(strangers._replace(individuals=9), returns, 0.05).lead > large.lead


def test_two_individuals_that_both_score_high_are_left_for_review():
    thresholds = Thresholds("", lead=8, rival_above=30, new_below=15)
    verdicts = [thresholds.verdict(*pair) for pair in ((50, 20), (50, 40), (20, 15), (14, 10))]
    assert verdicts == ["known", "review", "review", "new"]


def test_a_much_photographed_animal_does_not_crowd_out_the_true_match():
    near = SimpleNamespace(propose=lambda *_: Proposals(np.arange(100), -np.arange(100.0)))
    right = SimpleNamespace(shortlist=10, score=lambda _, other, __: Evidence(other.key == "99"))
    gallery = Gallery(album_of({})[1], list(map(str, range(100))))
    search = Search({"near": near, "right": right}, gallery, np.arange(100) // 99)
    assert search.find(gallery[0], np.ones(100, bool)).scores[99, 1] == 1


def test_the_evaluator_ranks_a_gallery_as_identify_does(pictures):
    recipe = {"extends": "identify", "describers": {"lines": None}}
    recipe["clues"] = {"lines": None, "lines_overlay": None}
    asked = [sighting(f"{a}-3", str(a)) for a in range(ANIMALS)]
    photos = [s._replace(photo=str(row)) for row, s in enumerate([*named(), *asked])]
    by_row = {str(row): pictures[s.photo] for row, s in enumerate([*named(), *asked])}
    clues, album = album_of(by_row, recipe)
    answers = Identifier(clues, album, photos[:-ANIMALS], RULE).answer(photos[-ANIMALS:])

    search = frame.resolve(recipe)["evaluator"]["search"]
    evaluator = frame.Registry().build(
        "evaluator",
        {"use": "retrieval", "search": search, "fit_clues": True},
        table=pd.DataFrame({"search_role": ["gallery"] * len(named()) + ["query"] * ANIMALS}),
        dataset=SimpleNamespace(
            photo=lambda row, _: by_row[str(row)][0], mask=lambda row: by_row[str(row)][1]
        ),
    )
    batch = {
        "label": torch.tensor([int(s.identity) for s in photos]),
        "index": torch.arange(len(photos)),
    }
    evaluator.update({"embedding": torch.from_numpy(album.shelf.embeddings(list(by_row)))}, batch)
    assert evaluator.compute()["rank1"] == 1
    ranked = evaluator.breakdown()[1]
    for answer in answers:
        own = ranked[ranked["row"] == int(answer.sighting.photo)]
        order = list(dict.fromkeys(own["match"] // 3))
        assert own["match"].iloc[0] == int(answer.candidates[0].photo)
        assert order == [int(each.identity) for each in answer.candidates[: len(order)]]


def test_among_nine_animals_a_look_alike_far_below_the_usual_match_is_not_known():
    rng = np.random.default_rng(0)
    strangers = Outcomes(rng.normal(3, 0.5, 30), np.full(30, 1.5), 9)
    returns = Outcomes(np.r_[3, rng.normal(50, 5, 17)], np.full(18, 1.5), 9)  # One was missed.
    thresholds = fit_thresholds(strangers, returns, 0.05)
    assert [thresholds.verdict(best, 1.5) for best in (12, 35)] == ["review", "known"]


def test_a_few_trials_short_the_bound_is_still_exceeded_no_more_often_than_asked():
    """The highest of 15 is exceeded one time in 16. An exponential gives each bound's risk."""
    leads = np.random.default_rng(0).exponential(size=(4000, 15))
    bounds = np.array([_rarely_exceeded(each, 0.05) for each in leads])
    assert np.exp(-bounds).mean() == pytest.approx(0.05, abs=0.004)
