"""Serving the review app to its user alone."""

import logging
from collections.abc import Callable

from waitress.server import create_server

import frame
from frame_wildlife.review.app import MOST_REQUEST_BYTES, make_app
from frame_wildlife.review.desk import Opener
from frame_wildlife.review.door import Door
from frame_wildlife.review.studies import Studies
from frame_wildlife.review.work import Work


def serve(opener: Opener, port: int, ready: Callable[[str, str], object]) -> None:
    """Serve until interrupted. Port 0 is any free one.

    `ready` is given the secret address, and another for starting a browser, which works once.
    """
    work, chosen = Work(opener), not isinstance(opener, Studies) or opener.file is not None
    if chosen:
        with opener():  # What is no catalogue is refused now, and an old one is migrated.
            pass
    # A page of thumbnails always queues, which waitress would warn of.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    door = Door(make_app(opener, work))
    try:
        # Waitress takes in a whole body before Flask sees it, so it needs the limit too.
        server = create_server(
            door, host="127.0.0.1", port=port, max_request_body_size=MOST_REQUEST_BYTES
        )
    except OSError as error:
        raise frame.FrameError(
            f"cannot listen on port {port}: {error.strerror}; leave out --port to take a free one"
        ) from error
    try:
        if chosen:
            work.go_on()
        origin = f"http://127.0.0.1:{server.effective_port}"  # type: ignore[union-attr]
        ready(f"{origin}{door.path}/", origin + door.ticket)
        server.run()
    finally:
        work.leave()
        server.close()
