"""A study as the app's pages show it, and as the files that they offer for download."""

import zipfile
from base64 import b64encode
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

import frame
from frame_wildlife.catalog.catalog import Catalog
from frame_wildlife.catalog.outputs import sightings_table
from frame_wildlife.catalog.store import Pile, Store
from frame_wildlife.catalog.study import Study
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.recapture.clocks import Doubt, doubts
from frame_wildlife.recapture.density import NO_R, find_rscript
from frame_wildlife.recapture.distances import in_metres
from frame_wildlife.recapture.effort import Effort
from frame_wildlife.recapture.fieldwork import Deployment, Fieldwork
from frame_wildlife.recapture.formats import mark_text
from frame_wildlife.recapture.overview import overview
from frame_wildlife.recapture.station_tables import stations_table
from frame_wildlife.recapture.times import when
from frame_wildlife.review.jobs import Question
from frame_wildlife.review.wording import without_commands
from frame_wildlife.tables.folders import legible

ACTIONS_SHOWN = 30


def summary(store: Store) -> dict[str, Any]:
    effort, piles = Study(store).effort, list(store.piles().values())
    traps = effort.traps.values()
    return {
        "file": legible(str(store.file.absolute())),
        "empty": piles.count(Pile.EMPTY),
        "other": piles.count(Pile.OTHER),
        "stations": len(traps),
        "unlisted": sum(not trap.station.position or trap.dated_by != "table" for trap in traps),
        "doubts": len(doubts(effort)),
        "history": [
            {"action": action, "time": time, "summary": text, "mark": store.mark(action)}
            for action, time, text in store.actions(ACTIONS_SHOWN)
        ],
    }


def stations(store: Store) -> dict[str, Any]:
    effort, days = Study(store).effort, defaultdict(set)
    for each in effort.frames:
        if not each.blank and (span := when(each.sighting)) and span.days <= 1:
            days[effort.station_of(each.sighting)].add(span.as_days()[0])
    counted = overview(effort)[["cameras", "days", "frames", "animals", "individuals"]]
    counts, places, listed = counted.to_dict("records"), _plan(effort), _listed(effort)
    return {
        "revision": store.revision(),
        "unplaced": sum(not effort.station_of(each.sighting) for each in effort.frames),
        "doubts": [*map(_doubt, doubts(effort))],
        "stations": [
            {
                **trap.station._asdict(),
                **own,
                "datedBy": trap.dated_by,
                "place": places.get(name),
                "spells": [each.as_days() for each in effort.spells_of(trap)],
                "seen": sorted(days[name]),
                "deployments": [d._asdict() for d in listed.deployments if d.station == name],
            }
            for (name, trap), own in zip(effort.traps.items(), counts, strict=True)
        ],
    }


def frames(store: Store) -> dict[str, Any]:
    """Every photo and frame: its key, path, time, station, side, name and pile."""
    effort, piles = Study(store).effort, store.piles()

    def row(each: Sighting) -> list[Any]:
        station = effort.station_of(each) or each.station
        pile = piles.get(each.photo, Pile.ANIMALS)
        return [each.photo, each.path, _taken(each), station, each.side, each.identity, pile]

    return {"frames": [*map(row, [*(each.sighting for each in effort.frames), *store.removed()])]}


def answer(store: Store, question: Question) -> dict[str, Any]:
    """If there is none, `fault` says why."""
    study, stamp = Study(store, question.day_starts), store.stamp()
    about = {
        "stamp": stamp,
        "seasons": [*map(study.effort.days_of, study.effort.seasons)],
        "places": _plan(study.effort),
        "noDensity": "" if find_rscript() else NO_R,
    }
    try:
        found = study.answer(question.sampling)
    except frame.FrameError as error:
        return about | {"fault": str(error)}
    return about | {
        "occasions": found.occasions,
        "captures": list(found.captures.items()),
        "curve": found.curve,
        "verdict": found.verdict,
        "abundance": found.abundance and found.abundance._asdict(),
        "notes": [*map(without_commands, found.notes)],
    }


def export(store: Store, name: str, question: Question) -> dict[str, Any]:
    """One file in base64, for the same captures as the `answer`, and any notes on it."""
    study = Study(store, question.day_starts)
    notes: list[str] = []
    sampling = study.one_season(question.sampling)
    if name == "sightings.csv":
        content = _csv(sightings_table(study.at_stations()))
    elif name == "stations.csv":
        content = _csv(stations_table(_listed(study.effort)))
    elif name in ("history.csv", "history.inp"):
        captures = study.captures(sampling)
        content = _csv(captures.table()) if name.endswith("csv") else mark_text(captures).encode()
        notes = captures.notes
    elif name == "secr.zip":
        captures, texts = study.secr(sampling)
        with zipfile.ZipFile(packed := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for file, text in texts.items():
                archive.writestr(file, text)
        content, notes = packed.getvalue(), captures.notes
    else:
        raise frame.FrameError(f"there is no export '{name}'")
    return {"content": b64encode(content).decode(), "notes": [*map(without_commands, notes)]}


def backup(file: Path) -> dict[str, Any]:
    copy = file.with_name(f"{file.stem} backup {datetime.now():%Y-%m-%d %H.%M.%S}{file.suffix}")
    Catalog(file).backup(copy)
    return {"file": legible(str(copy.absolute()))}


def _listed(effort: Effort) -> Fieldwork:
    """With the stations and the dates that only the cards tell of, for the user to complete."""
    deployments = list(effort.fieldwork.deployments)
    for name, trap in effort.traps.items():
        if trap.dated_by == "cards" and all(each.station != name for each in deployments):
            deployments += [Deployment(name, "", *each.as_days()) for each in trap.spells]
    return Fieldwork(tuple(trap.station for trap in effort.traps.values()), tuple(deployments))


def _plan(effort: Effort) -> dict[str, tuple[float, float]]:
    """x and y in metres. Stations in degrees and in metres cannot be drawn together."""
    placed = {name: at for name, trap in effort.traps.items() if (at := trap.station.position)}
    with suppress(frame.FrameError):
        return dict(zip(placed, in_metres(list(placed.values()))[1], strict=True))
    return {}


def _doubt(doubt: Doubt) -> dict[str, Any]:
    ends = [doubt.run.frames[0].sighting, doubt.run.frames[-1].sighting]
    return {
        "said": str(doubt),
        "station": doubt.run.station,
        "count": len(doubt.run.frames),
        "guess": f"{doubt.guess:%Y-%m-%d %H:%M}" if doubt.guess else "",
        "ends": [{"photo": each.photo, "path": each.path, "taken": _taken(each)} for each in ends],
    }


def _taken(sighting: Sighting) -> str | None:
    return str(sighting.time) if sighting.time else sighting.facts.get("date")


def _csv(table: pd.DataFrame) -> bytes:
    with TemporaryDirectory(prefix="frame-table-") as folder:
        frame.write_table(table, file := Path(folder, "table.csv"))
        return file.read_bytes()
