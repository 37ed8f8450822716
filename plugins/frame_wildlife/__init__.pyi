from . import exporting as exporting
from .catalog import Catalog as Catalog
from .learning import learn as learn
from .mapping import map_species as map_species
from .observations import ObservationDataset as ObservationDataset
from .photos import PhotoDataset as PhotoDataset
from .reports import compare as compare
from .studies import sweep as sweep
