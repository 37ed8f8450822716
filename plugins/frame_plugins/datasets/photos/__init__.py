"""Photos of individuals. `base` is what the layouts share."""

DATASETS = {
    "photo_table": "frame_plugins.datasets.photos.table:PhotoTable",
    "photo_folders": "frame_plugins.datasets.photos.folders:PhotoFolders",
    "wildbook": "frame_plugins.datasets.photos.wildbook:Wildbook",
    "wildme_coco": "frame_plugins.datasets.photos.wildme_coco:WildMeCoco",
    "camtrap_dp": "frame_plugins.datasets.photos.camtrap_dp:CamtrapDP",
    "megadetector": "frame_plugins.datasets.photos.folders:DetectedPhotos",
    "atrw": "frame_plugins.datasets.photos.published:ATRW",
    "elpephants": "frame_plugins.datasets.photos.published:ELPephants",
    "ipanda50": "frame_plugins.datasets.photos.published:IPanda50",
    "pigeons": "frame_plugins.datasets.photos.published:Pigeons",
    "sealid": "frame_plugins.datasets.photos.published:SealID",
    "wildlife71": "frame_plugins.datasets.photos.published:Wildlife71",
    "catalog": "frame_plugins.datasets.photos.catalog:CatalogPhotos",
    "combined": "frame_plugins.datasets.photos.combined:Combined",
}
