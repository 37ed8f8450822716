"""The app's routes. Each request opens the catalogue, and each change is one transaction."""

from pathlib import Path
from typing import Any

import flask
import pydantic

import frame
from frame_wildlife.catalog.store import Store
from frame_wildlife.review import browsing, sheets
from frame_wildlife.review.assembly import assemble
from frame_wildlife.review.changes import Change
from frame_wildlife.review.desk import Opener, cards_of, title_of
from frame_wildlife.review.jobs import Job, Question
from frame_wildlife.review.pictures import close_up, shrunk, whole_frame
from frame_wildlife.review.studies import Studies
from frame_wildlife.review.work import Work
from frame_wildlife.tables.folders import legible

THUMBNAIL_SIDE = 256
MOST_REQUEST_BYTES = 32_000_000
"""Giving 100,000 photos a new name each, of 64 letters, takes 27 MB."""
HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Request(pydantic.BaseModel):
    catalog: str
    """The one that the page shows."""


class Changing(Request):
    change: Change


class Starting(Request):
    job: Job


class Choosing(pydantic.BaseModel):
    """A study's file, or the name of a new one, or one to practise on."""

    file: str = ""
    name: str = ""
    practice: bool = False


def make_app(opener: Opener, work: Work | None = None) -> flask.Flask:
    """With `Studies` as the `opener`, the page can also start and open studies."""
    app = flask.Flask(__name__, static_folder=None)
    app.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]  # Against DNS rebinding.
    app.config["MAX_CONTENT_LENGTH"] = MOST_REQUEST_BYTES
    app.before_request(_refuse_other_origins)
    app.after_request(_add_headers)
    app.register_error_handler(frame.FrameError, lambda error: ({"error": str(error)}, 409))
    app.register_error_handler(OSError, lambda error: ({"error": _said(error)}, 409))
    app.register_error_handler(pydantic.ValidationError, lambda error: ({"error": str(error)}, 400))
    work, studies = work or Work(opener), opener if isinstance(opener, Studies) else None

    @app.get("/")
    def home() -> str:
        data = {"mostBytes": MOST_REQUEST_BYTES, "canChoose": studies is not None}
        choosing = studies is not None and (studies.file is None or "choose" in flask.request.args)
        return "".join(assemble("welcome" if choosing else "app", data=data))

    _add_review(app, opener)
    _add_sheets(app, opener)
    _add_work(app, opener, work)
    if studies:
        _add_studies(app, studies, work)
    return app


def _add_review(app: flask.Flask, opener: Opener) -> None:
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

    @app.get("/photos/<photo>/frame")
    def frame_of(photo: str) -> dict[str, Any]:
        with opener() as store:
            return whole_frame(store, photo)

    @app.post("/changes")
    def change() -> dict[str, Any]:
        asked = Changing.model_validate(flask.request.get_json())
        with opener() as store, store.transaction():
            _require_own(store, asked)
            before = store.stamp()
            action = asked.change.apply(store)
            mark = action and store.mark(action)
            return {"action": action, "mark": mark, "before": before, "after": store.stamp()}


def _add_sheets(app: flask.Flask, opener: Opener) -> None:
    @app.get("/sheets/<any(summary, stations, frames):name>")
    def sheet(name: str) -> dict[str, Any]:
        with opener() as store, store.transaction(writing=False):
            return getattr(sheets, name)(store)

    @app.get("/sheets/answer")
    def answer() -> dict[str, Any]:
        with opener() as store:
            return sheets.answer(store, Question.model_validate(flask.request.args.to_dict()))

    @app.get("/exports/<name>")
    def export(name: str) -> dict[str, Any]:
        with opener() as store:
            return sheets.export(store, name, Question.model_validate(flask.request.args.to_dict()))

    @app.post("/backups")
    def backup() -> dict[str, Any]:
        with opener() as store:
            _require_own(store, Request.model_validate(flask.request.get_json()))
        return sheets.backup(store.file)

    @app.get("/folders")
    def folders() -> dict[str, Any]:
        start = opener.folder if isinstance(opener, Studies) else Path.cwd()
        return browsing.listing(flask.request.args.get("path", ""), start)

    @app.get("/folders/cards")
    def preview() -> dict[str, Any]:
        level = flask.request.args.get("level", 0, int)
        return browsing.preview(flask.request.args.get("path", ""), level)


def _add_work(app: flask.Flask, opener: Opener, work: Work) -> None:
    @app.get("/work")
    def status() -> dict[str, Any]:
        return work.status()

    @app.post("/work")
    def start() -> dict[str, Any]:
        asked = Starting.model_validate(flask.request.get_json())
        with opener() as store:
            _require_own(store, asked)
        work.start(asked.job)
        return work.status()

    @app.post("/work/stop")
    def stop() -> dict[str, Any]:
        with opener() as store:
            _require_own(store, Request.model_validate(flask.request.get_json()))
        work.stop()
        return work.status()


def _add_studies(app: flask.Flask, studies: Studies, work: Work) -> None:
    @app.get("/studies")
    def listed() -> dict[str, Any]:
        return {"folder": legible(str(studies.folder)), "studies": studies.listed()}

    @app.post("/studies")
    def choose() -> dict[str, Any]:
        asked = Choosing.model_validate(flask.request.get_json())
        if work.running and asked.file != str(studies.file):
            raise frame.FrameError(
                f"{studies.file} is still at work. Open it, and stop that first."
            )
        if asked.file:
            studies.choose(asked.file)
        elif asked.practice:
            studies.practise()
        else:
            studies.begin(asked.name)
        work.go_on()
        return {}


def _require_own(store: Store, asked: Request) -> None:
    if asked.catalog != store.setting("id"):
        raise frame.FrameError("This address now serves another catalogue: load it again.")


def _said(error: OSError) -> str:
    return legible(f"{error.filename or 'A file'}: {error.strerror or error}")


def _refuse_other_origins() -> None:
    request, own = flask.request, flask.request.host_url.rstrip("/")
    sender = request.headers.get("Sec-Fetch-Site", "none")  # "none" is the user, by the address.
    if request.headers.get("Origin", own) != own or sender not in ("none", "same-origin"):
        flask.abort(403, "The review answers only its own page. Type its address to open it.")


def _add_headers(response: flask.Response) -> flask.Response:
    response.headers.update(HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response
