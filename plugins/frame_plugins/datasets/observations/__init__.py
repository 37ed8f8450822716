"""The layouts of species at points."""

DATASETS = {
    "observation_table": "frame_plugins.datasets.observations.table:ObservationTable",
    "gbif": "frame_plugins.datasets.observations.gbif:GBIF",
    "geolifeclef": "frame_plugins.datasets.observations.geolifeclef:GeoLifeCLEF",
    "nceas": "frame_plugins.datasets.observations.nceas:NCEAS",
    "geolifeclef_surveys": "frame_plugins.datasets.observations.glc_surveys:GeoLifeCLEFSurveys",
}
