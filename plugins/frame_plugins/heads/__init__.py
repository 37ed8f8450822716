"""Heads, by name."""

HEADS = {
    "linear": "frame_plugins.heads.classifiers:Linear",
    "geonet": "frame_plugins.heads.classifiers:GeoNet",
    "ensemblenet": "frame_plugins.heads.classifiers:EnsembleNet",
    "priorsnet": "frame_plugins.heads.classifiers:PriorsNet",
    "multi_label": "frame_plugins.heads.multi_label:MultiLabel",
    "neck": "frame_plugins.heads.neck:NeckHead",
}
