"""The frames of each memory card, in the order of their files, and cut where its clock jumped."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from frame_wildlife.photos.cards import card_folder, natural_order
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.recapture.times import DAY, SECOND, Span

BACK, FORTH = 2 * DAY, 300 * DAY
"""A clock was set anew where the next file is so much earlier, or so much later."""
MOST_RESETS = 5
"""With more steps back in time than this, the files' names do not give their order."""


class Frame(NamedTuple):
    """Anything that a camera took."""

    sighting: Sighting
    card: str | None = None
    """A key that the frames of one card share. Older catalogues have none."""
    blank: bool = False
    """Whether it shows no animal of the study."""


class Run(NamedTuple):
    """Frames that one camera took on one card, by one setting of its clock."""

    station: str | None
    camera: str
    frames: list[Frame]
    times: list[datetime]
    before: "Run | None"
    """The card's earlier run, where the clock was set anew."""

    @property
    def span(self) -> Span:
        return Span(min(self.times), max(self.times) + SECOND)

    @property
    def folder(self) -> str:
        return card_folder(self.frames[0].sighting.path)


def runs_of(placed: Iterable[tuple[Frame, str | None]]) -> list[Run]:
    """For frames with their stations. Those that have no time are in none."""
    cards = defaultdict(list)
    for each, station in placed:
        sighting = each.sighting
        if time := sighting.time:
            card = each.card or card_folder(sighting.path)
            cards[station, card, sighting.facts.get("camera", "")].append((each, time))
    for unnamed in [key for key in cards if not key[2]]:
        # A video seldom names its camera, and belongs with the photos beside it.
        if len(named := [key for key in cards if key[:2] == unnamed[:2] and key[2]]) == 1:
            cards[named[0]] += cards.pop(unnamed)

    runs = []
    for (station, _, camera), frames in cards.items():
        frames.sort(key=lambda pair: natural_order(pair[0].sighting.path))
        run = None
        for part in _between_jumps(frames):
            run = Run(station, camera, [each for each, _ in part], [time for _, time in part], run)
            runs.append(run)
    return runs


def _between_jumps(frames: list[tuple[Frame, datetime]]) -> list[list[tuple[Frame, datetime]]]:
    steps = [later - earlier for (_, earlier), (_, later) in pairwise(frames)]
    resets, slips = sum(step < -BACK for step in steps), sum(step < -BACK / 48 for step in steps)
    if resets > MOST_RESETS or slips > max(1, len(steps) / 4):
        frames = sorted(frames, key=lambda pair: pair[1])
        steps = [later - earlier for (_, earlier), (_, later) in pairwise(frames)]
    cuts = [at + 1 for at, step in enumerate(steps) if not -BACK <= step <= FORTH]
    parts: list[list[tuple[Frame, datetime]]] = []
    for start, end in pairwise([0, *cuts, len(frames)]):
        # Videos may be numbered apart from the photos, and then go over the same days again.
        same = next((each for each in parts if _on_the_same_days(each, frames[start:end])), None)
        began = frames[start][1]
        if same and (began.month, began.day) != (1, 1):  # That is a second reset.
            same[:] = sorted(same + frames[start:end], key=lambda pair: pair[1])
        else:
            parts.append(frames[start:end])
    return parts


def _on_the_same_days(*parts: list[tuple[Frame, datetime]]) -> bool:
    times = [[time for _, time in part] for part in parts]
    return max(map(min, times)) - min(map(max, times)) <= BACK
