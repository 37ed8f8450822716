"""What a study says: who was seen where and when, whether that is enough, and the abundance."""

from collections import defaultdict
from itertools import accumulate
from typing import NamedTuple

from frame_wildlife.recapture.abundance import Abundance, abundance
from frame_wildlife.recapture.density import Density
from frame_wildlife.recapture.effort import Effort
from frame_wildlife.recapture.histories import Captures
from frame_wildlife.recapture.times import around

ENOUGH = 20
"""Recaptures. With fewer, an estimate is usually uncertain by more than a fifth either way."""
ENOUGH_MOVES = 5
"""Recaptures at another station, which are all that tells how far animals range."""
CLOSED_DAYS = 183


class Answer(NamedTuple):
    occasions: list[str]
    captures: dict[str, list[tuple[int, str | None]]]
    """For each individual: the index of an occasion, and the station."""
    abundance: Abundance | None
    notes: list[str]
    density: Density | None = None

    @property
    def recaptures(self) -> int:
        """The times that an animal was seen again, on another occasion."""
        return sum(len({at for at, _ in own}) - 1 for own in self.captures.values())

    @property
    def moves(self) -> int:
        """The times that an animal was seen at one more station."""
        stations = ({station for _, station in own if station} for own in self.captures.values())
        return sum(max(0, len(own) - 1) for own in stations)

    @property
    def curve(self) -> list[int]:
        """The individuals that had been seen by the end of each occasion."""
        firsts = [own[0][0] for own in self.captures.values()]
        return list(accumulate(map(firsts.count, range(len(self.occasions)))))

    @property
    def verdict(self) -> str:
        counts = f"There are {self.recaptures:,} recaptures, and {self.moves:,} changes of station."
        if not self.abundance:
            return "No animal was seen on two occasions, so no estimate can be made."
        if self.recaptures < ENOUGH:
            return f"{counts} That is too few for a firm estimate, which takes about {ENOUGH}."
        if self.moves < ENOUGH_MOVES:
            return (
                f"{counts} That is enough for abundance, but density takes {ENOUGH_MOVES} changes."
            )
        return f"{counts} That is enough for abundance and for density."

    def __str__(self) -> str:
        lines = [
            f"{len(self.captures):,} individuals were seen on {len(self.occasions):,} occasions,"
            f" from {self.occasions[0]} to {self.occasions[-1]}.",
            self.verdict,
        ]
        if self.abundance:
            lines.append(
                "Abundance: {:,} animals (95% interval {:,} to {:,}).".format(*self.abundance)
            )
        return "\n".join([*lines, str(self.density)] if self.density else lines)


def answer_of(captures: Captures, effort: Effort) -> Answer:
    caught = defaultdict(set)
    for each, occasion in captures.seen:
        caught[str(each.identity)].add((occasion, effort.station_of(each)))
    ordered = {
        name: sorted(own, key=lambda pair: (pair[0], pair[1] or ""))
        for name, own in sorted(caught.items())
    }
    notes, spans = list(captures.notes), [each.span for each in captures.occasions if each.span]
    if spans and (days := around(spans).days) > CLOSED_DAYS:
        notes.append(
            f"The occasions span {days:,.0f} days. The estimate assumes that no animal was born,"
            " died or moved away meanwhile, so shorter dates may be safer."
        )
    names = defaultdict(set)
    for each, _ in captures.seen:
        names[each.facts.get("encounter")].add(each.identity)
    if shared := sum(len(own) > 1 for encounter, own in names.items() if encounter):
        notes.append(
            f"{shared:,} encounters have photos under several names. If your animals walk alone,"
            " those are one animal each, and the estimate is too high until you merge them."
        )
    marks = captures.table().drop(columns=["identity", "ch"]).to_numpy()
    return Answer([each.name for each in captures.occasions], ordered, abundance(marks), notes)
