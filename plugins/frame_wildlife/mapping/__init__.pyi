from .predictions import write_predictions as write_predictions
from .species_map import map_species as map_species
