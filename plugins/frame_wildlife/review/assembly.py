"""Putting the page together from the files in `page/`, for the app and the offline file alike."""

from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from importlib.resources import files
from typing import Any, Literal

import jinja2

# They share one scope, in this order, after `dom` and the source.
SCRIPTS = (
    "ledger",
    "tiles",
    "dialogs",
    "names",
    "viewer",
    "pair",
    "search",
    "compare",
    "queue",
    "steps",
    "changes",
    "deciding",
    "groups",
    "individuals",
    "keys",
    "main",
)


def assemble(source: Literal["server", "offline"], **values: Any) -> Iterator[str]:
    """The page, in pieces. Its policy lets no other script run, and reaches no other site."""
    folder = files(__package__) / "page"
    scripts = [(folder / f"{name}.js").read_text("utf-8") for name in ("dom", source, *SCRIPTS)]
    script = "\n".join(['"use strict";', *scripts])
    digest = b64encode(sha256(script.encode()).digest()).decode()
    reach = "img-src 'self' data:; connect-src 'self'" if source == "server" else "img-src data:"
    policy = (
        f"default-src 'none'; {reach}; style-src 'unsafe-inline'; base-uri 'none';"
        f" form-action 'none'; script-src 'sha256-{digest}'"
    )
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "page"), autoescape=True
    )
    return templates.get_template("page.html").generate(
        script=script, policy=policy, offline=source == "offline", **values
    )
