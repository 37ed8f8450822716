"""The review app's routes. Each request opens the catalogue, and each change is one transaction."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Annotated, Any, Literal

import flask
import pydantic

import frame
from frame_wildlife.catalog.names import merge, rename
from frame_wildlife.catalog.store import Store
from frame_wildlife.review.assembly import assemble
from frame_wildlife.review.desk import cards_of, decide, title_of
from frame_wildlife.review.pictures import close_up, shrunk

Opener = Callable[[], AbstractContextManager[Store]]

THUMBNAIL_SIDE = 256
MOST_REQUEST_BYTES = 32_000_000
"""Giving 100,000 photos a new name each, of 64 letters, takes 27 MB."""
HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Naming(pydantic.BaseModel):
    kind: Literal["name"]
    names: dict[str, str]
    summary: str
    expected: dict[str, str | None]
    """The name that the page shows for each of these photos."""
    known: dict[str, bool]
    """For each name given, whether the page shows an individual of that name."""

    def apply(self, store: Store) -> int | None:
        which = "one of these photos" if len(self.names) > 1 else "this photo"
        for photo in self.names:
            _require_name(store, photo, self.expected.get(photo), which)
        for name, known in self.known.items():
            if store.holds(name) != known:
                became = "renamed or removed" if known else "given to an animal"
                raise frame.FrameError(f"Meanwhile, the name '{name}' was {became} somewhere else.")
        return decide(store, self.names, self.summary)


class Renaming(pydantic.BaseModel):
    kind: Literal["rename", "merge"]
    old: str
    new: str
    stamp: str

    def apply(self, store: Store) -> int | None:
        if store.stamp() != self.stamp:
            raise frame.FrameError("Meanwhile, the catalogue was changed somewhere else.")
        return (rename if self.kind == "rename" else merge)(store, self.old, self.new).action


class Retracing(pydantic.BaseModel):
    kind: Literal["undo", "redo"]
    action: Annotated[int, pydantic.Field(gt=0, lt=2**63)]
    photo: str
    expected: str | None
    """The name of one of its photos: in a restored backup, the number may be another action's."""

    def apply(self, store: Store) -> int | None:
        _require_name(store, self.photo, self.expected, "a photo of that decision")
        if self.kind == "redo":
            return store.redo(self.action).action
        store.undo(self.action)
        return None


class Request(pydantic.BaseModel):
    catalog: str
    change: Annotated[Naming | Renaming | Retracing, pydantic.Field(discriminator="kind")]


def make_app(opener: Opener) -> flask.Flask:
    app = flask.Flask(__name__, static_folder=None)
    app.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]  # Against DNS rebinding.
    app.config["MAX_CONTENT_LENGTH"] = MOST_REQUEST_BYTES
    app.before_request(_refuse_other_origins)
    app.after_request(_add_headers)
    app.register_error_handler(frame.FrameError, lambda error: ({"error": str(error)}, 409))
    app.register_error_handler(pydantic.ValidationError, lambda error: ({"error": str(error)}, 400))
    page = "".join(assemble("server", data={"mostBytes": MOST_REQUEST_BYTES}))

    @app.get("/")
    def home() -> str:
        return page

    @app.get("/cards")
    def cards() -> dict[str, Any]:
        with opener() as store, store.transaction(writing=False):
            stamp = store.stamp()
            fresh = None if flask.request.args.get("unless") == stamp else cards_of(store)
            about = {"catalog": store.setting("id"), "title": title_of(store)}
            return about | {"stamp": stamp, "cards": fresh}

    @app.get("/photos/<photo>")
    def about(photo: str) -> dict[str, Any]:
        with opener() as store:
            return close_up(store, photo)

    @app.get("/photos/<photo>/<any(large, small):size>.jpg")
    def picture(photo: str, size: str) -> flask.Response:
        with opener() as store:
            stored = store.picture(photo)
        if not (jpeg := shrunk(stored, THUMBNAIL_SIDE) if size == "small" else stored):
            flask.abort(404)
        kept = {"Cache-Control": "private, max-age=3600"}
        return flask.Response(jpeg, mimetype="image/jpeg", headers=kept)

    @app.post("/changes")
    def change() -> dict[str, Any]:
        asked = Request.model_validate(flask.request.get_json())
        with opener() as store, store.transaction():
            if asked.catalog != store.setting("id"):
                raise frame.FrameError("This address now serves another catalogue: load it again.")
            before = store.stamp()
            action = asked.change.apply(store)
            return {"action": action, "before": before, "after": store.stamp()}

    return app


def _require_name(store: Store, photo: str, expected: str | None, which: str) -> None:
    if (now := store.state(photo)) != expected:
        became = f"named '{now}'" if now else "left without a name"
        raise frame.FrameError(f"Meanwhile, {which} was {became} somewhere else.")


def _refuse_other_origins() -> None:
    request, own = flask.request, flask.request.host_url.rstrip("/")
    sender = request.headers.get("Sec-Fetch-Site", "none")  # "none" is the user, by the address.
    if request.headers.get("Origin", own) != own or sender not in ("none", "same-origin"):
        flask.abort(403, "The review answers only its own page. Type its address to open it.")


def _add_headers(response: flask.Response) -> flask.Response:
    response.headers.update(HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response
