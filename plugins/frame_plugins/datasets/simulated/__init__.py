"""The data that a recipe runs on when it is given none."""

DATASETS = {
    "simulated_animals": "frame_plugins.datasets.simulated.animal_reader:SimulatedAnimals",
    "simulated_species": "frame_plugins.datasets.simulated.readers:SimulatedSpecies",
    "simulated_niche": "frame_plugins.datasets.simulated.readers:SimulatedNiche",
}
