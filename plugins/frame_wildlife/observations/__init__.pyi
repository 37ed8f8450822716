from .base import ObservationDataset
from .climate import Climate, tell_answer
from .coarsening import SHARED_KM, with_wide_ranges
from .columns import OBSERVATION_COLUMNS, POSITION
from .context import ContextEncoder
from .home import Home
from .options import ObservationOptions, SampleOptions
from .submission import submission_table

__all__ = [
    "OBSERVATION_COLUMNS",
    "POSITION",
    "SHARED_KM",
    "Climate",
    "ContextEncoder",
    "Home",
    "ObservationDataset",
    "ObservationOptions",
    "SampleOptions",
    "submission_table",
    "tell_answer",
    "with_wide_ranges",
]
