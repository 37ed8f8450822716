"""Arguments that the commands on a trained run share."""

from pathlib import Path
from typing import Annotated

import typer

RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="A folder from `frame run`.")]
DataPath = Annotated[Path, typer.Argument(metavar="PATH", help="A folder or file of data.")]
Overrides = Annotated[list[str] | None, typer.Argument(metavar="[data.KEY=VALUE]...")]
Plugins = Annotated[list[Path] | None, typer.Option("--plugin", help="A plugin in one .py file.")]
