from .predictions import write_predictions as write_predictions
from .range_change import map_change as map_change
from .species_map import map_species as map_species
