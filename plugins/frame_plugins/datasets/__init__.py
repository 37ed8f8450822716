"""Datasets, by name."""

from frame_plugins.datasets import observations, photos, simulated

DATASETS = {
    **photos.DATASETS,
    **observations.DATASETS,
    **simulated.DATASETS,
    "point_pairs": "frame_wildlife.learning:PointPairs",
}
