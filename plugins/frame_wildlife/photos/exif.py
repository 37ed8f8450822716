"""When, where and by which camera a photo was taken."""

import datetime
import math
import re
import struct
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from PIL.ExifTags import GPS, IFD, Base

from frame_wildlife.photos.clock_text import time_of_day
from frame_wildlife.photos.columns import LATITUDE, LONGITUDE, WHEN
from frame_wildlife.photos.images import BadPhoto, open_image
from frame_wildlife.photos.maker_notes import read_maker_note


class Capture(NamedTuple):
    time: datetime.datetime | None = None
    """As the camera's clock showed it, with no zone."""
    latitude: float | None = None
    longitude: float | None = None
    camera: str = ""


def read_exif(file: Path) -> Capture:
    """What the camera wrote. A missing or damaged part is left empty."""
    try:
        with open_image(file) as image:
            main = image.getexif()
            tags, gps = {**main, **main.get_ifd(IFD.Exif)}, main.get_ifd(IFD.GPSInfo)
    except (BadPhoto, struct.error):
        return Capture()
    stamps = (Base.DateTimeOriginal, Base.DateTimeDigitized, Base.DateTime)
    original, digitized, saved = (_time(_text(tags.get(tag))) for tag in stamps)
    noted, serial = read_maker_note(tags.get(Base.MakerNote))
    # An editor rewrites DateTime, which trail cameras may write alone.
    time = original or digitized or noted or saved
    latitude = _degrees(gps.get(GPS.GPSLatitude), gps.get(GPS.GPSLatitudeRef))
    longitude = _degrees(gps.get(GPS.GPSLongitude), gps.get(GPS.GPSLongitudeRef))
    names = [_text(tags.get(tag)) for tag in (Base.Make, Base.Model)]
    names.append(_text(tags.get(Base.BodySerialNumber)) or serial)
    north, east = _position(latitude, longitude)
    return Capture(time, north, east, " ".join(filter(None, names)))


def overruled(exif: Capture, row: Mapping[str, Any]) -> Capture:
    """What a row of the table says comes first. A camera that disputes its date has no say."""
    cells = {name.lower(): cell for name, cell in row.items()}
    day, time = cells.get("date", ""), exif.time
    if time and not time.isoformat().startswith(day):
        time = None
    with suppress(ValueError):
        if (clock := time_of_day(f"{row.get(WHEN, '')} {cells.get('time', '')}")) is not None:
            time = datetime.datetime.combine(datetime.date.fromisoformat(day), clock)
    latitude, longitude = _position(row.get(LATITUDE, math.nan), row.get(LONGITUDE, math.nan))
    if latitude is None:
        latitude, longitude = exif.latitude, exif.longitude
    return Capture(time, latitude, longitude, cells.get("camera") or exif.camera)


def _text(value: object) -> str:
    value = value.decode("latin-1") if isinstance(value, bytes) else value
    return "" if value is None else str(value).partition("\0")[0].strip()


def _time(text: str) -> datetime.datetime | None:
    """An unset clock writes zeros or spaces."""
    with suppress(ValueError):
        year, month, day, hour, minute, second = map(int, re.findall(r"\d+", text)[:6])
        return datetime.datetime(year, month, day, hour, minute, second)
    return None


def _degrees(parts: Any, side: object) -> float:
    with suppress(TypeError, ValueError, ZeroDivisionError):
        degrees = sum(float(part) / 60**place for place, part in enumerate(parts))
        return {"N": 1, "E": 1, "S": -1, "W": -1}.get(_text(side).upper(), math.nan) * degrees
    return math.nan


def _position(latitude: float, longitude: float) -> tuple[float, float] | tuple[None, None]:
    """A receiver with no fix writes 0/0."""
    sound = abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude)
    return (latitude, longitude) if sound else (None, None)
