"""Searching for named photos as if they were new, to learn what the clues are worth here.

A photo is searched for twice. With only its own encounter hidden it is a returning animal, and with
all of its individual hidden it is a stranger.
"""

import json
import zlib
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from hashlib import sha256
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

import frame
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.search.bursts import bursts
from frame_wildlife.search.encounters import EncounterRule, find_encounters
from frame_wildlife.search.fuse import Fusion, useful
from frame_wildlife.search.gallery import SHARED, Album, Gallery
from frame_wildlife.search.gather import Found, Search
from frame_wildlife.search.shelves import MirrorShelf

PILOT = 60
"""After so many returning animals, the clues that are of no use are asked no more."""
KEPT = 40
DECOYS = 20
STALE = 0.2
"""The trials are made again once this share of the named photos has changed."""


class Known:
    """The named photos of a gallery, in its order.

    They are `unseen` unless a describer has learnt from them, or `learnt_from` has them as if so.
    """

    def __init__(
        self,
        named: Sequence[Sighting],
        rule: EncounterRule,
        gallery: Gallery,
        learnt_from: Collection[str] = (),
    ) -> None:
        self.named, self.gallery, describers = named, gallery, gallery.album.describers.values()
        seen = set(learnt_from).union(*(getattr(each, "learnt_from", ()) for each in describers))
        self.unseen = np.array([seen.isdisjoint([s.photo, s.identity]) for s in named], bool)
        self.individuals, self.names = pd.factorize(np.array([s.identity for s in named], object))
        self.sides = np.array([each.side or "" for each in named])
        found = find_encounters(named, rule)
        encounters = [found[each.photo] for each in named]
        # A day may hold many encounters, so only an individual's own photos of it go together.
        labels = [
            f"{label} {individual}" if basis == "day" else label
            for (label, basis), individual in zip(encounters, self.individuals, strict=True)
        ]
        self.encounters = pd.factorize(np.array(labels, object))[0]
        self._bursts = cache(self._bursts_of)

    def burst(self, row: int) -> np.ndarray:
        """The photos of its individual that were taken with this one, by their details or looks."""
        own, numbers = self._bursts(self.individuals[row], True)
        return own[numbers == numbers[own.searchsorted(row)]]

    def apart_from(self, row: int) -> np.ndarray:
        """The photos among which this one can fairly be searched for."""
        shown = self.encounters != self.encounters[row]
        shown[self.burst(row)] = False
        return shown

    def evenly(self) -> Iterator[int]:
        """The rows that make fair trials, taking individuals in turn. Near copies count once.

        Digests order them at random, alike on every run.
        """
        digests = [zlib.crc32(key.encode()) for key in self.gallery.keys]
        table = pd.DataFrame({"digest": digests, "individual": self.individuals})[self.unseen]
        turns = table.sort_values("digest").groupby("individual").cumcount()
        taken = set()
        for row in turns.sort_values(kind="stable").index.tolist():
            own, numbers = self._bursts(self.individuals[row], False)
            if (copies := own[numbers[own.searchsorted(row)]]) not in taken:
                taken.add(copies)
                yield row

    def _bursts_of(self, individual: int, by_encounter: bool) -> tuple[np.ndarray, np.ndarray]:
        own = np.flatnonzero(self.individuals == individual)
        glances = [self.gallery[row].outline.glance for row in own.tolist()]
        return own, bursts(glances, self.encounters[own] if by_encounter else own)


def facing(sides: np.ndarray, side: str | None) -> np.ndarray:
    """Which photos may show this side. The two sides of a coat have different marks."""
    return (sides == side) | (sides == "") | (not side)


class Trial(NamedTuple):
    row: int
    stranger: Found
    returning: Found | None
    """None where its animal has no other encounter."""


def run_trials(search: Search, known: Known, count: int) -> list[Trial]:
    """Of `count` photos. It also sets which clues are `active`.

    The results are kept by photo and hold no name, so they outlast most changes.
    """
    keys, shelf, records = search.gallery.keys, search.gallery.album.shelf, _records(known)
    kind = f"trials 1 of {_signature(search)}"
    kept = json.loads(shelf.load(kind, SHARED) or '{"records": {}}')
    same = np.array([record == kept["records"].get(key) for key, record in records.items()])
    if same.sum() < (1 - STALE) * len(records | kept["records"]):
        kept, same = {"records": records, "trials": {}, "active": None}, np.ones(len(keys), bool)
    search.active = np.array(kept["active"] or [True] * len(search.clues))
    search.describe()
    wanted = list(islice((row for row in known.evenly() if same[row]), count))
    if lacking := [row for row in wanted if keys[row] not in kept["trials"]]:
        for row, *both in _searched(search, known, lacking, choosing=not kept["active"]):
            kept["trials"][keys[row]] = [each and _by_key(each, keys) for each in both]
        kept["active"] = search.active.tolist()
        shelf.save({(kind, SHARED): json.dumps(kept).encode()})
    rows = {key: row for row, key in enumerate(keys)}

    def restored(scores: dict[str, list[float]]) -> Found:
        present = [key for key in scores if key in rows]
        table = np.reshape([scores[key] for key in present], (-1, len(search.clues)))
        photos = np.array([rows[key] for key in present], int)
        return Found(photos, np.where(search.active, table, np.nan), {})

    trials = []
    for row in wanted:
        stranger, returning = kept["trials"][keys[row]]
        found = restored(stranger)
        found = found.only(known.individuals[found.photos] != known.individuals[row])
        trials.append(Trial(row, found, None if returning is None else restored(returning)))
    return trials


def without_names(search: Search) -> tuple[Fusion, list[Found]]:
    """Equal weights, on the scale of what mirror images find, since only they are surely wrong.

    Also what a few photos find of themselves, which is the best that a match can be.
    """
    gallery, rows = search.gallery, np.arange(len(search.gallery))
    mirrored = Album(MirrorShelf(gallery.album.shelf), gallery.album.describers)
    some = np.unique(np.linspace(0, rows[-1], DECOYS).astype(int))
    decoys = [
        search.find(mirrored.subject(gallery.keys[row]), (rows != row) | (len(rows) == 1))
        for row in some
    ]
    searches = {row: search.find(gallery[row], rows >= 0) for row in some[::5]}
    itself = [found.only(found.photos == row) for row, found in searches.items()]
    return Fusion.measured(decoys, itself), itself


def _searched(search: Search, known: Known, rows: Sequence[int], choosing: bool) -> list[Trial]:
    individuals = known.individuals
    returns = [r for r in rows if (individuals[known.apart_from(r)] == individuals[r]).any()]

    def trimmed(found: Found, row: int) -> Found:
        right = np.flatnonzero(individuals[found.photos] == individuals[row])
        return found.only(np.union1d(found.leading(KEPT), right[:KEPT]))._replace(matches={})

    pilot = {
        row: search.find(search.gallery[row], known.apart_from(row))
        for row in (frame.track(returns[:PILOT], "Trying the clues") if choosing else ())
    }
    if choosing:
        owned = [(found, individuals[row]) for row, found in pilot.items()]
        search.active = useful(owned, individuals, search)
    trials = []
    for row in frame.track(rows, "Calibrating"):
        query, shown, found = search.gallery[row], known.apart_from(row), pilot.get(row)
        if found is None and row in returns:
            found = search.find(query, shown)
        stranger = search.find(query, shown & (individuals != individuals[row]), found)
        trials.append(Trial(row, trimmed(stranger, row), found and trimmed(found, row)))
    return trials


def _by_key(found: Found, keys: Sequence[str]) -> dict[str, list[float]]:
    scores = found.scores.tolist()
    return {keys[photo]: row for photo, row in zip(found.photos, scores, strict=True)}


def _signature(search: Search) -> str:
    describers = search.gallery.album.describers
    clues = zip(search.clues.values(), search.describers(), strict=True)
    parts = [(clue.signature, name and describers[name].signature) for clue, name in clues]
    return sha256(repr(parts).encode()).hexdigest()[:16]


def _records(known: Known) -> dict[str, str]:
    """What a trial depends on, for each photo: the first of its individual and of its encounter."""
    keys = pd.Series(known.gallery.keys)
    firsts = (keys.groupby(by).transform("first") for by in (known.individuals, known.encounters))
    vectors = (f"{zlib.crc32(each):x}" for each in known.gallery.embeddings)
    return dict(zip(keys, map(" ".join, zip(*firsts, vectors, strict=True)), strict=True))
