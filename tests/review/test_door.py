"""Whoever knows only the app's port gets nothing from it."""

import queue
import threading
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from frame_plugins.commands.app import review


def asked(address, path=None, method="GET"):
    """The status, and where the answer leads."""
    parts = urlsplit(address)
    with closing(HTTPConnection(parts.netloc, timeout=60)) as line:
        line.request(method, path or parts.path)
        answer = line.getresponse()
        return answer.status, answer.getheader("Location")


@pytest.mark.parametrize("path", ["/", "/cards", "/folders", f"/{'0' * 32}/cards", "//cards"])
def test_nothing_is_read_without_the_secret(app, study, path):
    assert asked(app(study) + "cards") == (200, None)
    assert asked(app(study), path) == (403, None)


def test_nothing_is_changed_without_the_secret(app, study):
    assert asked(app(study), "/changes", "POST") == (403, None)


def test_the_browser_is_started_with_an_address_that_works_once(app, study, monkeypatch, capsys):
    opened = queue.Queue()
    monkeypatch.setattr("webbrowser.open", opened.put)
    threading.Thread(target=review, args=[study], daemon=True).start()
    ticket = opened.get(timeout=60)
    printed = capsys.readouterr().out.splitlines()[0].split()[-1]
    secret = urlsplit(printed).path

    assert secret.strip("/") not in ticket
    assert asked(ticket) == (302, secret)
    assert asked(ticket) == (403, None)
    assert asked(printed) == (200, None)
    assert asked(app(study), secret) == (403, None)  # Each start has a secret of its own.
