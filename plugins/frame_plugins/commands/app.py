"""The commands that open the app in a browser."""

import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from frame_plugins.commands.arguments import CatalogFile

Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")]
Browser = Annotated[bool, typer.Option(help="Open the page in your browser.")]


def app(
    path: Annotated[
        Path | None,
        typer.Argument(help="A catalogue, or a folder of them. Else `frame` in your Documents."),
    ] = None,
    port: Port = 0,
    browser: Browser = True,
) -> None:
    """Do a whole study in your browser, from the cameras' cards to the number of animals."""
    from frame_wildlife.review import Studies, serve

    serve(Studies(path), port, _ready("frame is", browser))


def review(catalog: CatalogFile, port: Port = 0, browser: Browser = True) -> None:
    """Check matches by eye in a local app, which writes each decision into the catalogue."""
    from frame_wildlife.review import open_desk, serve

    serve(lambda: open_desk(catalog), port, _ready(f"Reviewing {catalog}", browser))


def _ready(what: str, browser: bool) -> Callable[[str, str], None]:
    def ready(address: str, ticket: str) -> None:
        print(f"{what} at {address}", flush=True)
        print("Each decision is saved at once. Ctrl+C stops the app.", flush=True)
        if browser:  # Some browsers do not return until they have the page.
            threading.Thread(target=webbrowser.open, args=[ticket], daemon=True).start()

    return ready


COMMANDS = {"app": app, "review": review}
