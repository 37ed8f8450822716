"""A photo as a page shows it: at a smaller size, and with its mask as an outline."""

import json
from base64 import b64encode
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image

import frame
from frame_wildlife.catalog.mending import original_of
from frame_wildlife.catalog.store import Store
from frame_wildlife.photos.images import read_photo

MASK_SIDE = 256
FRAME_SIDE = 1280


def shrunk(jpeg: bytes, side: int) -> bytes | None:
    """None for a picture that is absent or damaged, which the page says in its place."""
    try:
        picture = Image.open(BytesIO(jpeg), formats=["JPEG"])
        picture.thumbnail((side, side), reducing_gap=1)
        picture.info.clear()  # Pillow would copy a comment, in which a camera can say where it is.
        picture.save(encoded := BytesIO(), "JPEG", quality=75)
    except OSError:
        return None
    return encoded.getvalue()


def outline(png: bytes | None) -> str:
    """An SVG path round the animal, in fractions of the picture; empty where there is none."""
    import cv2  # The app starts without it.

    try:
        mask = Image.open(BytesIO(png or b""), formats=["PNG"]).convert("L")
    except OSError:
        return ""
    # A coarse mask is enlarged smoothly, so that its outline is no staircase.
    mask = mask.resize((MASK_SIDE, MASK_SIDE), Image.Resampling.BILINEAR)
    inside = (np.asarray(mask) > 127).astype(np.uint8)
    if inside.all():
        return ""
    contours, _ = cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    rings = [(cv2.approxPolyDP(each, 0.8, True)[:, 0] + 0.5) / MASK_SIDE for each in contours]
    return "".join("M" + " ".join(f"{x:.3f},{y:.3f}" for x, y in ring) + "Z" for ring in rings)


def close_up(store: Store, photo: str) -> dict[str, Any]:
    """What a page needs, beyond its card, to show a photo large.

    A match's `points` are x, y, and the candidate's x, y, as fractions of the pictures.
    """
    matches = [
        {"photo": other, "score": score, "matched": matched, "points": json.loads(points)}
        for other, score, matched, points in store.candidates(photo)
    ]
    return {
        "details": store.sighting(photo).facts,
        "outline": outline(store.mask(photo)),
        "matches": matches,
    }


def whole_frame(store: Store, photo: str) -> dict[str, Any]:
    """Its original, with the box of each animal in it. Without the original, `fault` says why."""
    pixels, _, own = store.origin(photo)
    animals = [each for each in (store.animals_in(pixels) if pixels else [own]) if not each.pile]
    boxes = [
        {"photo": each.photo, "name": each.identity, "box": each.framing.shown} for each in animals
    ]
    try:
        picture, fault = read_photo(original_of(store, photo), None, FRAME_SIDE), ""
        picture.save(encoded := BytesIO(), "JPEG", quality=85)
        jpeg = encoded.getvalue()
    except frame.FrameError as error:
        jpeg, boxes, fault = store.picture(photo), [], f"No box can be drawn, as {error}."
    sighting = store.sighting(photo)
    return {
        "uri": f"data:image/jpeg;base64,{b64encode(jpeg).decode()}",
        "fault": fault,
        "boxes": boxes,
        "pile": own.pile,
        "path": sighting.path,
        "taken": str(sighting.time or sighting.facts.get("date", "")),
        "station": sighting.station,
    }
