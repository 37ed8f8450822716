"""The catalogue's commands. Each imports its work when it runs, so that `--help` stays quick."""

from pathlib import Path
from typing import Annotated

import typer

import frame
from frame_plugins.commands.arguments import Overrides, Plugins

CatalogFile = Annotated[Path, typer.Argument(metavar="CATALOG", help="The catalogue's file.")]
Photos = Annotated[Path, typer.Argument(metavar="PATH", help="A folder or table of photos.")]


def enroll(
    catalog: CatalogFile,
    path: Photos,
    overrides: Overrides = None,
    model: Annotated[
        Path | None,
        typer.Option(metavar="RUN", help="Else the catalogue's own, or a pretrained backbone."),
    ] = None,
    plugins: Plugins = None,
) -> None:
    """Build or extend a catalogue from photos of named individuals."""
    from frame_plugins.catalog import enrolment

    print(enrolment.enroll(catalog, path, model, overrides or (), plugins or ()))


def identify(
    catalog: CatalogFile,
    path: Photos,
    out: Annotated[Path, typer.Option(help="The folder for matches.csv and review.html.")],
    overrides: Overrides = None,
    error_rate: Annotated[
        float, typer.Option(help="The most strangers to call known, and known animals new.")
    ] = 0.05,
    matcher: Annotated[
        str, typer.Option(help="From `frame list matchers`, or as '{use: sift, points: 2000}'.")
    ] = "sift",
    shortlist: Annotated[int, typer.Option(min=1, help="Photos that the matcher scores.")] = 50,
    top: Annotated[int, typer.Option(min=1, help="Individuals to list for each photo.")] = 5,
    plugins: Plugins = None,
) -> None:
    """Rank a catalogue's individuals for each photo, and call it known, new or for review."""
    import yaml

    from frame_plugins.catalog import identification

    try:
        settings = identification.Settings(yaml.safe_load(matcher), error_rate, shortlist, top)
    except yaml.YAMLError as error:
        raise frame.FrameError(f"--matcher: not valid YAML: {error}") from error
    print(identification.identify(catalog, path, out, settings, overrides or (), plugins or ()))


def confirm(
    catalog: CatalogFile, decisions: Annotated[Path, typer.Argument(metavar="DECISIONS.csv")]
) -> None:
    """Name the photos that you have reviewed: all of them, or after an error none."""
    from frame_plugins.catalog import naming

    print(naming.confirm(catalog, decisions))


def rename(catalog: CatalogFile, old: str, new: str) -> None:
    """Give an individual a name that no other has."""
    from frame_plugins.catalog import naming

    print(naming.rename(catalog, old, new))


def merge(catalog: CatalogFile, duplicate: str, kept: str) -> None:
    """Make two individuals one, under the second name."""
    from frame_plugins.catalog import naming

    print(naming.merge(catalog, duplicate, kept))


def undo(catalog: CatalogFile) -> None:
    """Take back a catalogue's latest enroll, confirm, rename or merge."""
    from frame_plugins.catalog.store import open_catalog

    with open_catalog(catalog) as opened:
        print(f"Undid {opened.undo()}. {opened.census()}")


def reembed(
    catalog: CatalogFile,
    model: Annotated[
        Path | None, typer.Option(metavar="RUN", help="Else the pretrained backbone.")
    ] = None,
    plugins: Plugins = None,
) -> None:
    """Move a catalogue to another model, keeping every name and decision."""
    from frame_plugins.catalog import enrolment

    print(enrolment.reembed(catalog, model, plugins or ()))


def sightings(
    catalog: CatalogFile,
    out: Annotated[Path, typer.Option(help="The CSV file to write.")],
    history: Annotated[
        str | None,
        typer.Option(
            metavar="OCCASION", help="Write a capture history by year, month, day or a column."
        ),
    ] = None,
) -> None:
    """Write a catalogue's sightings as CSV, or a capture history for mark-recapture."""
    from frame_plugins.catalog import tables
    from frame_plugins.catalog.store import open_catalog

    with open_catalog(catalog) as opened:
        named = opened.sightings()
    if out.exists() and out.samefile(catalog):
        raise frame.FrameError(f"--out {out} is the catalogue itself; name a CSV file")
    table = tables.capture_history(named, history) if history else tables.sightings_table(named)
    frame.write_table(table, out)
    print(f"Wrote {len(table):,} {'individuals' if history else 'sightings'} to {out}")
