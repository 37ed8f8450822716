"""Serving the review app to this computer alone."""

import logging
from collections.abc import Callable

from waitress.server import create_server

import frame
from frame_wildlife.review.app import MOST_REQUEST_BYTES, Opener, make_app


def serve(opener: Opener, port: int, ready: Callable[[str], object]) -> None:
    """Serve until interrupted. Port 0 is any free one; `ready` is given the address."""
    with opener():  # What is no catalogue is refused now, and an old one is migrated.
        pass
    # A page of thumbnails always queues, which waitress would warn of.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        # Waitress takes in a whole body before Flask sees it, so it needs the limit too.
        server = create_server(
            make_app(opener), host="127.0.0.1", port=port, max_request_body_size=MOST_REQUEST_BYTES
        )
    except OSError as error:
        raise frame.FrameError(
            f"cannot listen on port {port}: {error.strerror}; leave out --port to take a free one"
        ) from error
    try:
        ready(f"http://127.0.0.1:{server.effective_port}/")  # type: ignore[union-attr]
        server.run()
    finally:
        server.close()
