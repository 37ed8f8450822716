"""The time and the serial number that Reconyx's cameras keep in a note of their own form."""

import struct
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple


class _Form(NamedTuple):
    start: bytes
    time_at: int
    time: str
    """As `struct` reads it."""
    order: str
    """Of the year, month, day, hour, minute and second in it."""
    serial: slice
    encoding: str


_FORMS = (
    _Form(b"\x01\xf1", 22, "6H", "SMHmdY", slice(42, 72), "utf-16le"),  # HyperFire
    _Form(b"RECONYXUF\0", 0x3B, "5BH", "SMHdmY", slice(0x4B, 0x5A), "ascii"),  # UltraFire
    _Form(b"RECONYXH2\0", 0x3E, "6H", "SMHdmY", slice(0x7E, 0x9C), "utf-16le"),  # HyperFire 2
)


def read_maker_note(note: object) -> tuple[datetime | None, str]:
    """The time and the serial number, as far as the note is of a known form."""
    if not isinstance(note, bytes):
        return None, ""
    for form in _FORMS:
        if note.startswith(form.start):
            serial = note[form.serial].decode(form.encoding, "ignore").partition("\0")[0].strip()
            return _time(note, form), serial if serial.isprintable() else ""
    return None, ""


def _time(note: bytes, form: _Form) -> datetime | None:
    for byte_order in "<>":  # Some write the time the other way round from the rest.
        with suppress(struct.error, ValueError):
            parts = struct.unpack_from(byte_order + form.time, note, form.time_at)
            year, month, day, hour, minute, second = (parts[form.order.index(c)] for c in "YmdHMS")
            return datetime(year, month, day, hour, minute, second)
    return None
