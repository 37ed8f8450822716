"""Keeping the computer's other accounts out of the app, since any of them can reach its port."""

import secrets
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.exceptions import Forbidden
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.utils import redirect

LOCKED = "Open the whole address that frame printed. It is a new one each time the app starts."


class Door:
    """Serves `app` under the secret `path`. A cookie would also be sent to every other port.

    Other accounts can read the command that starts a browser. So that gets the `ticket`, which
    leads to the path once.
    """

    def __init__(self, app: WSGIApplication) -> None:
        self.path, self.ticket = (f"/{secrets.token_hex(16)}" for _ in range(2))
        self.unused: dict[str, WSGIApplication] = {self.ticket: redirect(f"{self.path}/")}
        self.inside = DispatcherMiddleware(Forbidden(LOCKED), {self.path: app})

    def __call__(self, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        return self.unused.pop(environ["PATH_INFO"], self.inside)(environ, start)
