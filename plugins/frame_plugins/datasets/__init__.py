DATASETS = {
    "photo_table": "frame_plugins.datasets.photo_table:PhotoTable",
    "photo_folders": "frame_plugins.datasets.photo_folders:PhotoFolders",
    "observation_table": "frame_plugins.datasets.observation_table:ObservationTable",
    "simulated_animals": "frame_plugins.datasets.simulated:SimulatedAnimals",
    "simulated_species": "frame_plugins.datasets.simulated:SimulatedSpecies",
}
