from typing import NamedTuple

from frame_plugins.catalog.calibration import Verdict
from frame_plugins.catalog.search import Candidate
from frame_plugins.catalog.store import Sighting


class Answer(NamedTuple):
    """What `frame identify` says of one photo."""

    sighting: Sighting
    candidates: list[Candidate]
    verdict: Verdict
    group: str | None
    """Unless it is known: a proposed name, which the photos that match it share."""
