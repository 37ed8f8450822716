"""`frame sweep`."""

from pathlib import Path
from typing import Annotated

import typer

import frame


def sweep(
    study: Annotated[str, typer.Argument(help="A YAML file, or the name of a shipped study.")],
    overrides: Annotated[list[str] | None, typer.Argument(metavar="[KEY=VALUE]...")] = None,
    data: Annotated[
        list[Path] | None, typer.Option(help="A folder or file of data. Repeat for a table each.")
    ] = None,
    profile: Annotated[str | None, typer.Option(help="A profile: smoke, paper, ...")] = None,
    out: Annotated[Path | None, typer.Option(help="The folder for the runs and tables.")] = None,
    seeds: Annotated[
        list[int] | None, typer.Option("--seed", help="In place of the study's. Repeat for more.")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option("--variant", help="Only this variant. Repeat for more.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Validate and list the runs; train nothing.")
    ] = False,
    nproc: Annotated[int, typer.Option(min=1, help="Processes to train each run with.")] = 1,
    plugins: Annotated[
        list[Path] | None, typer.Option("--plugin", help="A plugin in one .py file.")
    ] = None,
) -> None:
    """Train every variant of a study with every seed, and tabulate the results."""
    from frame_plugins.studies.study import read_study
    from frame_plugins.studies.trials import plan

    if out is None and not check:
        raise frame.FrameError("give --out a folder for the runs and tables, or add --check")
    design = read_study(study).narrowed(seeds or [], only or [])
    trials = plan(design, overrides or [], data or [], profile, plugins or [])

    from frame_plugins.studies.running import Sweep

    work = Sweep(design, trials, plugins or [])
    if check or out is None:
        print(work.listing(out))
    elif not work.run(out, nproc):
        raise typer.Exit(1)
