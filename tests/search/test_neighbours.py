"""Animals that stood together share pixels, and are still two animals."""

from search.coats import BLOBS, album_of, neighbours, sighting

from frame_wildlife.search import Gallery
from frame_wildlife.search.encounters import EncounterRule
from frame_wildlife.search.gather import Search
from frame_wildlife.search.group import propose
from frame_wildlife.search.identify import Identifier


def again(picture, turn):
    return picture[0].rotate(turn), None


def test_a_stranger_whose_box_overlaps_a_named_animals_is_left_for_review():
    pairs = [neighbours(n, 50 + n) for n in range(8)]
    pictures = {
        f"{n}-{t}": again(own, 20 * t) for n, (own, _) in enumerate(pairs) for t in range(3)
    }
    named = [sighting(key, key[0], encounter=key) for key in pictures]
    pictures |= {"beside": pairs[0][1], "itself": again(pairs[0][0], 180)}
    identifier = Identifier(*album_of(pictures, BLOBS), named, EncounterRule())
    beside, itself = identifier.answer([sighting("beside"), sighting("itself")])
    first, second = (each.score for each in beside.candidates[:2])
    assert identifier.thresholds[False].verdict(first, second) == "known"
    assert (beside.verdict, itself.verdict) == ("review", "known")


def test_neighbours_are_not_grouped_and_each_is_with_its_own_other_photo():
    boxes = [box for n in range(3) for box in neighbours(n, 50 + n)]
    pictures = {f"{n}-{t}": again(box, 10 * t) for n, box in enumerate(boxes) for t in range(2)}
    clues, album = album_of(pictures, BLOBS)
    asked = [sighting(key) for key in pictures]
    answers = propose(Search(clues, Gallery(album, [])), asked, EncounterRule(), None, 5)
    groups = [each.group for each in answers]
    assert groups[::2] == groups[1::2] and len(set(groups)) == 6
