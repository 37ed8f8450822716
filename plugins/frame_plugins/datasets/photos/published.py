"""The published sets of animal photos, each as it unpacks."""

import re
from pathlib import Path, PureWindowsPath
from typing import ClassVar

import pandas as pd

import frame
from frame_plugins.datasets.folders import walk
from frame_plugins.datasets.layouts import MARKERS, layout_of, markers
from frame_plugins.datasets.photos.base import PhotoDataset
from frame_plugins.datasets.photos.folders import photos_under
from frame_plugins.datasets.photos.json_files import reading_json
from frame_plugins.datasets.problems import ROW, SOURCE
from frame_plugins.datasets.tables.reader import read_headerless


class _Published(PhotoDataset):
    layout: ClassVar[str]

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return layout_of(path) == cls.layout

    def markers(self, path: Path) -> list[Path]:
        if found := markers(path, self.layout):
            return found
        raise frame.FrameError(f"{path} holds no {MARKERS[self.layout][0]}")


class IPanda50(_Published):
    """iPanda-50: iPanda50-images/NN_name/*.jpg."""

    layout = "ipanda50"

    def list_photos(self, path: Path) -> tuple[pd.DataFrame, Path]:
        folder = self.markers(path)[0]
        table = photos_under(folder)
        table["identity"] = [name.rpartition("/")[0] for name in table["path"]]
        return table, folder


class ELPephants(_Published):
    """ELPephants: train.txt and val.txt, which list files named ID_*.jpg."""

    layout = "elpephants"

    def list_photos(self, path: Path) -> tuple[pd.DataFrame, Path]:
        folder = path if path.is_dir() else path.parent
        table = pd.concat(
            read_headerless(folder / name, ["_class", "path"], "\t").assign(split=split)
            for name, split in (("train.txt", "train"), ("val.txt", "test"))
        )
        table["identity"] = [PureWindowsPath(name).name.split("_")[0] for name in table["path"]]
        return table, folder


class SealID(_Published):
    """SealID: full images/annotation.csv. Its database is trained on, and its queries scored."""

    layout = "sealid"

    def list_photos(self, path: Path) -> tuple[pd.DataFrame, Path]:
        file = self.markers(path)[0]
        schema = {"path": ["file"], "identity": ["class_id"], "split": ["reid_split"]}
        table = self.reader.read(file, schema, schema)
        table["path"] = f"{file.parent.name}/source_" + table["split"] + "/" + table["path"]
        return table, file.parent.parent


class ATRW(_Published):
    """ATRW's tigers. The test split is the photos that gt_test_plain.json marks "multi"."""

    layout = "atrw"

    def list_photos(self, path: Path) -> tuple[pd.DataFrame, Path]:
        listed = self.markers(path)[0]
        root = listed.parent.parent
        train = read_headerless(listed, ["identity", "path"]).assign(split="train")
        train["path"] = "atrw_reid_train/train/" + train["path"]
        answers = [file for file in walk(root, [".json"], 4) if file.name == "gt_test_plain.json"]
        if not answers:
            frame.note(
                f"No gt_test_plain.json is under {root.name}, so its test photos are not read."
            )
            return train.drop(columns="split"), root
        with reading_json(answers[0], "ATRW's test labels") as entries:
            test = [
                {
                    "path": f"atrw_reid_test/test/{int(entry['imgid']):06d}.jpg",
                    "identity": str(entry["entityid"]),
                    "split": "test",
                    SOURCE: answers[0].name,
                    ROW: number,
                }
                for number, entry in enumerate(entries, 1)
                if entry["query"] == "multi" or self.purpose == "predict"
            ]
        if len(test) < len(entries):
            frame.note(
                f"{len(entries) - len(test):,} test photos from a single camera are not scored."
            )
        return pd.concat([train, pd.DataFrame(test)]), root


class Pigeons(_Published):
    """BB_Pigeons_*.csv, beside the crops name/name_frame_NNNNN.jpg."""

    layout = "pigeons"

    def list_photos(self, path: Path) -> tuple[pd.DataFrame, Path]:
        root = path if path.is_dir() else path.parent
        names = ["identity", "_x", "_y", "_w", "_h", "frame", "_width", "_height"]
        tables = []
        for file in self.markers(path):
            table = read_headerless(file, names)
            number = table["frame"].str.extract(r"(\d+)\D*$", expand=False).fillna("").str.zfill(5)
            folder = "".join(f"{part}/" for part in file.parent.relative_to(root).parts)
            bird = table["identity"]
            tables.append(
                table.assign(path=folder + bird + "/" + bird + "_frame_" + number + ".jpg")
            )
        return pd.concat(tables), root


class Wildlife71(_Published):
    """Wildlife-71: files named ID_Cam_Frame.jpg. Its pickle of partitions is never loaded."""

    layout = "wildlife71"

    def list_photos(self, path: Path) -> tuple[pd.DataFrame, Path]:
        root = path if path.is_dir() else path.parent
        table = photos_under(root)
        parts = table["path"].str.extract(r"(?:^|/)([^_/]+)_([^_/]+)_[^/]+$")
        table = table.assign(identity=parts[0], camera=parts[1])
        table = self.problems.skip(table, parts[0].isna(), "'{path}' is not named ID_Cam_Frame.jpg")
        # Where each species has a folder, its numbers may start again.
        plain = re.compile(r"images|train|val|test|query|gallery|\d+", re.IGNORECASE)
        kinds = [
            "/".join(p for p in name.split("/")[:-1] if not plain.fullmatch(p))
            for name in table["path"]
        ]
        if len(set(kinds)) > 1:
            table = table.assign(
                species=kinds, identity=lambda t: t["species"] + "/" + t["identity"]
            )
        return table, root
