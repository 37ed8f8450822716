"""How much the running app takes in at once."""

import json
import socket
from contextlib import closing, suppress
from http.client import HTTPConnection
from urllib.parse import urlsplit

from frame_wildlife.review import open_desk
from frame_wildlife.review.app import make_app

LIMIT = 32_000_000
START = b"POST /changes HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"


def connected(address):
    return socket.create_connection(("127.0.0.1", urlsplit(address).port), timeout=20)


def test_a_large_request_is_refused_before_its_body_is_sent(app, study):
    with connected(app(study)) as line:
        line.sendall(START + b"Content-Length: 100000000\r\n\r\n")
        assert line.recv(100).split()[1] == b"413"


def test_a_request_in_chunks_is_refused_at_the_limit(app, study):
    chunk, sent = b"%x\r\n%s\r\n" % (10**6, b" " * 10**6), 0
    with connected(app(study)) as line:
        line.sendall(START + b"Transfer-Encoding: chunked\r\n\r\n")
        with suppress(ConnectionError):
            while sent < 100_000_000:
                line.sendall(chunk)
                sent += len(chunk)
        assert line.recv(100).split()[1] == b"413"
    assert sent < 2 * LIMIT  # The system's buffers hold some more than the app has read.


def test_the_routes_have_the_limit_under_any_server(study):
    client = make_app(lambda: open_desk(study)).test_client()
    answer = client.post("/changes", data=b" " * (LIMIT + 1), content_type="application/json")
    assert answer.status_code == 413


def test_a_long_new_name_for_each_of_100_000_photos_fits(app, study):
    names = {f"photo-{number:020x}": f"{number:064}" for number in range(100_000)}
    known = dict.fromkeys(names.values(), False)
    change = {"names": names, "expected": dict.fromkeys(names), "known": known}
    body = {"catalog": "another", "change": {"kind": "name", "summary": "accepted", **change}}
    address = urlsplit(app(study) + "changes")
    with closing(HTTPConnection(address.netloc, timeout=60)) as line:
        line.request("POST", address.path, json.dumps(body), {"Content-Type": "application/json"})
        assert "another catalogue" in json.load(line.getresponse())["error"]
