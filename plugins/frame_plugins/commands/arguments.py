"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Overrides = Annotated[list[str] | None, typer.Argument(metavar="[data.KEY=VALUE]...")]
Settings = Annotated[list[str] | None, typer.Argument(metavar="[KEY=VALUE]...")]
Profiles = Annotated[
    list[str] | None,
    typer.Option("--profile", help="A profile: smoke, paper, ... Repeat for more."),
]
Plugins = Annotated[list[Path] | None, typer.Option("--plugin", help="A plugin in one .py file.")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace a file that is no earlier output of this kind.")
]
CatalogFile = Annotated[Path, typer.Argument(metavar="CATALOG", help="The catalogue's file.")]
