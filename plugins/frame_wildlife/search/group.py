"""Groups of photos that show one animal, with no names to calibrate on."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

import frame
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.search.answers import Answer, Candidate, candidate, least_detail
from frame_wildlife.search.contracts import NO_MATCHES
from frame_wildlife.search.encounters import EncounterRule, find_encounters
from frame_wildlife.search.gallery import Gallery
from frame_wildlife.search.gather import Found, Search
from frame_wildlife.search.joins import POWER, offers
from frame_wildlife.search.neighbours import side_by_side
from frame_wildlife.search.trials import facing, without_names

BACKGROUND = 100
"""A match is distinctive only beside others, so named photos fill a small search up to so many."""
BURST = 4
"""So many photos of one encounter would crowd the other encounters out of a single search."""
KEPT = 40
ABOVE_DECOYS, ABOVE_WEAK, OF_ITSELF = 5, 6, 1 / 3
PERFECT = 20
"""Beside real photos, a clue's unit is at least a perfect match over this. Where all animals face
one way, no mirror image matches at all, and so the decoys' unit may be far too small."""
WEAK_RANK = 15
LOOKED_AT = 4
"""Times the candidates that are wanted, since a photo's best matches are of its own group."""

Pair = tuple[int, int]


def propose(
    named: Search,
    asked: Sequence[Sighting],
    rule: EncounterRule,
    weights: np.ndarray | None,
    top: int,
) -> list[Answer]:
    """A proposed name for each photo, with candidates as in `offers`. An unclear one has neither.

    `named` lends its active clues, and its photos as a background.
    """
    album, keys = named.gallery.album, [each.photo for each in asked]
    album.describe(keys, [])
    least = least_detail(Gallery(album, keys))
    clear = [each for each in asked if album.subject(each.photo).outline.detail[0] >= least]
    names, nearest = link(named, clear, rule, weights, top)
    return [
        Answer(each, nearest[each.photo], "new", names[each.photo])
        if each.photo in names
        else Answer(each, [], "unclear")
        for each in asked
    ]


def link(
    named: Search,
    asked: Sequence[Sighting],
    rule: EncounterRule,
    weights: np.ndarray | None,
    top: int = 0,
) -> tuple[dict[str, str], dict[str, list[Candidate]]]:
    """By photo: the proposed name of its group, and its candidates."""
    keys = [each.photo for each in asked]
    if len(keys) < 2:
        return {key: _proposed_name([key]) for key in keys}, {key: [] for key in keys}
    others = sorted(set(named.gallery.keys) - set(keys))[: max(0, BACKGROUND - len(keys))]
    search = Search(named.clues, Gallery(named.gallery.album, keys + others))
    search.active = named.active
    search.describe()
    strengths, nearest = _matched(search, asked, rule, weights, LOOKED_AT * top)
    in_file = defaultdict(list)
    for row, each in enumerate(asked):
        in_file[each.path].append(row)
    apart = [pair for rows in in_file.values() for pair in combinations(rows, 2)]
    groups = clusters(strengths, 1, apart)
    names = {
        keys[r]: n for rows in groups for n in [_proposed_name(keys[r] for r in rows)] for r in rows
    }
    return names, offers(dict(zip(keys, nearest, strict=True)), names, top)


def _matched(
    search: Search,
    asked: Sequence[Sighting],
    rule: EncounterRule,
    weights: np.ndarray | None,
    top: int,
) -> tuple[list[dict[int, float]], list[list[Candidate]]]:
    """For the gallery's first photos, which are `asked`: their strength with others, where 1 shows
    one animal, and their best others among themselves."""
    fusion, itself = without_names(search)
    shares = search.active * (fusion.weights if weights is None else weights)
    shares = shares / (shares.sum() or 1)
    perfect = np.median([fusion.standard(each).clip(0).sum(axis=0) for each in itself], axis=0)
    scaled = shares / np.maximum(1, perfect / PERFECT)

    matches: list[dict[int, np.ndarray]] = []
    nearest, count = [], len(asked)
    background = [Sighting(key, "", None, {}) for key in search.gallery.keys[count:]]
    searches = among_each_other(search, asked, [*asked, *background], rule)
    for number, both in enumerate(frame.track(searches, "Grouping", count)):
        best = {
            int(found.photos[row]): (found, row, evidence[row])
            for found in both
            for evidence in [fusion.standard(found).clip(0)]
            for row in np.argsort(-evidence @ shares, kind="stable")[:KEPT]
        }
        matches.append(
            {
                other: evidence
                for other, (found, _, evidence) in best.items()
                if evidence @ shares < ABOVE_DECOYS
                or not _are_neighbours(search, number, other, found)
            }
        )
        ranked = sorted(
            (e for other, e in best.items() if other < count), key=lambda e: -e[2] @ shares
        )
        nearest.append([candidate(search, f, row, own @ shares) for f, row, own in ranked[:top]])

    beside_others = [{other: e @ scaled for other, e in own.items()} for own in matches]
    least = least_strength(beside_others, len(search.gallery), perfect @ scaled) + 1e-9
    # A match must lie well above both the decoys and the weaker real matches.
    strengths = [
        {other: min(e @ shares / ABOVE_DECOYS, e @ scaled / least) for other, e in own.items()}
        for own in matches
    ]
    return strengths, nearest


def among_each_other(
    search: Search, asked: Sequence[Sighting], gallery: Sequence[Sighting], rule: EncounterRule
) -> Iterator[list[Found]]:
    """For each photo, what it finds among the rest of the gallery, and beyond its own burst."""
    encounters = find_encounters(list({s.photo: s for s in (*asked, *gallery)}.values()), rule)
    rows, members = {each.photo: row for row, each in enumerate(gallery)}, defaultdict(list)
    for photo, row in rows.items():
        if encounters[photo].basis != "day":
            members[encounters[photo]].append(row)
    sides = np.array([each.side or "" for each in gallery])
    for each in asked:
        shown, query = np.ones(len(gallery), bool), search.gallery.album.subject(each.photo)
        shown[rows.get(each.photo, [])] = False
        searches = [search.find(query, shown)]
        if len(own := members[encounters[each.photo]]) > BURST:
            shown[own] = False
            searches.append(search.find(query, shown, searches[0]))
        yield [found.only(facing(sides[found.photos], each.side)) for found in searches]


def _are_neighbours(search: Search, one: int, other: int, found: Found) -> bool:
    ours, theirs = (search.gallery[row].outline for row in (one, other))
    return side_by_side(ours, theirs, found.matches.get(other, NO_MATCHES))


def least_strength(found: Sequence[Mapping[int, float]], searched: int, perfect: float) -> float:
    """That of a match which shows one animal, from what each query found among so many photos.

    Where all coats are alike, real photos match better than decoys do, and a query's weaker matches
    show by how much. Those may be true too, if each animal has many photos, so no more is asked
    than a share of the `perfect` match of a photo with itself.
    """
    rank = min(WEAK_RANK, max(0, searched - 2) // 4)
    weak = np.median([sorted([*own.values(), *[0] * (rank + 1)])[-1 - rank] for own in found])
    return min(ABOVE_WEAK * float(weak), OF_ITSELF * perfect)


def _proposed_name(photos: Iterable[str]) -> str:
    """From a photo's digest, so that two surveys do not propose one name for two animals."""
    return f"new-{min(photos)[-8:]}"


def clusters(
    found: Sequence[Mapping[int, float]], least: float, apart: Iterable[Pair]
) -> list[set[int]]:
    """`found` has each query's strength with other photos. The pairs `apart` never join.

    The closest two groups join first. All the matches between them add up, and larger groups need
    more than the `least` of two photos, since they have more chances of a false one.
    """
    groups = {number: {number} for number in range(len(found))}
    links: dict[int, dict[int, float]] = defaultdict(dict)
    for a, own in enumerate(found):
        for b in filter(groups.__contains__, own):
            links[a][b] = links[b][a] = ((own[b] + found[b].get(a, 0)) / 2) ** POWER
    for a, b in apart:
        links[a][b] = links[b][a] = -math.inf

    def entry(a: int, b: int) -> tuple[float, int, int]:
        return -links[a][b] / math.sqrt(len(groups[a]) * len(groups[b])), a, b

    queue = sorted(entry(a, b) for a in links for b in links[a] if a < b)
    while queue and queue[0][0] < -(least**POWER):
        _, kept, joined = first = heapq.heappop(queue)
        if kept in groups and joined in groups and first == entry(kept, joined):  # Else outdated.
            groups[kept] |= groups.pop(joined)
            for other, link in links.pop(joined).items():
                del links[other][joined]
                if other != kept:
                    links[kept][other] = links[other][kept] = links[kept].get(other, 0) + link
            for other in links[kept]:
                heapq.heappush(queue, entry(kept, other))
    return list(groups.values())
