"""The engine's own subcommands. Heavy libraries are imported by the subcommand that needs them."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

import frame
from frame.cli import discovery
from frame.files.outputs import check_output
from frame.files.writing import write_json
from frame.registry.plugins import Registry

Recipe = Annotated[str, typer.Argument(help="A YAML file, or a name from `frame list recipes`.")]
Overrides = Annotated[list[str] | None, typer.Argument(metavar="[KEY=VALUE]...")]
Data = Annotated[Path | None, typer.Option(help="A folder or file of data.")]
Profiles = Annotated[
    list[str] | None,
    typer.Option("--profile", help="A profile of the recipe: smoke, paper, ... Repeat for more."),
]
Plugins = Annotated[list[Path] | None, typer.Option("--plugin", help="A plugin in one .py file.")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace a file that is no earlier output of this kind.")
]

_SCHEMA_START = rb'\{\n  "\$schema": "[^"]*",.*x-frame-kind'
_METRICS_START = rb'\{\n  "[^\n]*": \{\n(?:    "[^\n]+": (?:[-+e\d]*[.e][-+e\d]+|NaN),?\n)+  \}'


def run(
    recipe: Recipe,
    overrides: Overrides = None,
    data: Data = None,
    profiles: Profiles = None,
    out: Annotated[Path | None, typer.Option(help="The run folder; else one under runs/.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with a stopped run.")] = False,
    nproc: Annotated[int, typer.Option(min=1, help="Processes to train with.")] = 1,
    budget: Annotated[
        str | None, typer.Option(metavar="TIME", help="Fit the run into a time, such as 1h.")
    ] = None,
    plugins: Plugins = None,
) -> None:
    """Train a recipe and score it."""
    from frame.cli.printing import print_metrics

    profile = ",".join(profiles or ()) or None
    _check_spelling(recipe, overrides, profile, plugins)
    trained = frame.run(
        recipe,
        overrides or (),
        data=data,
        profile=profile,
        out=out,
        resume=resume,
        nproc=nproc,
        budget=budget,
        plugins=plugins or (),
    )
    if os.environ.get("RANK", "0") == "0" and "FRAME_WORKER" not in os.environ:
        print_metrics(trained.metrics)
        print(f"Saved in {trained.folder}")


def check(
    recipe: Recipe,
    overrides: Overrides = None,
    data: Data = None,
    profiles: Profiles = None,
    out: Annotated[Path | None, typer.Option(help="Write the problems to this CSV file.")] = None,
    overwrite: Overwrite = False,
    plugins: Plugins = None,
) -> None:
    """Check a recipe, all of its data and one batch. Trains nothing."""
    profile = ",".join(profiles or ()) or None
    _check_spelling(recipe, overrides, profile, plugins)
    frame.check(
        recipe,
        overrides or (),
        data=data,
        profile=profile,
        out=out,
        plugins=plugins or (),
        overwrite=overwrite,
    )


def evaluate(
    folder: Annotated[Path, typer.Argument(metavar="RUN")],
    overrides: Overrides = None,
    data: Data = None,
    out: Annotated[Path | None, typer.Option(help="Write the metrics to this JSON file.")] = None,
    overwrite: Overwrite = False,
    plugins: Plugins = None,
) -> None:
    """Score a finished run again, or on other data."""
    from frame.cli.printing import print_metrics

    trained = frame.load(folder, plugins=plugins or ())
    if out is not None:
        inputs = trained.input_files(data, overrides or ())
        check_output(out, _METRICS_START, inputs=inputs, overwrite=overwrite)
    metrics = trained.evaluate(data, overrides or ())
    print_metrics(metrics, parts=True)
    if out is not None:
        write_json(out, metrics)


def list_components(
    kind: Annotated[str | None, typer.Argument(help="Such as selectors or recipes.")] = None,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="A manual, with each component's options.")
    ] = False,
    plugins: Plugins = None,
) -> None:
    """List the components and recipes that the plugins offer."""
    print((discovery.manual if markdown else discovery.listing)(Registry(plugins or ()), kind))


def show(
    name: Annotated[str, typer.Argument(metavar="RECIPE|COMPONENT")],
    overrides: Overrides = None,
    data: Data = None,
    profiles: Profiles = None,
    plugins: Plugins = None,
) -> None:
    """Show a recipe with every default, or a component's purpose, options and origin."""
    profile = ",".join(profiles or ()) or None
    print(discovery.show(Registry(plugins or ()), name, overrides or (), profile, data))


def list_plugins(plugins: Plugins = None) -> None:
    """List the plugins, what is broken in each and why, and the names that clash."""
    print(discovery.plugin_report(Registry(plugins or ()), COMMANDS))


def schema(
    out: Annotated[Path | None, typer.Option(help="Write to this file; else print.")] = None,
    overwrite: Overwrite = False,
    plugins: Plugins = None,
) -> None:
    """Write a JSON Schema of recipes, with which an editor completes and checks them."""
    from frame.config.json_schema import recipe_schema

    content = recipe_schema(Registry(plugins or ()))
    if out is None:
        print(json.dumps(content, indent=2))
    else:
        check_output(out, _SCHEMA_START, inputs=plugins or (), overwrite=overwrite)
        write_json(out, content)


def _check_spelling(
    recipe: str, overrides: list[str] | None, profile: str | None, plugins: list[Path] | None
) -> None:
    if "torch" not in sys.modules:  # Or else there is no wait to save.
        from frame.config.schema import check_spelling

        check_spelling(Registry(plugins or ()), recipe, overrides or (), profile)


COMMANDS: dict[str, Callable[..., None]] = {
    "run": run,
    "check": check,
    "eval": evaluate,
    "list": list_components,
    "show": show,
    "plugins": list_plugins,
    "schema": schema,
}
