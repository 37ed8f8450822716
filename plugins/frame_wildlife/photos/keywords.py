"""The keywords that digiKam, Lightroom and Bridge write into a photo, or into a file beside it."""

import html
import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from frame_wildlife.photos.images import BadPhoto, open_image
from frame_wildlife.tables.cells import name_key

COLUMNS = {
    **dict.fromkeys(["individual", "individuals", "individualid", "identity"], "identity"),
    **dict.fromkeys(["id", "animalid", "animalname"], "identity"),
    **dict.fromkeys(["side", "flank", "viewpoint"], "side"),
    **{name: name for name in ("species", "sex", "station")},
}
_LIST = re.compile(
    r"<(\w+:(?:hierarchicalSubject|TagsList|LastKeywordXMP|subject))\b[^>]*>(.*?)</\1>", re.DOTALL
)
_ITEM = re.compile(r"<rdf:li\b[^>]*>([^<]*)<")


def read_keywords(file: Path) -> dict[str, list[str]]:
    """By column, from such keywords as Individual|Aster and Species/Serval."""
    found: dict[str, dict[str, None]] = defaultdict(dict)
    lists = _LIST.findall(_xmp(file).decode(errors="replace"))
    for item in (item for _, items in lists for item in _ITEM.findall(items)):
        text = html.unescape(item)
        *above, value = map(str.strip, text.split("|" if "|" in text else "/"))
        headings = [COLUMNS[key] for key in map(name_key, above) if key in COLUMNS]
        if headings and value and name_key(value) not in COLUMNS:
            found[headings[-1]][value] = None
    return {column: list(values) for column, values in found.items()}


def _xmp(file: Path) -> bytes:
    """A file beside the photo is the newer, where a program was told to leave photos unchanged."""
    for name in (f"{file.name}.xmp", f"{file.stem}.xmp", f"{file.stem}.XMP"):
        with suppress(OSError):
            return file.with_name(name).read_bytes()
    with suppress(BadPhoto), open_image(file) as image:
        packet = image.info.get("xmp", b"")
        return packet if isinstance(packet, bytes) else str(packet).encode()
    return b""
