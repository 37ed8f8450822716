from .base import ObservationDataset as ObservationDataset
from .columns import OBSERVATION_COLUMNS as OBSERVATION_COLUMNS
from .columns import POSITION as POSITION
from .home import Home as Home
from .options import ObservationOptions as ObservationOptions
from .options import SampleOptions as SampleOptions
