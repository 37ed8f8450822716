"""`frame new-plugin`."""

from pathlib import Path
from typing import Annotated

import typer


def new_plugin(
    folder: Annotated[Path, typer.Argument(metavar="NAME", help="Such as frame-stripes.")],
    kinds: Annotated[
        list[str] | None,
        typer.Option(
            "--kind", help="A kind in `frame list`; by default selector. Repeat for more."
        ),
    ] = None,
) -> None:
    """Write a plugin package, with a component, a recipe, a study and tests for each."""
    from frame_wildlife.authoring import write_plugin

    kinds = list(dict.fromkeys(kinds or ["selector"]))
    name, file = write_plugin(folder, kinds)
    written = (f"Wrote the {kind} '{name}' in {file.with_stem(kind)}." for kind in kinds)
    print("\n".join(written), "Next:")
    print(f"  cd {folder}\n  pip install -e '.[test]'\n  pytest")
    print(f"  frame run {name} --profile smoke")
    print(f"  frame sweep {name} --profile smoke --out runs/{name}-study")


COMMANDS = {"new-plugin": new_plugin}
