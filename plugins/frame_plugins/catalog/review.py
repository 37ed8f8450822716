"""Writing review.html: one file, with its pictures and its script inside."""

import json
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any

import jinja2
from PIL import Image

import frame
from frame_plugins.catalog.answer import Answer
from frame_plugins.catalog.grouping import proposed_name
from frame_plugins.catalog.intake import jpeg
from frame_plugins.catalog.pairs import Pairs
from frame_plugins.catalog.progress import track
from frame_plugins.catalog.store import Sighting

PICTURE_SIDE = 640
POINTS_DRAWN = 40
VERDICT_ORDER = ("review", "new", "known")


def write_review(
    file: Path, answers: Sequence[Answer], named: Sequence[Sighting], pairs: Pairs, calibration: str
) -> None:
    paths = {each.photo: each.path for each in named}
    ordered = sorted(answers, key=lambda a: (VERDICT_ORDER.index(a.verdict), a.group or ""))
    photos = [_entry(each, paths, pairs) for each in track(ordered, "Drawing")]
    shown = {each["photo"] for entry in photos for each in (entry, *entry["candidates"])}
    # Decisions outlive a second search for the same photos, but not a change of names under them.
    state = [sorted(each["photo"] for each in photos), [(s.photo, s.identity) for s in named]]
    data = {
        "storageKey": f"frame-review-1-{sha256(json.dumps(state).encode()).hexdigest()}",
        "photos": photos,
        "pictures": {photo: _picture(pairs.catalog.picture(photo)) for photo in shown},
        "names": sorted({str(each.identity) for each in named}),
    }
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    page = templates.get_template("review.html").render(data=data, calibration=calibration)
    with frame.atomic(file) as scratch:
        scratch.write_text(page, encoding="utf-8")


def _entry(answer: Answer, paths: dict[str, str], pairs: Pairs) -> dict[str, Any]:
    photo, path, _, details = answer.sighting
    candidates = []
    for candidate in answer.candidates:
        points = pairs.points(photo, candidate.photo).astype(float).round(3)
        candidates.append(
            {
                "identity": candidate.identity,
                "photo": candidate.photo,
                "path": paths[candidate.photo],
                "score": candidate.score,
                "matched": candidate.points,
                "points": points[:: len(points) // (POINTS_DRAWN + 1) + 1].tolist(),
            }
        )
    return {
        "photo": photo,
        "path": path,
        "details": " · ".join(f"{column}: {cell}" for column, cell in details.items()),
        "verdict": answer.verdict,
        "newName": answer.group or proposed_name([photo]),
        "candidates": candidates,
    }


def _picture(stored: bytes) -> dict[str, Any]:
    picture = Image.open(BytesIO(stored))
    picture.thumbnail((PICTURE_SIDE, PICTURE_SIDE))
    uri = f"data:image/jpeg;base64,{b64encode(jpeg(picture, quality=70)).decode()}"
    return {"uri": uri, "width": picture.width, "height": picture.height}
