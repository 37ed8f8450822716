"""Grouping photos that have no names."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from search.coats import BLOBS, album_of, photograph, sighting

from frame_wildlife.search import Gallery
from frame_wildlife.search.answers import Candidate
from frame_wildlife.search.encounters import EncounterRule
from frame_wildlife.search.gather import Search
from frame_wildlife.search.group import among_each_other, clusters, propose
from frame_wildlife.search.joins import offers


def grouped(shots, details=None, recipe=None):
    pictures = {f"{n:02}": photograph(*shot) for n, shot in enumerate(shots)}
    clues, album = album_of(pictures, recipe)
    asked = [sighting(key, **(details or {}).get(int(key), {})) for key in pictures]
    return propose(Search(clues, Gallery(album, [])), asked, EncounterRule(), None, 5)


def members(answers):
    names = {each.group for each in answers} - {None}
    return sorted([n for n, each in enumerate(answers) if each.group == name] for name in names)


def found_of(pairs, count):
    """Each of the pairs finds the other."""
    both = pairs | {(b, a): strength for (a, b), strength in pairs.items()}
    return [{b: both[a, b] for a, b in both if a == row} for row in range(count)]


def test_groups_need_a_mutual_match_and_never_join_two_animals_of_one_photo():
    found = found_of({(0, 1): 30, (1, 2): 20}, 5)
    found[3][4] = 15
    assert sorted(map(sorted, clusters(found, 10, apart=[(0, 2)]))) == [[0, 1], [2], [3], [4]]


@pytest.mark.parametrize(("bridges", "count"), [(1, 2), (4, 1)])
def test_one_fair_match_joins_two_photos_but_it_takes_several_to_join_two_groups(bridges, count):
    fair = {(n, n + 4): 11 for n in range(bridges)}
    within = {(n, n + 1): 30 for n in (0, 1, 2, 4, 5, 6)}
    assert {0, 4} in clusters(found_of(fair, 8), 10, ())
    assert len(clusters(found_of(fair | within, 8), 10, ())) == count


@pytest.mark.parametrize("kind", ["patches", "lines"])
@pytest.mark.parametrize(("animals", "photos"), [(2, 1), (6, 1), (3, 2), (1, 25)])
def test_few_photos_make_no_false_group_and_many_of_one_animal_make_one(kind, animals, photos):
    shots = [(animal, n, kind, n) for animal in range(animals) for n in range(photos)]
    assert members(grouped(shots)) == np.arange(len(shots)).reshape(animals, photos).tolist()


def test_the_two_sides_of_an_encounter_are_not_taken_for_one_animal():
    sides = {n: {"encounter": "herd", "side": side} for n, side in enumerate(("left", "right"))}
    assert members(grouped([(n, n) for n in range(4)], sides, BLOBS)) == [[0], [1], [2], [3]]


def test_a_blurred_photo_is_unclear_and_founds_no_group():
    answers = grouped(
        [(0, 0), (0, 1, "patches", 9), (1, 2), (2, 3, "patches", 0, 1, 6)], None, BLOBS
    )
    assert [each.verdict for each in answers] == ["new", "new", "new", "unclear"]
    assert members(answers) == [[0, 1], [2]]


def test_a_long_burst_does_not_hide_the_same_animal_in_another_encounter():
    shots = [(0, 0, "patches", n / 4) for n in range(30)] + [(0, 1, "patches", -14, 0.8)]
    pictures = {str(n): photograph(*s) for n, s in enumerate(shots + [(n, n) for n in range(1, 5)])}
    clues, album = album_of(pictures, BLOBS)
    photos = [sighting(key, encounter=str(max(29, int(key)))) for key in pictures]
    search = Search(clues, Gallery(album, list(pictures)))
    for _, beyond in among_each_other(search, photos[:30:6], photos, EncounterRule()):
        assert beyond.photos[beyond.scores.argmax()] == 30


def test_real_zebras_that_all_face_one_way_are_not_joined(real_data):
    """Their mirror images match nothing, while any two of them match a little."""
    table = pd.read_csv(real_data / "zebras/metadata.csv").query("split == 'train'")
    table = table[table["identity"].isin(np.unique(table["identity"])[:10])]
    table = table.groupby("identity").head(4)
    pictures = {
        p: (Image.open(real_data / "zebras" / p).convert("RGB"), None) for p in table["path"]
    }
    clues, album = album_of(pictures)
    asked = [sighting(path) for path in pictures]
    answers = propose(Search(clues, Gallery(album, [])), asked, EncounterRule(), None, 5)
    animals = table["identity"].groupby(np.array([each.group for each in answers])).nunique()
    assert animals.max() == 1 and len(animals) <= 20


def test_a_photo_is_offered_the_groups_that_its_companions_match():
    groups = {"a1": "A", "a2": "A", "b": "B", "c1": "C", "c2": "C"}
    scores = {("a1", "a2"): 9, ("a1", "b"): 2, ("a2", "c1"): 3, ("a2", "c2"): 2.5, ("c1", "c2"): 8}
    nearest = {photo: [] for photo in groups}
    for (one, other), score in sorted(scores.items(), key=lambda item: -item[1]):
        nearest[one].append(Candidate("", other, score, points=7))
    offered = {
        photo: [(each.identity, each.photo, each.points) for each in own]
        for photo, own in offers(nearest, groups, 3).items()
    }
    assert offered["a1"] == [("A", "a2", 7), ("C", "c1", 0), ("B", "b", 7)]
    assert offered["b"] == [("A", "a1", 0)]


def test_a_large_group_does_not_crowd_out_the_joins():
    answers = grouped([(0, n, "patches", n) for n in range(8)] + [(1, 0), (2, 0)], None, BLOBS)
    offered = [each.identity for each in answers[0].candidates]
    assert offered[0] == answers[0].group
    assert sorted(offered[1:]) == sorted(each.group for each in answers[8:])
