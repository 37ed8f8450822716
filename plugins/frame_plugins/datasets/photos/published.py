"""The published sets of animal photos, each as it unpacks."""

import re
from pathlib import Path, PureWindowsPath
from typing import ClassVar

import pandas as pd

import frame
from frame_wildlife.photos import PhotoDataset, photos_under
from frame_wildlife.tables import ROW, SOURCE, find_markers, walk

_ELEPHANT_LINE = re.compile(rb"(?i)[^\t\n]*\t[^\t\n]*_[^\t\n]*\.jpe?g")


class _Published(PhotoDataset):
    patterns: ClassVar[tuple[str, ...]]
    """The files that give the layout away, from its root folder."""

    @classmethod
    def recognises(cls, path: Path) -> float:
        return 0.9 if find_markers(path, cls.patterns) else 0

    def markers(self, path: Path) -> list[Path]:
        if found := find_markers(path, self.patterns):
            return found
        raise frame.FrameError(f"{path} holds no {self.patterns[0]}")


class IPanda50(_Published):
    """iPanda-50: iPanda50-images/NN_name/*.jpg."""

    patterns = ("iPanda50-images",)

    def photo_root(self, path: Path) -> Path:
        return self.markers(path)[0]

    def list_photos(self, path: Path) -> pd.DataFrame:
        table = photos_under(self.photo_root(path))
        table["identity"] = [name.rpartition("/")[0] for name in table["path"]]
        return table


class ELPephants(PhotoDataset):
    """ELPephants: train.txt and val.txt, which list files named ID_*.jpg. val.txt is the test."""

    @classmethod
    def recognises(cls, path: Path) -> float:
        lists = [
            (path if path.is_dir() else path.parent) / name for name in ("train.txt", "val.txt")
        ]
        if not (path.is_dir() or path in lists) or not all(file.is_file() for file in lists):
            return 0
        with lists[0].open("rb") as stream:
            return 0.9 if _ELEPHANT_LINE.match(stream.read(4096)) else 0

    def list_photos(self, path: Path) -> pd.DataFrame:
        folder = self.photo_root(path)
        table = pd.concat(
            self.reader.read_headerless(folder / name, ["_class", "path"], "\t").assign(split=split)
            for name, split in (("train.txt", "train"), ("val.txt", "test"))
        )
        table["identity"] = [PureWindowsPath(name).name.split("_")[0] for name in table["path"]]
        return table


class SealID(_Published):
    """SealID: full images/annotation.csv. Its database is trained on, and then searched."""

    patterns = ("full images/annotation.csv", "SealID/full images/annotation.csv")

    def photo_root(self, path: Path) -> Path:
        return self.markers(path)[0].parent.parent

    def list_photos(self, path: Path) -> pd.DataFrame:
        file = self.markers(path)[0]
        schema = {"path": ["file"], "identity": ["class_id"], "split": ["reid_split"]}
        table = self.reader.read(file, schema, schema)
        table["path"] = f"{file.parent.name}/source_" + table["split"] + "/" + table["path"]
        return table


class ATRW(_Published):
    """ATRW's tigers, from the folder above atrw_reid_train/.

    The test split is the photos of gt_test_plain.json, with their `clip`, `frame` and `cameras`. It
    is also scored by the organisers' protocol, `atrw`.
    """

    patterns = ("atrw_anno_reid_train/reid_list_train.csv",)

    @property
    def protocol(self) -> str | None:
        return "atrw" if "clip" in self.table else None

    def photo_root(self, path: Path) -> Path:
        return self.markers(path)[0].parent.parent

    def list_photos(self, path: Path) -> pd.DataFrame:
        listed, root = self.markers(path)[0], self.photo_root(path)
        train = self.reader.read_headerless(listed, ["identity", "path"]).assign(split="train")
        train["path"] = "atrw_reid_train/train/" + train["path"]
        answers = [file for file in walk(root, [".json"], 4) if file.name == "gt_test_plain.json"]
        if not answers:
            frame.note(
                f"No gt_test_plain.json is under {root.name}, so its test photos are not read."
            )
            return train.drop(columns="split")
        with self.reader.read_json(answers[0], "ATRW's test labels") as entries:
            test = [
                {
                    "path": f"atrw_reid_test/test/{int(entry['imgid']):06d}.jpg",
                    "identity": str(entry["entityid"]),
                    "split": "test",
                    "clip": "v{}_{}".format(*entry["frame"][:2]),
                    "frame": str(entry["frame"][2]),
                    "cameras": {"sing": "single", "multi": "cross"}[entry["query"]],
                    SOURCE: answers[0].name,
                    ROW: number,
                }
                for number, entry in enumerate(entries, 1)
            ]
        return pd.concat([train, pd.DataFrame(test)])


class Pigeons(_Published):
    """BB_Pigeons_*.csv, beside the crops name/name_frame_NNNNN.jpg.

    It is not confirmed that these are the pigeons of the AdaFreq paper.
    """

    patterns = ("BB_Pigeons_*.csv", "*/BB_Pigeons_*.csv")

    def list_photos(self, path: Path) -> pd.DataFrame:
        root = self.photo_root(path)
        names = ["identity", "_x", "_y", "_w", "_h", "frame", "_width", "_height"]
        tables = []
        for file in self.markers(path):
            table = self.reader.read_headerless(file, names)
            number = table["frame"].str.extract(r"(\d+)\D*$", expand=False).fillna("").str.zfill(5)
            folder = "".join(f"{part}/" for part in file.parent.relative_to(root).parts)
            bird = table["identity"]
            tables.append(
                table.assign(path=folder + bird + "/" + bird + "_frame_" + number + ".jpg")
            )
        return pd.concat(tables)


class Wildlife71(_Published):
    """Wildlife-71: files named ID_Cam_Frame.jpg.

    Its pickle of partitions is never loaded, so frame makes its own split.
    """

    patterns = ("partitions.pkl",)

    def list_photos(self, path: Path) -> pd.DataFrame:
        root = self.photo_root(path)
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
        return table


PUBLISHED = (IPanda50, ELPephants, SealID, ATRW, Pigeons, Wildlife71)
