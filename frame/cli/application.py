"""Starting the `frame` command, with the engine's subcommands and those of plugins."""

import io
import sys
from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version
from itertools import pairwise
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from frame.cli.commands import COMMANDS
from frame.contracts.errors import FrameError
from frame.registry.faults import fault_of
from frame.registry.plugins import Registry


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A file's name need not be text.
    try:
        application(arguments)(arguments, prog_name="frame")
    except FrameError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except OSError as error:  # Such as a full disk under a temporary file.
        print(f"{error.filename or 'a file'}: {error.strerror or error}", file=sys.stderr)
        sys.exit(2)


def application(arguments: list[str]) -> typer.Typer:
    """Only the subcommand that `arguments` name is loaded, if they name one."""
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_frame)
    wanted = arguments[0] if arguments else ""
    for name, command in COMMANDS.items():
        app.command(name, cls=_Command)(command)
    if wanted in (*COMMANDS, "--version"):
        return app
    words = [
        part for word in arguments for part in word.replace("--plugin=", "--plugin\0").split("\0")
    ]
    registry = Registry([file for flag, file in pairwise(words) if flag == "--plugin"])
    entries = registry.entries("command")
    if any(wanted in (entry.name, entry.qualified) for entry in entries):
        entry = registry.find("command", wanted)
        if fault := fault_of(entry):
            raise FrameError(fault)
        app.command(wanted, cls=_Command)(entry.load())
        return app
    for entry in entries:
        # Running a broken command, or `frame plugins`, gives the reason.
        if entry.name not in COMMANDS and not fault_of(entry):
            app.command(entry.name, cls=_Command)(entry.load())
    return app


class _Command(TyperCommand):
    """Refuses a repeated option that takes one value, where typer would keep the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter[Any](given).items():
            if times > 1 and not (option.multiple or option.is_flag or option.count):
                raise FrameError(f"{option.opts[0]} is given {times} times, and takes one value")
        return super().parse_args(ctx, args)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"frame {version('frame-wildlife')}")
        raise typer.Exit


def _frame(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Train, score and use models that YAML recipes assemble from plugins."""
