"""A catalogue as a mark-recapture study: its stations, their effort, and what the captures say."""

from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path

import frame
from frame_wildlife.catalog.outputs import named_sightings
from frame_wildlife.catalog.store import Action, Store
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.recapture.answer import Answer, answer_of
from frame_wildlife.recapture.clocks import doubts
from frame_wildlife.recapture.density import run_secr
from frame_wildlife.recapture.effort import Effort
from frame_wildlife.recapture.fieldwork import Fieldwork
from frame_wildlife.recapture.formats import secr_texts
from frame_wildlife.recapture.histories import Captures, Sampling, find_captures
from frame_wildlife.recapture.occasions import Calendar
from frame_wildlife.recapture.station_tables import read_stations
from frame_wildlife.recapture.times import hour_of, when


class Study:
    """One state of a catalogue. `fieldwork` takes the place of its own stations, and `rule` amends
    its rule of encounters."""

    def __init__(
        self,
        store: Store,
        day_starts: str | None = None,
        fieldwork: Fieldwork | None = None,
        rule: Mapping[str, float] | None = None,
    ) -> None:
        with store.transaction(writing=False):
            self.named = named_sightings(store, rule or {})
            self.waiting = sum(state is None for state in store.states().values())
            self.effort = Effort(
                fieldwork or store.fieldwork(), store.frames(), hour_of(day_starts)
            )

    def at_stations(self) -> list[Sighting]:
        """The named photos, each with the listed name of its station where it is at one."""
        listed = {each.name for each in self.effort.fieldwork.stations}
        return [
            each._replace(details=each.details | {"station": name})
            if listed and (name := self.effort.station_of(each)) in listed
            else each
            for each in self.named
        ]

    def captures(self, sampling: Sampling) -> Captures:
        captures = find_captures(self.named, self.effort, sampling)
        if self.waiting:
            captures.notes.append(f"{self.waiting:,} photos have no name, and count as no capture.")
        captures.notes[:0] = [f"{each} Check that clock." for each in doubts(self.effort)]
        return captures

    def secr(self, sampling: Sampling) -> tuple[Captures, dict[str, str]]:
        """The captures at stations, and secr's files by their names."""
        captures, texts = secr_texts(self.captures(sampling), self.effort)
        spans = [each.span for each in captures.occasions if each.span]
        seasons = sum(any(map(season.overlaps, spans)) for season in self.effort.seasons)
        if seasons > 1 and self.effort.dated:
            captures.notes.append(
                f"These are {seasons} seasons, and secr takes them for one closed population;"
                " choose one with --from and --to."
            )
        return captures, texts

    def answer(self, sampling: Sampling, density: bool = False) -> Answer:
        """With no dates or surveys it is of the latest season, as a population changes between."""
        sampling = sampling._replace(
            by=sampling.by or ("day" if sampling.surveys is None else None)
        )
        closed = self.one_season(sampling)
        found = answer_of(self.captures(closed), self.effort)
        if closed is not sampling:
            found.notes.insert(
                0,
                f"This is the latest season with captures, from {closed.start} to {closed.end}."
                " Other dates can be chosen.",
            )
        if not density:
            return found
        captures, texts = self.secr(closed)
        if not answer_of(captures, self.effort).moves:
            raise frame.FrameError("no animal was seen at two stations, so density has no estimate")
        notes = list(dict.fromkeys([*found.notes, *captures.notes]))
        return found._replace(density=run_secr(texts), notes=notes)

    def one_season(self, sampling: Sampling) -> Sampling:
        calendar = Calendar.called(sampling.by or "", timedelta(0))
        if sampling.start or sampling.end or not (calendar and calendar.days):
            return sampling
        taken = [span for each in self.named if (span := when(each))]
        seasons = [each for each in self.effort.seasons if any(map(each.overlaps, taken))]
        if not seasons or len(self.effort.seasons) == 1:
            return sampling
        start, end = self.effort.days_of(seasons[-1])
        return sampling._replace(start=start, end=end)


def keep_stations(store: Store, news: Fieldwork, summary: str, replace: bool = False) -> Action:
    """Lay a table of stations over the catalogue's, or `replace` them all, as one action."""
    with store.transaction():
        held = Fieldwork() if replace else store.fieldwork()
        return store.mend(summary, fieldwork=held.updated(news))


def keep_own_stations(store: Store, file: Path | None) -> None:
    """Those that came with some photos. Any that the catalogue lists may have been corrected."""
    if file is None:
        return
    try:
        stations, deployments = read_stations(file, file.name)
    except frame.FrameError as error:  # The photos are of use without them.
        frame.note(f"The stations are not read: {error}")
        return
    held = {each.label for each in store.fieldwork().deployments}
    deployments = tuple(each for each in deployments if each.label not in held)
    stations = tuple(s for s in stations if any(each.station == s.name for each in deployments))
    keep_stations(store, Fieldwork(stations, deployments), f"stations {file.name}")
