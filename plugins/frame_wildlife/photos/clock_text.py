"""The time of day in a cell of a table."""

import re
from datetime import time

from dateutil import parser as date_parser

_TIME_OF_DAY = re.compile(
    r"(?:^|[T ,])(\d\d?:\d\d(?::\d\d)?)(?:\.\d+)?(\s*[ap]\.?m)?", re.IGNORECASE
)


def time_of_day(text: str) -> time | None:
    """As it is written: an offset from UTC after it only says which zone is the local one.

    An hour or a minute that no clock shows is a ValueError.
    """
    found = _TIME_OF_DAY.search(text)
    if not found:
        return None
    return date_parser.parse(found[1] + (found[2] or "").replace(".", "")).time()
