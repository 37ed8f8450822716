"""review.html is passed on, so neither it nor its download tells a position or a path."""

import json
import re
from base64 import b64decode
from io import BytesIO

import pytest
from PIL import Image
from review.driving import Review, chromium
from review.study import write_offline

from frame_wildlife.catalog.store import open_store
from frame_wildlife.review import open_desk
from frame_wildlife.review.app import make_app

SECRETS = ["1.28634", "36.81722", "257634", "9857729", "17'10", "6GCRPR78", "Kifaru", "wanjiru"]
EXIF = {"latitude": "-1.28634", "longitude": "36.81722", "camera": "Kifaru dam"}
DETAILS = {
    "date": "2024-03-09",
    "time": "06:15:00",
    "sex": "female",
    "age": "adult, at 1.28634 S",
    "decimalLatitude": "-1.28634",
    "utm_x": "257634",
    "y": "9857729",
    "gps": "1°17'10\"S",
    "geometry": "POINT (36.81722 -1.28634)",
    "verbatimLocality": "Kifaru dam",
    "notes": "drinking at 6GCRPR78+CV",
    "36.81722": "a heading",
    "mask": "/home/wanjiru/masks/1.png",
    "encounter": "-1.28634_36.81722",
}
# Photo: its path, and what a colleague is shown.
PATHS = {
    "old-0-0": ("/home/wanjiru/known/DSC01234.JPG", "folder 1/DSC01234.JPG"),
    "doubt-0": ("C:\\Users\\wanjiru\\cards\\IMG_0412.JPG", "folder 3/IMG_0412.JPG"),
    "doubt-1": ("../wanjiru/Kifaru dam/IMG_0412.JPG", "folder 4/IMG_0412.JPG"),
    "doubt-2": ("S1.28634_E36.81722.jpg", "doubt-2"),
    "stranger-0": ("257634_9857729/E257634N9857729.jpg", "folder 5/stranger-0"),
}


@pytest.fixture
def telling(study):
    """The study, with a position and a path wherever one can lie."""
    exif = Image.Exif()
    exif[0x8825] = {1: "S", 2: (1.0, 17.0, 10.8)}
    metadata = {"exif": exif, "comment": "1.28634 S", "xmp": b"/home/wanjiru"}
    Image.new("RGB", (64, 48)).save(jpeg := BytesIO(), "JPEG", **metadata)
    with open_store(study) as store:
        store.write("UPDATE pictures SET jpeg = ?", [[jpeg.getvalue()]])
        store.write(
            "UPDATE photos SET path = ?, details = ?, exif = ? WHERE photo = ?",
            [(path, json.dumps(DETAILS), json.dumps(EXIF), p) for p, (path, _) in PATHS.items()],
        )
        store.reindex()
    return study


def told(text):
    return [each for each in SECRETS if each in text.replace("\\u0027", "'")]


def test_the_file_holds_what_a_colleague_needs_and_no_position_or_path(telling):
    write_offline(telling)
    page = telling.with_name("review.html").read_text()
    assert told(page) == []
    assert str(telling.parent) not in page
    held = dict(re.findall(r'<script id="(.+?)" type="application/json">(.+?)<', page))
    cards = {card[0]: card for card in json.loads(held.pop("data"))["cards"]}
    for photo, (_, shown) in PATHS.items():
        assert (cards[photo][1], cards[photo][3]) == (shown, "2024-03-09 06:15")
        assert json.loads(held[f"data-{photo}"])["details"] == {"sex": "female"}
    for content in held.values():
        picture = Image.open(BytesIO(b64decode(json.loads(content)["uri"].partition(",")[2])))
        assert [marker for marker, _ in picture.applist] == ["APP0"]


def test_the_download_holds_none_either_and_is_confirmed(telling):
    with chromium() as browser:
        review = Review(browser.new_page(), write_offline(telling), telling)
        review.open("doubt-0").press("#same")
        review.at("doubt-1").press("#same")
        review.at("doubt-2")
        assert told(review.download().read_text()) == []
        assert review.decided() == {"doubt-0": "OP05_625", "doubt-1": "Bramble"}


def test_the_users_own_app_keeps_everything(telling):
    client = make_app(lambda: open_desk(telling)).test_client()
    assert client.get("/photos/doubt-0").json["details"] == EXIF | DETAILS
    assert PATHS["doubt-0"][0] in [card[1] for card in client.get("/cards").json["cards"]]
