"""Whether one search names animals better than another, judged on animals that neither learnt."""

import zlib
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import log_softmax

import frame
from frame_wildlife.search.identify import Identifier
from frame_wildlife.search.trials import Known

HELD_OUT, MOST_HELD_OUT = 1 / 3, 60
LEAST_INDIVIDUALS, LEAST_PHOTOS, MOST_PHOTOS = 4, 20, 400
HOPELESS = 6
"""In nats. A photo that no search can match must not outweigh the others."""
DOUBT = 0.05
ABOVE_CHANCE = 3


class Judgement(NamedTuple):
    better: bool
    before: float
    after: float
    """Rank-1."""
    photos: int
    individuals: int
    explanation: str


def returning(known: Known) -> list[int]:
    """The rows whose individual can be found again, which no describer has learnt from."""
    own = known.individuals
    return [r for r in known.evenly() if own[r] in own[known.apart_from(r)]]


def held_out(known: Known) -> list[str]:
    """A third of the individuals that return. Their oldest photos choose, whatever their names."""
    keys = pd.Series(known.gallery.keys).groupby(known.individuals).first()
    rows, encounters = returning(known), pd.Series(known.encounters).groupby(known.individuals)
    count = min(MOST_HELD_OUT, round(HELD_OUT * (encounters.nunique() > 1).sum()))
    chosen = sorted(set(known.individuals[rows]), key=lambda n: zlib.crc32(keys[n].encode()))[
        :count
    ]
    photos = np.isin(known.individuals[rows], chosen).sum()
    if len(chosen) < LEAST_INDIVIDUALS or photos < LEAST_PHOTOS:
        raise frame.FrameError(
            "there are too few names to learn from and to judge the result by: that takes about"
            f" {round(LEAST_PHOTOS / HELD_OUT)} photos of {round(LEAST_INDIVIDUALS / HELD_OUT)}"
            " individuals that were each seen in two encounters or more"
        )
    return known.names[chosen].tolist()


def tried(identifier: Identifier, names: Collection[str]) -> pd.DataFrame:
    """For these individuals' photos: whether each is `right`, whether it is also called `known`,
    and its `surprise` at its name."""
    known, table = identifier.known, []
    rows = [row for row in returning(known) if known.named[row].identity in names][:MOST_PHOTOS]
    for sighting, candidates, verdict, _ in identifier.cross_check(rows):
        own = np.array([each.identity == sighting.identity for each in candidates])
        chance = log_softmax([each.score for each in candidates])[own].max(initial=-HOPELESS)
        right = bool(own[0])
        table.append(
            (sighting.photo, sighting.identity, right, right and verdict == "known", -chance)
        )
    return pd.DataFrame(table, columns=["photo", "identity", "right", "known", "surprise"])


def judge(before: pd.DataFrame, after: pd.DataFrame, individuals: int) -> Judgement:
    """From two tables of `tried`, in a catalogue of so many individuals.

    Rank-1 moves only where a photo changes sides, so it would take thousands to show a gain. The
    surprise moves on every photo. It must fall beyond doubt, and Rank-1 must not fall. Thresholds
    that rest on fewer animals are more careful, so each photo that is no longer `known` must be
    made up for by one that is newly right.
    """
    both = before.merge(after, on=["photo", "identity"], suffixes=("_before", ""))
    gains = (both["surprise_before"] - both["surprise"]).groupby(both["identity"]).mean()
    was, now = both["right_before"].mean(), both["right"].mean()
    clear = gains.std() > 0 and stats.ttest_1samp(gains, 0, alternative="greater").pvalue < DOUBT
    if now <= min(0.5, ABOVE_CHANCE / individuals):
        reason = "That is little better than chance, so check the names with `frame assess`."
    elif now < was:
        reason = "It is worse."
    elif (lost := both["known_before"].mean() - both["known"].mean()) > now - was + 1e-9:
        reason = f"It would leave {lost:.1%} more of the photos for review, which outweighs that."
    else:
        reason = "" if clear else "It is not clearly better."
    explanation = (
        f"On {len(both):,} photos of {len(gains):,} individuals that it did not learn from, the"
        f" right name comes first for {now:.1%} with the learnt describer, and for {was:.1%}"
        f" without. {reason or 'It is clearly surer of the right names.'}"
    )
    return Judgement(not reason, float(was), float(now), len(both), len(gains), explanation)
