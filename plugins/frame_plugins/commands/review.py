"""`frame review`."""

from pathlib import Path
from typing import Annotated

import typer


def review(
    catalog: Annotated[Path, typer.Argument(metavar="CATALOG", help="The catalogue's file.")],
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
) -> None:
    """Check matches by eye in a local app, which writes each decision into the catalogue."""
    import threading
    import webbrowser

    from frame_wildlife.review import open_desk, serve

    def ready(address: str) -> None:
        print(f"Reviewing {catalog} at {address}", flush=True)
        print("Each decision is saved at once. Ctrl+C stops the app.", flush=True)
        if browser:  # Some browsers do not return until they have the page.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    serve(lambda: open_desk(catalog), port, ready)


COMMANDS = {"review": review}
