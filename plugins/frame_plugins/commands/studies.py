"""`frame sweep`, `search`, `compare`, `attention`, `preview` and `publish`."""

from pathlib import Path
from typing import Annotated

import typer

import frame
from frame_plugins.commands.arguments import Overwrite, Plugins, Profiles, Settings

StudyFile = Annotated[str, typer.Argument(help="A YAML file, or a name from `frame list studies`.")]
Data = Annotated[Path | None, typer.Option(help="A folder or file of data.")]
Seeds = Annotated[
    list[int] | None, typer.Option("--seed", help="In place of the study's. Repeat for more.")
]
Jobs = Annotated[int, typer.Option(min=1, help="Runs to train at once, over the machine's GPUs.")]
Budget = Annotated[
    str | None, typer.Option(metavar="TIME", help="Fit each run into a time, such as 1h.")
]


def sweep(
    study: StudyFile,
    overrides: Settings = None,
    data: Annotated[
        list[Path] | None, typer.Option(help="A folder or file of data. Repeat for a table each.")
    ] = None,
    profiles: Profiles = None,
    out: Annotated[Path | None, typer.Option(help="The folder for the runs and tables.")] = None,
    seeds: Seeds = None,
    only: Annotated[
        list[str] | None, typer.Option("--variant", help="Train only this one. Repeat for more.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Validate and list the runs; train nothing.")
    ] = False,
    jobs: Jobs = 1,
    shard: Annotated[
        str | None, typer.Option(metavar="K/N", help="Train only the Kth of N shares, from 1.")
    ] = None,
    nproc: Annotated[int, typer.Option(min=1, help="Processes to train each run with.")] = 1,
    budget: Budget = None,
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


def search(
    study: StudyFile,
    trials: Annotated[int, typer.Option(min=1, help="How many each variant gets.")],
    overrides: Settings = None,
    data: Data = None,
    profiles: Profiles = None,
    out: Annotated[
        Path | None, typer.Option(help="The folder for the runs and tables; else one under runs/.")
    ] = None,
    seeds: Seeds = None,
    jobs: Jobs = 1,
    budget: Budget = None,
    plugins: Plugins = None,
    overwrite: Overwrite = False,
) -> None:
    """Choose each variant's values on val, and train the winners with every seed."""
    from frame_wildlife.studies import search as job

    out = out or Path("runs", f"search-{Path(study).stem.replace(':', '-')}")
    searched = job(
        study,
        overrides or [],
        trials=trials,
        out=out,
        data=data,
        profile=",".join(profiles or ()) or None,
        seeds=seeds or [],
        jobs=jobs,
        budget=budget,
        plugins=plugins or [],
        overwrite=overwrite,
    )
    print(searched.table)
    print(f"Saved in {out}: trials.csv, results.csv, summary.csv, table.md, table.tex, report.html")
    if searched.failures:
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


def preview(
    recipe: Annotated[
        str, typer.Argument(help="A YAML file, or a name from `frame list recipes`.")
    ],
    out: Annotated[Path, typer.Option(help="The .png file.")],
    overrides: Settings = None,
    data: Data = None,
    profiles: Profiles = None,
    stage: Annotated[str | None, typer.Option(help="By default, the first stage.")] = None,
    count: Annotated[int, typer.Option(help="How many samples to draw.")] = 8,
    plugins: Plugins = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw a batch as the model gets it: each augmentation, each view, and the kept patches."""
    from frame_wildlife.watching import draw_preview

    draw_preview(
        recipe,
        overrides or [],
        out=out,
        data=data,
        profile=",".join(profiles or ()) or None,
        stage=stage,
        count=count,
        overwrite=overwrite,
        plugins=plugins or [],
    )
    print(f"Wrote {out}")


def publish(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A folder from `frame run`.")],
    repository: Annotated[str, typer.Argument(metavar="OWNER/NAME", help="Its id on the hub.")],
    public: Annotated[bool, typer.Option("--public", help="Let anyone fetch it.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list the files.")] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace files that are no model of frame.")
    ] = False,
    plugins: Plugins = None,
) -> None:
    """Put a run's model on the Hugging Face Hub, without your paths or positions."""
    from frame_wildlife.sharing import publish as job

    name = job(
        run, repository, public=public, dry_run=dry_run, replace=replace, plugins=plugins or []
    )
    if name:
        print(f"Published. Wherever a run is asked for, give {name.partition('@')[0]}")
        print(f"For this very revision, give {name}")


COMMANDS = {
    "preview": preview,
    "sweep": sweep,
    "search": search,
    "compare": compare,
    "attention": attention,
    "publish": publish,
}
