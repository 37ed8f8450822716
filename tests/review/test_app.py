"""The app's guards and the offline file's limits, without a browser."""

import json
import re
import socket
from io import BytesIO

import pytest
from PIL import Image
from review.study import ANIMALS, names_in

import frame
from frame_wildlife.catalog.store import open_store
from frame_wildlife.review import ReviewPage, Studies, offline, open_desk, serve
from frame_wildlife.review.app import make_app
from frame_wildlife.review.offline import write_page
from frame_wildlife.review.wording import without_commands

HOME = "http://127.0.0.1:8123"
RELEASED_START = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; \
script-src 'unsafe-inline'">
<title>Who is this animal?</title>
"""


@pytest.fixture
def client(study):
    app = make_app(lambda: open_desk(study))
    app.config["SERVER_NAME"] = HOME.removeprefix("http://")
    return app.test_client()


def change(client, headers=None, **fields):
    body = {"catalog": client.get("/cards").json["catalog"], "change": fields}
    return client.post("/changes", json=body, headers=headers)


def name(client, photo, name, expected=None, known=False, headers=None):
    fields = {"names": {photo: name}, "expected": {photo: expected}, "known": {name: known}}
    return change(client, headers, kind="name", summary="a test", **fields)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "zebras.example"},
        {"Host": "127.0.0.1.example:8123"},
        {"Origin": "http://zebras.example"},
        {"Origin": "http://127.0.0.1:8124"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_origin_or_host_can_neither_read_nor_write(client, study, headers):
    for path in ("/", "/cards", "/photos/lone", "/photos/lone/large.jpg"):
        assert client.get(path).status_code == 200
        assert client.get(path, headers=headers).status_code in (400, 403)
    assert name(client, "lone", "Ember", headers=headers).status_code in (400, 403)
    assert names_in(study)["lone"] is None
    own = {"Origin": HOME, "Sec-Fetch-Site": "same-origin"}
    assert name(client, "lone", "Ember", headers=own).status_code == 200
    assert names_in(study)["lone"] == "Ember"


def test_another_origin_reaches_no_folder_study_or_job(tmp_path):
    client, foreign = make_app(Studies(tmp_path)).test_client(), {"Sec-Fetch-Site": "cross-site"}
    for path in ("/folders", "/folders/cards", "/studies", "/work", "/exports/secr.zip"):
        assert client.get(path, headers=foreign).status_code == 403
    for path in ("/studies", "/work", "/work/stop", "/backups"):
        assert client.post(path, json={"name": "A"}, headers=foreign).status_code == 403
    for name in ("../A", "con", ""):
        assert "needs a name" in client.post("/studies", json={"name": name}).json["error"]
    assert list(tmp_path.iterdir()) == []


def test_a_renamed_station_takes_its_photos_along_and_a_merged_one_its_dates(client):
    def stations():
        sheet = client.get("/sheets/stations").json
        return sheet["revision"], {s["name"]: (s["frames"], s["days"]) for s in sheet["stations"]}

    def save(old, name, start, end):
        stay = {"station": "", "start": start, "end": end}
        fields = {"station": {"name": name}, "deployments": [stay], "revision": stations()[0]}
        return change(client, kind="station", old=old, **fields).json

    change(client, kind="correct", photos=["lone", "doubt-0"], cells={"station": "Dam"})
    save("Dam", "Weir", "2024-03-08", "2024-03-09")
    save(None, "Ford", "2024-03-01", "2024-03-03")
    assert stations()[1] == {"Weir": (2, 2), "Ford": (0, 3)}
    done = save("Weir", "ford", "2024-03-08", "2024-03-09")
    assert stations()[1] == {"Ford": (2, 5)}
    assert change(client, kind="undo", action=done["action"], mark="another").status_code == 409
    change(client, kind="undo", action=done["action"], mark=done["mark"])
    assert stations()[1] == {"Weir": (2, 2), "Ford": (0, 3)}


def test_the_notes_of_a_job_advise_no_command():
    note = "No animal was found in 2 photos; give their boxes, or use --locator none:\n  a.jpg"
    assert without_commands(note) == "No animal was found in 2 photos:\n  a.jpg"


def test_a_form_is_no_change_and_the_page_cannot_be_framed(client):
    assert client.post("/changes", data="{}", content_type="text/plain").status_code == 415
    assert client.post("/changes", json={"change": 1}).status_code == 400
    assert client.get("/").headers["Content-Security-Policy"] == "frame-ancestors 'none'"


def test_only_the_catalogues_own_photos_are_served(client, study):
    Image.new("RGB", (8, 8)).save(study.with_name("private.jpg"))
    for photo in ("private", "private.jpg", "..%2Fprivate.jpg", "' OR 1=1 --", study.name):
        assert client.get(f"/photos/{photo}/large.jpg").status_code == 404
    for path in ("/private.jpg", f"/{study.name}", "/static/app.py", "/page/main.js"):
        assert client.get(path).status_code == 404
    assert Image.open(BytesIO(client.get("/photos/lone/large.jpg").data)).size == (768, 512)
    assert Image.open(BytesIO(client.get("/photos/lone/small.jpg").data)).width == 256


def test_a_change_from_an_outdated_page_is_refused_whole(client, study):
    stamp = client.get("/cards").json["stamp"]
    first = name(client, "lone", "Ember").json["action"]
    assert name(client, "lone", "Fern", expected="Ember").status_code == 200
    before = names_in(study)
    latest = {"kind": "undo", "action": first + 1, "photo": "lone", "expected": "Fern"}
    both = dict.fromkeys(["doubt-0", "lone"])
    refused = [
        change(
            client, kind="name", names=dict.fromkeys(both, "X"), expected=both, known={}, summary=""
        ),
        name(client, "doubt-0", "Fern", known=False),
        name(client, "doubt-0", "Ember", known=True),
        name(client, "absent", "Gorse"),
        change(client, kind="merge", old="Dot", new="Zola", stamp=stamp),
        change(client, kind="undo", action=first, photo="lone", expected="Fern"),
        client.post("/changes", json={"catalog": "another", "change": latest}),
    ]
    assert [each.status_code for each in refused] == [409] * len(refused)
    assert names_in(study) == before


def test_a_page_hears_of_an_undo_that_was_followed_by_another_decision(client):
    action = name(client, "lone", "Ember").json["action"]
    seen = {"unless": client.get("/cards").json["stamp"]}
    assert client.get("/cards", query_string=seen).json["cards"] is None
    change(client, kind="undo", action=action, photo="lone", expected="Ember")
    name(client, "lone", "Fern")
    assert "Fern" in [card[2] for card in client.get("/cards", query_string=seen).json["cards"]]


def test_it_listens_on_the_loopback_address_alone(study, monkeypatch):
    bound, bind = [], socket.socket.bind
    monkeypatch.setattr(socket.socket, "bind", lambda own, at: bound.append(at) or bind(own, at))

    def stop(address, ticket):
        raise KeyboardInterrupt(address)

    with pytest.raises(KeyboardInterrupt, match=r"http://127\.0\.0\.1:[1-9]"):
        serve(lambda: open_desk(study), 0, stop)
    assert bound == [("127.0.0.1", 0)]


def test_the_command_explains_a_taken_port_and_a_missing_catalogue(cli, study):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = cli("review", study, "--port", taken.getsockname()[1], "--no-browser")
    assert refused.code == 2
    assert "leave out --port" in refused.err
    assert "no catalogue" in cli("review", study.with_name("absent.db"), "--no-browser").err


def written(study, photos):
    with open_store(study) as store:
        write_page(store, page := study.with_name("review.html"), photos, "Planted.")
    found = re.findall(r'<script id="data-(.+?)" type="application/json">(.+?)<', page.read_text())
    return page, {photo: json.loads(content) for photo, content in found}


def test_a_large_catalogue_gives_each_individual_a_picture_and_says_what_it_left_out(
    study, monkeypatch, capsys
):
    monkeypatch.setattr(offline, "MOST_OTHERS", 6)
    _, held = written(study, ["lone"])
    assert len(held) == 1 + 5 + 6
    assert {photo[4] for photo in held if photo.endswith("-3")} == {*map(str, range(len(ANIMALS)))}
    assert "13 of the catalogue's photos without a picture" in capsys.readouterr().err


def test_a_damaged_picture_or_mask_does_not_stop_the_page(study):
    with open_store(study) as store:
        store.write("UPDATE pictures SET jpeg = substr(jpeg, 1, 900) WHERE photo = ?", [["lone"]])
        store.keep_mask("doubt-0", b"no PNG")
    _, held = written(study, ["lone", "doubt-0"])
    assert (held["lone"]["uri"], held["doubt-0"]["outline"]) == (None, "")
    assert held["doubt-0"]["uri"].startswith("data:image/jpeg")


def test_only_a_review_page_is_replaced_unasked(study):
    page, _ = written(study, ["lone"])
    frame.check_output(page, ReviewPage.start)
    page.write_text(RELEASED_START)
    frame.check_output(page, ReviewPage.start)
    page.write_text('<!doctype html>\n<html lang="en">\n<head>\n<title>Who is this animal?</title>')
    with pytest.raises(frame.FrameError):
        frame.check_output(page, ReviewPage.start)
