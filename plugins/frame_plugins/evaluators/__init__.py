"""Evaluators, by name."""

EVALUATORS = {
    "retrieval": "frame_plugins.evaluators.retrieval:Retrieval",
    "classification": "frame_plugins.evaluators.classification:Classification",
    "suitability": "frame_plugins.evaluators.suitability:Suitability",
    "point_matching": "frame_plugins.evaluators.point_matching:PointMatching",
    "species_sets": "frame_plugins.evaluators.species_sets:SpeciesSets",
}
