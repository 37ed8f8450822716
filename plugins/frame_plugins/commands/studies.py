"""`frame sweep`, `frame compare` and `frame attention`."""

from pathlib import Path
from typing import Annotated

import typer

import frame
from frame_plugins.commands.arguments import Overwrite, Plugins


def sweep(
    study: Annotated[str, typer.Argument(help="A YAML file, or the name of a shipped study.")],
    overrides: Annotated[list[str] | None, typer.Argument(metavar="[KEY=VALUE]...")] = None,
    data: Annotated[
        list[Path] | None, typer.Option(help="A folder or file of data. Repeat for a table each.")
    ] = None,
    profiles: Annotated[
        list[str] | None,
        typer.Option("--profile", help="A profile: smoke, paper, ... Repeat for more."),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="The folder for the runs and tables.")] = None,
    seeds: Annotated[
        list[int] | None, typer.Option("--seed", help="In place of the study's. Repeat for more.")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option("--variant", help="Train only this one. Repeat for more.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Validate and list the runs; train nothing.")
    ] = False,
    jobs: Annotated[
        int, typer.Option(min=1, help="Runs to train at once, over the machine's GPUs.")
    ] = 1,
    shard: Annotated[
        str | None, typer.Option(metavar="K/N", help="Train only the Kth of N shares, from 1.")
    ] = None,
    nproc: Annotated[int, typer.Option(min=1, help="Processes to train each run with.")] = 1,
    budget: Annotated[
        str | None, typer.Option(metavar="TIME", help="Fit each run into a time, such as 1h.")
    ] = None,
    plugins: Plugins = None,
    overwrite: Overwrite = False,
) -> None:
    """Train every variant of a study with every seed, and tabulate the results."""
    from frame_wildlife.studies import Sweep

    if out is None and not check:
        raise frame.FrameError("give --out a folder for the runs and tables, or add --check")
    profile = ",".join(profiles or ()) or None
    work = Sweep(
        study, overrides or [], data, profile, seeds or [], only or [], shard, plugins or [], budget
    )
    if check or out is None:
        for trial, finished in work.check(out).items():
            print(f"{'finished' if finished else 'to train'}  {trial}")
        print(f"{work.study.source} is valid: {len(work.trials)} runs.")
        return
    swept = work.run(out, jobs, nproc, overwrite)
    print(swept.table)
    print(f"Saved in {out}: results.csv, summary.csv, table.md, table.tex, report.html")
    if swept.failures:
        raise typer.Exit(1)


def compare(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN RUN...", help="From `frame run`.")],
    plugins: Plugins = None,
) -> None:
    """Show how runs differ from the first, and whether their scores differ by more than luck."""
    from frame_wildlife.reports import compare as job

    keys, scores, differences, remarks = job(*runs, plugins=plugins or [])
    shown = keys.map(lambda value: "-" if value is None else str(value))
    print(shown.rename_axis(None).to_string() if len(keys) else "The recipes are the same.")
    print(f"\n{scores.to_string(float_format='{:.4f}'.format, na_rep='-')}")
    if len(differences):
        print(f"\nDifference from '{scores.columns[0]}', with a paired 95% bootstrap interval:")
        print(differences.to_string(index=False, float_format="{:+.4f}".format, na_rep="-"))
        print("The interval covers the choice of test data. Only a sweep covers other seeds.")
    for remark in remarks:
        print(f"\n{remark}")


def attention(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="From `frame run`.")],
    out: Annotated[Path, typer.Option(help="The .png file.")],
    data: Annotated[Path | None, typer.Option(help="Photos, in place of the runs' own.")] = None,
    count: Annotated[int, typer.Option(help="How many photos to draw.")] = 6,
    plugins: Plugins = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw where each run's class token looks, on the same photos."""
    from frame_wildlife.reports import draw_attention

    draw_attention(
        *runs, out=out, data=data, count=count, overwrite=overwrite, plugins=plugins or []
    )
    print(f"Wrote {out}")


COMMANDS = {"sweep": sweep, "compare": compare, "attention": attention}
