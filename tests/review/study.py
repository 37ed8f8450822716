"""A catalogue with planted proposals, masks and points, so that each test knows what is right."""

import json
from io import BytesIO

import numpy as np
from PIL import Image, ImageDraw

from frame_wildlife.catalog.store import ModelStamp, open_store
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.review import open_desk
from frame_wildlife.review.desk import cards_of
from frame_wildlife.review.offline import write_page

MARKUP = "</script><img src=x onerror=alert(1)>"
FORMULA = '=SUM(1,"2")'
ANIMALS = ["OP05_625", "Bramble", "Cinder", "Dot", MARKUP, "Zola"]
"""Zola is no one's candidate."""
STRANGER = [f"stranger-{number}" for number in range(12)]
POINTS = [[0.3, 0.4, 0.6, 0.3], [0.5, 0.5, 0.8, 0.4], [0.4, 0.7, 0.7, 0.6]]
BODY = (0.25, 0.25, 0.75, 0.875)

# Photo: verdict, group and the first candidate.
ASKED = {
    "doubt-0": ("review", "new-a", 0),
    "doubt-1": ("review", "new-b", 1),
    "doubt-2": ("review", "new-c", 2),
    **dict.fromkeys(STRANGER, ("new", "new-herd", 3)),
    "lone": ("new", "new-d", 0),
    "known-0": ("known", None, 0),
    "known-1": ("known", None, 1),
    **{f"other-{number}": ("new", "new-other", 2) for number in range(20)},
}


def path_of(photo):
    number = list(ASKED).index(photo)
    return f"2024-03 survey/camera_{7 + number % 2:02}/DCIM/100CANON/IMG_{1 + number // 2:04}.JPG"


def encoded(picture, kind):
    picture.save(stream := BytesIO(), kind)
    return stream.getvalue()


def write_study(file, named=True):
    """With `named` false it is as `frame group` leaves a new catalogue."""
    picture = Image.new("RGB", (768, 512), "tan")
    for x in range(0, 768, 48):
        ImageDraw.Draw(picture).rectangle((x, 0, x + 20, 512), "black")
    mask = Image.new("1", (96, 64))
    mask.paste(1, tuple(int(each) for each in np.multiply(BODY, [96, 64, 96, 64])))

    names, sightings = {}, []
    for number, name in enumerate(ANIMALS if named else []):
        for shot in range(4):
            details = {"date": f"2023-0{shot + 1}-15", "side": ["left", "right"][shot % 2]}
            names[photo := f"old-{number}-{shot}"] = name
            sightings.append(Sighting(photo, f"known/{photo}.jpg", None, details))
    for photo in ASKED:
        details = {"date": "2024-03-09", "side": "left", "observer's note": "at the <b>dam</b>"}
        sightings.append(Sighting(photo, path_of(photo), None, details))

    jpeg, stamp = encoded(picture, "JPEG"), ModelStamp("planted", "no model")
    with open_store(file, create=True) as store, store.transaction():
        store.set_model(stamp, {}, {})
        store.add(stamp, [(each, jpeg, np.ones(2)) for each in sightings])
        store.name(names, "enroll known")
        store.reindex()
        for photo, (verdict, group, first) in ASKED.items():
            store.keep_mask(photo, encoded(mask, "PNG"))
            if named:
                others = [f"old-{(first + rank) % 5}-0" for rank in range(5)]
            else:
                verdict, others = "new", [each for each in STRANGER[:2] if each != photo]
            store.write("INSERT INTO proposals VALUES (?, ?, ?, 30)", [(photo, verdict, group)])
            store.write(
                "INSERT INTO candidates VALUES (?, ?, ?, ?, 3, ?)",
                [(photo, at, o, 30 - at, json.dumps(POINTS)) for at, o in enumerate(others)],
            )
    return file


def write_offline(file):
    with open_store(file) as store:
        write_page(store, page := file.with_name("review.html"), list(ASKED), "Planted.")
    return page.as_uri()


def set_aside_in(file):
    with open_desk(file) as desk:
        return {each.photo for each in cards_of(desk) if each.name == ""}


def names_in(file):
    with open_store(file) as store:
        return store.identities()
