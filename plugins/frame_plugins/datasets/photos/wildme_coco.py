"""Wild Me's COCO exports, such as the zebra, giraffe and whale shark sets."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

import frame
from frame_plugins.datasets.images import Box
from frame_plugins.datasets.layouts import layout_of, markers
from frame_plugins.datasets.photos.base import PhotoDataset
from frame_plugins.datasets.photos.json_files import reading_json
from frame_plugins.datasets.problems import BOX, ROW, SOURCE


class WildMeCoco(PhotoDataset):
    """NAME.coco, with annotations/instances_PART.json and images/PART/. A sample is a box."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return layout_of(path) == "wildme_coco"

    def list_photos(self, path: Path) -> tuple[pd.DataFrame, Path]:
        files = [path] if path.is_file() else markers(path, "wildme_coco")
        if not files:
            raise frame.FrameError(f"{path} holds no annotations/instances_*.json")
        sets = sorted({file.parent.parent for file in files})
        if len(sets) > 1:
            raise frame.FrameError(f"{path} holds {', '.join(s.name for s in sets)}; give one")
        table = pd.DataFrame([row for file in files for row in _annotations(file)])
        if not table.empty:
            reason = "the annotation's image {_image} is not among the file's images"
            table = self.problems.skip(table, table["path"] == "", reason)
            # The published sets keep everything in the part "train", which is then no split.
            if table["split"].nunique() < 2:
                del table["split"]
        return table, sets[0]


def _annotations(file: Path) -> Iterator[dict[str, Any]]:
    part = file.stem.removeprefix("instances_")
    with reading_json(file, "Wild Me COCO") as coco:
        images = {image["id"]: image for image in coco["images"]}
        species = {category["id"]: category["name"] for category in coco.get("categories", ())}
        for number, annotation in enumerate(coco["annotations"], 1):
            image = images.get(annotation["image_id"], {})
            box = None
            if annotation.get("bbox"):
                x, y, width, height = map(float, annotation["bbox"])
                box = Box(x, y, width, height, float(annotation.get("theta") or 0))
            name = annotation.get("name")
            yield {
                "path": f"images/{part}/{image['file_name']}" if image else "",
                "identity": "" if name is None else str(name),
                "split": part.rstrip("0123456789"),
                "species": str(species.get(annotation.get("category_id"), "")),
                "orientation": str(annotation.get("viewpoint") or ""),
                "date": str(image.get("date_captured") or ""),
                "_image": annotation["image_id"],
                BOX: box,
                SOURCE: file.name,
                ROW: number,
            }
