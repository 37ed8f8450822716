"""The catalogue's commands. Each imports its work when it runs, so that `--help` stays quick."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import frame
import frame_wildlife.catalog as jobs
from frame_plugins.commands.arguments import Overrides, Overwrite, Plugins

CatalogFile = Annotated[Path, typer.Argument(metavar="CATALOG", help="The catalogue's file.")]
Photos = Annotated[Path, typer.Argument(metavar="PATH", help="A folder or table of photos.")]
Model = Annotated[
    Path | None,
    typer.Option(metavar="RUN", help="Else the catalogue's own, or a pretrained backbone."),
]
Locator = Annotated[
    str | None,
    typer.Option(help="From `frame list locators`; none takes the whole photo. It is remembered."),
]
Recipe = Annotated[
    str | None,
    typer.Option(help="How to compare animals: see `frame show identify`. It is remembered."),
]
Matcher = Annotated[
    str | None,
    typer.Option(
        help="In place of the recipe's clues, this once: one from `frame list matchers`, or"
        " as '{use: sift, points: 2000}'."
    ),
]
Shortlist = Annotated[int | None, typer.Option(min=1, help="Photos that are checked closely.")]
ErrorRate = Annotated[
    float, typer.Option(help="The most strangers to call known, and known animals new.")
]
Minutes = Annotated[
    float | None,
    typer.Option(help="The longest gap within an encounter: 5 at first. It is remembered."),
]
Metres = Annotated[
    float | None,
    typer.Option(help="The longest step within an encounter: 200 at first. It is remembered."),
]


class Side(StrEnum):
    left = "left"
    right = "right"


class Format(StrEnum):
    csv = "csv"
    mark = "mark"
    secr = "secr"


def enroll(
    catalog: CatalogFile,
    path: Photos,
    overrides: Overrides = None,
    model: Model = None,
    recipe: Recipe = None,
    locator: Locator = None,
    encounter_minutes: Minutes = None,
    encounter_metres: Metres = None,
    plugins: Plugins = None,
) -> None:
    """Build or extend a catalogue from photos of named individuals."""
    with _open(
        catalog, model, plugins, locator, encounter_minutes, encounter_metres, recipe
    ) as opened:
        done = opened.enroll(path, overrides or ())
    changed = f", and {done.redescribed:,} of them have new details" if done.redescribed else ""
    print(
        f"Enrolled {done.added:,} photos; {done.present:,} were there already{changed}."
        f" {_census(opened)}"
    )


def identify(
    catalog: CatalogFile,
    path: Photos,
    out: Annotated[Path, typer.Option(help="The folder for matches.csv and review.html.")],
    overrides: Overrides = None,
    error_rate: ErrorRate = 0.05,
    matcher: Matcher = None,
    shortlist: Shortlist = None,
    top: Annotated[int, typer.Option(min=1, help="Individuals to list for each photo.")] = 5,
    locator: Locator = None,
    encounter_minutes: Minutes = None,
    encounter_metres: Metres = None,
    overwrite: Overwrite = False,
    plugins: Plugins = None,
) -> None:
    """Rank a catalogue's individuals for each photo, and call it known, new or for review."""
    with _open(catalog, None, plugins, locator, encounter_minutes, encounter_metres) as opened:
        matches = opened.identify(
            path,
            overrides or (),
            out=out,
            error_rate=error_rate,
            matcher=_component("--matcher", matcher),
            shortlist=shortlist,
            top=top,
            overwrite=overwrite,
        )
    verdicts = matches.drop_duplicates(["path", "photo"])["verdict"].tolist()
    rare = "".join(f", {n:,} {v}" for v in ("unclear", "empty") if (n := verdicts.count(v)))
    print(
        f"{len(verdicts):,} photos: {verdicts.count('known'):,} known, {verdicts.count('new'):,}"
        f" new{rare} and {verdicts.count('review'):,} to review. Open {out / 'review.html'}"
    )


def group(
    catalog: CatalogFile,
    path: Photos,
    out: Annotated[Path, typer.Option(help="The folder for groups.csv and review.html.")],
    overrides: Overrides = None,
    model: Model = None,
    recipe: Recipe = None,
    error_rate: ErrorRate = 0.05,
    matcher: Matcher = None,
    shortlist: Shortlist = None,
    locator: Locator = None,
    encounter_minutes: Minutes = None,
    encounter_metres: Metres = None,
    overwrite: Overwrite = False,
    plugins: Plugins = None,
) -> None:
    """Propose individuals among unnamed photos, for review. It can start a catalogue."""
    with _open(
        catalog, model, plugins, locator, encounter_minutes, encounter_metres, recipe
    ) as opened:
        groups = opened.group(
            path,
            overrides or (),
            out=out,
            error_rate=error_rate,
            matcher=_component("--matcher", matcher),
            shortlist=shortlist,
            overwrite=overwrite,
        )
    sizes = groups["group"].value_counts()
    print(
        f"{sizes.sum():,} photos in {len(sizes):,} groups, of which {(sizes == 1).sum():,} have one"
        f" photo. Name them in `frame review {catalog}`, or open {out / 'review.html'}"
    )


def assess(
    catalog: CatalogFile,
    out: Annotated[
        Path, typer.Option(help="The folder for summary.csv, thresholds.csv and suspects.csv.")
    ],
    model: Annotated[
        Path | None, typer.Option(metavar="RUN", help="A candidate, to compare with its own.")
    ] = None,
    error_rate: ErrorRate = 0.05,
    matcher: Matcher = None,
    shortlist: Shortlist = None,
    encounter_minutes: Minutes = None,
    encounter_metres: Metres = None,
    overwrite: Overwrite = False,
    plugins: Plugins = None,
) -> None:
    """Say how well a catalogue identifies its own animals, and list likely mistakes."""
    with _open(catalog, None, plugins, None, encounter_minutes, encounter_metres) as opened:
        found = opened.assess(
            model,
            out=out,
            error_rate=error_rate,
            matcher=_component("--matcher", matcher),
            shortlist=shortlist,
            overwrite=overwrite,
        )
    for row in found.summary.to_dict("records"):
        print(
            "{model}: Rank-1 {rank1:.3f} ({rank1_low:.3f} to {rank1_high:.3f}) and top-5"
            " {top5:.3f}, on {photos:,} photos of {individuals:,} individuals.".format(**row)
        )
    if model:
        if row["gain_low"] > 0:
            print(f"The candidate is better. Adopt it: frame reembed {catalog} --model {model}")
        else:
            print(f"The candidate is {'worse' if row['gain_high'] < 0 else 'not clearly better'}.")
    print(f"{len(found.suspects):,} names to check, the likeliest first: {out / 'suspects.csv'}")


def learn(
    catalog: CatalogFile,
    overrides: Overrides = None,
    budget: Annotated[str, typer.Option(metavar="TIME", help="About how long to take.")] = "20m",
    recipe: Annotated[str, typer.Option(help="How to train: see `frame show marks`.")] = "marks",
    plugins: Plugins = None,
) -> None:
    """Learn the marks of a catalogue's animals, and adopt the result only if it is better."""
    from frame_wildlife import learning

    found = learning.learn(
        catalog, overrides or (), budget=budget, recipe=recipe, plugins=plugins or ()
    )
    print(found.explanation)
    adopted = f"{catalog} now uses it. `frame undo {catalog}` takes that back."
    print(adopted if found.better else f"{catalog} stays as it was.")


def confirm(
    catalog: CatalogFile,
    decisions: Annotated[Path, typer.Argument(metavar="DECISIONS.csv")],
    as_written: Annotated[
        bool,
        typer.Option("--as-written", help="Apply rows even where they reverse a later change."),
    ] = False,
    plugins: Plugins = None,
) -> None:
    """Name the photos that you have reviewed: all of them, or after an error none."""
    opened = jobs.Catalog(catalog, plugins=plugins or ())
    done = opened.confirm(decisions, as_written=as_written)
    print(
        f"Confirmed {done.changed:,} photos; {done.unchanged:,} were so already. {_census(opened)}"
    )


def rename(catalog: CatalogFile, old: str, new: str) -> None:
    """Give an individual a name that no other has."""
    count = jobs.Catalog(catalog).rename(old, new)
    print(f"Renamed '{old}' to '{new.strip()}' on {count:,} photos.")


def merge(catalog: CatalogFile, duplicate: str, kept: str) -> None:
    """Make two individuals one, under the second name."""
    count = jobs.Catalog(catalog).merge(duplicate, kept)
    print(f"Merged '{duplicate}' into '{kept}', which has {count:,} photos.")


def undo(catalog: CatalogFile) -> None:
    """Take back a catalogue's latest change of names or details."""
    opened = jobs.Catalog(catalog)
    done = opened.undo()
    print(
        f"Undid `{done.summary}` of {done.time} UTC, which changed {done.changed:,} photos."
        f" {_census(opened)}"
    )


def redo(catalog: CatalogFile) -> None:
    """Make the latest change that was undone again."""
    opened = jobs.Catalog(catalog)
    done = opened.redo()
    print(f"Redid `{done.summary}`, which changed {done.changed:,} photos. {_census(opened)}")


def backup(
    catalog: CatalogFile, file: Annotated[Path, typer.Argument(help="The copy to write.")]
) -> None:
    """Copy a catalogue whole, even while it is in use."""
    jobs.Catalog(catalog).backup(file)
    print(f"Backed {catalog} up to {file}")


def reembed(
    catalog: CatalogFile,
    model: Annotated[
        Path | None,
        typer.Option(metavar="RUN", help="With no --recipe either, the pretrained one."),
    ] = None,
    recipe: Recipe = None,
    plugins: Plugins = None,
) -> None:
    """Move a catalogue to another model or recipe, keeping every name and decision."""
    with jobs.Catalog(catalog, plugins=plugins or (), recipe=recipe) as opened:
        count, now = opened.reembed(model), opened.model_description()
    if recipe:
        print(f"{catalog} now uses the recipe {recipe}.")
    if count or not recipe:
        print(
            f"Embedded {count:,} photos with {now}." if count else f"{catalog} already uses {now}."
        )


def sightings(
    catalog: CatalogFile,
    out: Annotated[Path, typer.Option(help="The file to write, or a folder for secr.")],
    history: Annotated[
        str | None,
        typer.Option(
            metavar="OCCASION", help="Write a capture history by year, month, day or a column."
        ),
    ] = None,
    surveys: Annotated[
        str | None,
        typer.Option(
            metavar="FILE|DATES",
            help="Write one by these occasions: a table of survey, start and end, or dates as"
            " 2024-03-01,2024-04-01..2024-04-05.",
        ),
    ] = None,
    side: Annotated[Side | None, typer.Option(help="Count only photos of this side.")] = None,
    format: Annotated[
        Format | None, typer.Option(help="Else mark for an --out that ends in .inp, or csv.")
    ] = None,
    traps: Annotated[
        Path | None,
        typer.Option(
            help="For secr: a table of every camera, its position, and any start and end."
        ),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a catalogue's sightings as CSV, or a capture history for mark-recapture."""
    opened = jobs.Catalog(catalog)
    if history or surveys or side or traps or format in ("mark", "secr") or out.suffix == ".inp":
        table = opened.capture_history(
            history,
            surveys=surveys,
            side=side.value if side else None,
            out=out,
            format=format.value if format else None,
            traps=traps,
            overwrite=overwrite,
        )
        print(f"Wrote {len(table):,} individuals to {out}")
    else:
        print(f"Wrote {len(opened.sightings(out=out, overwrite=overwrite)):,} sightings to {out}")


def review(
    catalog: CatalogFile,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
) -> None:
    """Check matches by eye in a local app, which writes each decision into the catalogue."""
    import threading
    import webbrowser

    from frame_wildlife.review import open_desk, serve

    def ready(address: str) -> None:
        print(f"Reviewing {catalog} at {address}", flush=True)
        print("Each decision is saved at once. Ctrl+C stops the app.", flush=True)
        if browser:  # Some browsers do not return until they have the page.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    serve(lambda: open_desk(catalog), port, ready)


def _open(
    catalog: Path,
    model: Path | None,
    plugins: list[Path] | None,
    locator: str | None,
    minutes: float | None,
    metres: float | None,
    recipe: str | None = None,
) -> "jobs.Catalog":
    return jobs.Catalog(
        catalog,
        model,
        plugins=plugins or (),
        recipe=recipe,
        locator=_component("--locator", locator),
        encounter_minutes=minutes,
        encounter_metres=metres,
    )


def _component(flag: str, text: str | None) -> Any:
    import yaml

    try:
        return text and yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise frame.FrameError(f"{flag}: not valid YAML: {error}") from error


def _census(opened: "jobs.Catalog") -> str:
    census = opened.census()
    return f"{opened.file} has {census.photos:,} photos of {census.individuals:,} individuals."


_WITH_A_MODEL = (enroll, identify, group, assess, learn, reembed)
_ON_RECORDS = (confirm, review, rename, merge, undo, redo, backup, sightings)
COMMANDS = {command.__name__: command for command in (*_WITH_A_MODEL, *_ON_RECORDS)}
