"""Putting a page together from the files in `page/`, for the app and the offline file alike.

Its scripts are modules. Each is embedded under the name by which the others import it, so that the
offline file needs no server, and no page needs a bundler.
"""

import re
from base64 import b64encode
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from secrets import token_urlsafe
from typing import Any, Literal

import jinja2

Kind = Literal["app", "welcome", "offline"]

SOURCE = "page/source.js"
"""Where a page's cards come from, and its decisions go: one of the modules in `sources/`."""
_IMPORTED = re.compile(r'^import [^;]*?"(page/[\w/]+\.js)";', re.MULTILINE)


def assemble(kind: Kind, **values: Any) -> Iterator[str]:
    """The page, in pieces. Its policy lets no other script run, and reaches no other site."""
    nonce = token_urlsafe(18)
    reach = "img-src data:" if kind == "offline" else "img-src 'self' data:; connect-src 'self'"
    policy = (
        f"default-src 'none'; {reach}; style-src 'unsafe-inline'; base-uri 'none';"
        f" form-action 'none'; script-src 'nonce-{nonce}'"
    )
    template = _templates().get_template("welcome.html" if kind == "welcome" else "page.html")
    return template.generate(
        kind=kind, modules=_modules(kind), nonce=nonce, policy=policy, **values
    )


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(loader=jinja2.PackageLoader(__package__, "page"), autoescape=True)


@cache
def _modules(kind: Kind) -> dict[str, str]:
    """The address of each module that the page needs, by its name."""
    source = f"page/sources/{'offline' if kind == 'offline' else 'server'}.js"
    found, wanted = {}, [f"page/{kind}.js"]
    while wanted:
        if (name := wanted.pop()) not in found:
            code = (
                files(__package__).joinpath(source if name == SOURCE else name).read_text("utf-8")
            )
            named = f"{code}//# sourceURL={name}"  # For the browser's own messages.
            found[name] = f"data:text/javascript;base64,{b64encode(named.encode()).decode()}"
            wanted += _IMPORTED.findall(code)
    return found
