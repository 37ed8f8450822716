"""The commands that take a catalogue's names to an estimate: stations, clocks and captures."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import frame
import frame_wildlife.catalog as jobs
from frame_plugins.commands.arguments import CatalogFile, Overwrite


class Side(StrEnum):
    left = "left"
    right = "right"


class Format(StrEnum):
    csv = "csv"
    mark = "mark"
    secr = "secr"


History = Annotated[
    str | None,
    typer.Option(
        metavar="OCCASION", help="An occasion: year, month, week, day, 5d, or a column's values."
    ),
]
Surveys = Annotated[
    str | None,
    typer.Option(
        metavar="FILE|DATES",
        help="The occasions themselves: a table of survey, start and end, or dates as"
        " 2024-03-01,2024-04-01..2024-04-05.",
    ),
]
OneSide = Annotated[Side | None, typer.Option(help="Count only photos of this side.")]
From = Annotated[
    str | None, typer.Option("--from", metavar="DATE", help="The first date to count.")
]
To = Annotated[str | None, typer.Option("--to", metavar="DATE", help="The last date to count.")]
DayStarts = Annotated[
    str | None, typer.Option(metavar="HH:MM", help="12:00 makes each night one day.")
]


def stations(
    catalog: CatalogFile,
    table: Annotated[
        Path | None,
        typer.Argument(help="Stations to keep, as camtrapR, secr or Camtrap DP list them."),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Forget the stations that were listed before.")
    ] = False,
) -> None:
    """List a catalogue's stations and their effort, or give it a table of them."""
    opened = jobs.Catalog(catalog)
    if table:
        opened.set_stations(table, replace=replace)
    elif replace:
        raise frame.FrameError("--replace needs a table of stations")
    found = opened.stations().dropna(axis=1, how="all")
    print(found.to_string(index=False, na_rep="") if len(found) else f"{catalog} has no station.")
    for each in opened.doubtful_clocks():
        frame.note(f"{each} `frame clock` shifts it.")


def clock(
    catalog: CatalogFile,
    photo: Annotated[
        str | None, typer.Argument(help="The path or the key of any frame of the card.")
    ] = None,
    time: Annotated[
        str | None, typer.Argument(help="When it was really taken, as '2024-03-05 21:30'.")
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="SHIFT", help="In place of a time: +1h, or -365d.")
    ] = None,
) -> None:
    """List the cards whose clocks look wrong, or shift the times of one."""
    opened = jobs.Catalog(catalog)
    if photo:
        count = opened.shift_clock(photo, time, by=by)
        print(f"Shifted {count:,} frames. `frame undo {catalog}` takes that back.")
    elif by:
        raise frame.FrameError("--by needs a photo of the card that is to be shifted")
    found = opened.doubtful_clocks()
    for each in found:
        guess = f"{each.guess:%Y-%m-%d %H:%M}" if each.guess else "YYYY-MM-DD hh:mm"
        key = each.run.frames[0].sighting.photo
        print(f'{each}\n  With the true time of that frame: frame clock {catalog} {key} "{guess}"')
    if not found:
        print("No clock looks wrong.")


def sightings(
    catalog: CatalogFile,
    out: Annotated[Path, typer.Option(help="The file to write, or a folder for secr.")],
    history: History = None,
    surveys: Surveys = None,
    side: OneSide = None,
    start: From = None,
    end: To = None,
    day_starts: DayStarts = None,
    format: Annotated[
        Format | None, typer.Option(help="Else mark for an --out that ends in .inp, or csv.")
    ] = None,
    traps: Annotated[
        Path | None,
        typer.Option(help="For secr: a table of stations, in place of the catalogue's."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a catalogue's sightings as CSV, or a capture history for mark-recapture."""
    opened, asked = jobs.Catalog(catalog), (history, surveys, side, start, end, day_starts, traps)
    if any(asked) or format in ("mark", "secr") or out.suffix == ".inp":
        table = opened.capture_history(
            history,
            surveys=surveys,
            side=side.value if side else None,
            out=out,
            format=format.value if format else None,
            traps=traps,
            start=start,
            end=end,
            day_starts=day_starts,
            overwrite=overwrite,
        )
        print(f"Wrote {len(table):,} individuals to {out}")
    else:
        print(f"Wrote {len(opened.sightings(out=out, overwrite=overwrite)):,} sightings to {out}")


def abundance(
    catalog: CatalogFile,
    history: History = None,
    surveys: Surveys = None,
    side: OneSide = None,
    start: From = None,
    end: To = None,
    day_starts: DayStarts = None,
    density: Annotated[
        bool, typer.Option("--density", help="Also run R's secr, which must be installed.")
    ] = False,
) -> None:
    """Estimate how many animals there are, by the days of the latest season."""
    print(
        jobs.Catalog(catalog).abundance(
            history,
            surveys=surveys,
            side=side.value if side else None,
            start=start,
            end=end,
            day_starts=day_starts,
            density=density,
        )
    )


COMMANDS = {command.__name__: command for command in (stations, clock, sightings, abundance)}
