"""The `frame` command. Heavy libraries are imported by the subcommand that needs them."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Annotated

import typer

import frame
from frame import discovery
from frame.errors import FrameError
from frame.registry import Registry

Recipe = Annotated[str, typer.Argument(help="A YAML file, or a name from `frame list recipes`.")]
Overrides = Annotated[list[str] | None, typer.Argument(metavar="[KEY=VALUE]...")]
Data = Annotated[Path | None, typer.Option(help="A folder or file of data.")]
Profile = Annotated[str | None, typer.Option(help="A profile of the recipe: smoke, paper, ...")]
Plugins = Annotated[list[Path] | None, typer.Option("--plugin", help="A plugin in one .py file.")]


def run(
    recipe: Recipe,
    overrides: Overrides = None,
    data: Data = None,
    profile: Profile = None,
    out: Annotated[Path | None, typer.Option(help="The run folder; else one under runs/.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with a stopped run.")] = False,
    nproc: Annotated[int, typer.Option(min=1, help="Processes to train with.")] = 1,
    plugins: Plugins = None,
) -> None:
    """Train a recipe and score it."""
    from frame.console import print_metrics

    trained = frame.run(
        recipe,
        overrides or (),
        data=data,
        profile=profile,
        out=out,
        resume=resume,
        nproc=nproc,
        plugins=plugins or (),
    )
    if os.environ.get("RANK", "0") == "0" and "FRAME_WORKER" not in os.environ:
        print_metrics(trained.metrics)
        print(f"Saved in {trained.folder}")


def check(
    recipe: Recipe,
    overrides: Overrides = None,
    data: Data = None,
    profile: Profile = None,
    out: Annotated[Path | None, typer.Option(help="Write the problems to this CSV file.")] = None,
    plugins: Plugins = None,
) -> None:
    """Check a recipe, all of its data and one batch. Trains nothing."""
    frame.check(recipe, overrides or (), data=data, profile=profile, out=out, plugins=plugins or ())


def evaluate(
    folder: Annotated[Path, typer.Argument(metavar="RUN")],
    overrides: Overrides = None,
    data: Data = None,
    out: Annotated[Path | None, typer.Option(help="Write the metrics to this JSON file.")] = None,
    plugins: Plugins = None,
) -> None:
    """Score a finished run again, or on other data."""
    from frame.console import print_metrics
    from frame.folder import write_json

    metrics = frame.load(folder, plugins=plugins or ()).evaluate(data, overrides or ())
    print_metrics(metrics)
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
    profile: Profile = None,
    plugins: Plugins = None,
) -> None:
    """Show a recipe with every default, or a component's purpose, options and origin."""
    print(discovery.show(Registry(plugins or ()), name, overrides or (), profile, data))


def list_plugins(plugins: Plugins = None) -> None:
    """List the plugins, what is broken in each and why, and the names that clash."""
    print(discovery.plugin_report(Registry(plugins or ()), COMMANDS))


def schema(
    out: Annotated[Path | None, typer.Option(help="Write to this file; else print.")] = None,
    plugins: Plugins = None,
) -> None:
    """Write a JSON Schema of recipes, with which an editor completes and checks them."""
    from frame.folder import write_json
    from frame.json_schema import recipe_schema

    content = recipe_schema(Registry(plugins or ()))
    if out is None:
        print(json.dumps(content, indent=2))
    else:
        write_json(out, content)


COMMANDS: dict[str, Callable[..., None]] = {
    "run": run,
    "check": check,
    "eval": evaluate,
    "list": list_components,
    "show": show,
    "plugins": list_plugins,
    "schema": schema,
}


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        _application(arguments)(arguments, prog_name="frame")
    except FrameError as error:
        print(error, file=sys.stderr)
        sys.exit(2)


def _application(arguments: list[str]) -> typer.Typer:
    app = typer.Typer(
        help="Train, score and use models that YAML recipes assemble from plugins.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name, command in COMMANDS.items():
        app.command(name)(command)
    wanted = arguments[0] if arguments else ""
    if wanted in COMMANDS:
        return app
    words = [
        part for word in arguments for part in word.replace("--plugin=", "--plugin\0").split("\0")
    ]
    registry = Registry(file for flag, file in pairwise(words) if flag == "--plugin")
    entries = registry.entries("command")
    if any(wanted in (entry.name, entry.qualified) for entry in entries):
        entry = registry.find("command", wanted)
        if fault := discovery.fault_of(entry):
            raise FrameError(fault)
        app.command(wanted)(entry.load())
        return app
    for entry in entries:
        # Running a broken command, or `frame plugins`, gives the reason.
        if entry.name not in COMMANDS and not discovery.fault_of(entry):
            app.command(entry.name)(entry.load())
    return app
