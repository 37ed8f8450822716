"""The catalogue's commands. Each imports its work when it runs, so that `--help` stays quick."""

from pathlib import Path
from typing import Annotated, Any

import typer

import frame
import frame_wildlife.catalog as jobs
from frame_plugins.commands.arguments import CatalogFile, Overrides, Overwrite, Plugins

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
Example = Annotated[
    list[str] | None,
    typer.Option(metavar="PHOTO", help="A photo that shows this side of its animal. Repeat it."),
]
Station = Annotated[
    str | None, typer.Option(help="Where all of the photos were taken, whatever their folders say.")
]
Minutes = Annotated[
    float | None,
    typer.Option(help="The longest gap within an encounter: 5 at first. It is remembered."),
]
Metres = Annotated[
    float | None,
    typer.Option(help="The longest step within an encounter: 200 at first. It is remembered."),
]


def enroll(
    catalog: CatalogFile,
    path: Photos,
    overrides: Overrides = None,
    model: Model = None,
    recipe: Recipe = None,
    locator: Locator = None,
    station: Station = None,
    encounter_minutes: Minutes = None,
    encounter_metres: Metres = None,
    plugins: Plugins = None,
) -> None:
    """Build or extend a catalogue from photos of named individuals."""
    with _open(
        catalog, model, plugins, locator, encounter_minutes, encounter_metres, recipe
    ) as opened:
        done = opened.enroll(path, overrides or (), station=station)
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
    station: Station = None,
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
            station=station,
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
    out: Annotated[Path, typer.Option(help="The folder for groups.csv and review.html.")],
    path: Annotated[
        Path | None,
        typer.Argument(help="A folder or table of photos. Without it, all that have no name yet."),
    ] = None,
    overrides: Overrides = None,
    model: Model = None,
    recipe: Recipe = None,
    error_rate: ErrorRate = 0.05,
    matcher: Matcher = None,
    shortlist: Shortlist = None,
    locator: Locator = None,
    station: Station = None,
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
            station=station,
            overwrite=overwrite,
        )
    sizes, empty = groups["group"].value_counts(), (groups["verdict"] == "empty").sum()
    print(
        f"{sizes.sum():,} photos in {len(sizes):,} groups, of which {(sizes == 1).sum():,} have one"
        f" photo{f', and {empty:,} empty frames' if empty else ''}. Name them in"
        f" `frame review {catalog}`, or open {out / 'review.html'}"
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


def sides(
    catalog: CatalogFile,
    left: Example = None,
    right: Example = None,
    backbone: Annotated[
        str | None, typer.Option(help="Another vision transformer, as '{use: timm, name: ...}'.")
    ] = None,
    plugins: Plugins = None,
) -> None:
    """Tell left from right in the photos that have no side, from one example or more."""
    from frame_wildlife.learning import tell_sides

    model = _component("--backbone", backbone)
    told = tell_sides(
        catalog, left=left or (), right=right or (), backbone=model, plugins=plugins or ()
    )
    print(told.explanation)
    if told.left + told.right:
        print(f"Look at some in `frame review {catalog}`. `frame undo {catalog}` takes them back.")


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


_WITH_A_MODEL = (enroll, identify, group, assess, learn, sides, reembed)
_ON_RECORDS = (confirm, rename, merge, undo, redo, backup)
COMMANDS = {command.__name__: command for command in (*_WITH_A_MODEL, *_ON_RECORDS)}
