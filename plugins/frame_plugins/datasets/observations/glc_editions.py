"""Where each edition of GeoLifeCLEF, from 2023 on, keeps its files."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from frame_wildlife.tables import is_hidden

_SURVEYS = ("Presence_Absence*/Presences_Absences_train*.csv", "*PA_metadata_train.csv")
_PRESENCES = ("Presence_only*/Presences_only_train*.csv", "*P[O0]_metadata_train.csv")
_TESTS = ("For_submission/test_blind.csv", "*PA_metadata_test.csv")
_VALUES = ("bioclimatic", "elevation", "human_footprint", "landcover", "soilgrids")
_PATCHES = (
    "SatelliteImages/{key}/*.jpeg",
    "{Kind}_{Part}_SatellitePatches_{KEY}/{kind}_{part}_patches_{key}/*.jpeg",
    "SatelitePatches/{Kind}-{part}/*.tiff",  # The organisers' spelling.
    "SatellitePatches/{Kind}-{part}/*.tiff",
)
DEPTH = 4


class Download(NamedTuple):
    """The tables are each one file, or absent."""

    root: Path
    surveys: Path | None
    presences: Path | None
    test: Path | None

    @classmethod
    def at(cls, path: Path) -> "Download":
        """`path` is the whole download, or one of its tables, which is then the only one."""
        patterns = (_SURVEYS, _PRESENCES, _TESTS)
        if path.is_file():
            own = [path if any(map(path.match, each)) else None for each in patterns]
            inside = path.parent.name.startswith(("Presence", "For_submission"))
            return cls(path.absolute().parents[inside], *own)
        found = (_matches(path, [*each, f"Presence*/{each[1]}"]) for each in patterns)
        return cls(path, *(min(each, default=None) for each in found))

    @property
    def tables(self) -> list[Path]:
        return [each for each in (self.surveys, self.presences, self.test) if each]

    def rasters(self) -> Path | None:
        """The bioclimatic layers. The other rasters take many gigabytes, or are monthly."""
        return min(self.root.glob("EnvironmentalRasters/Climate/BioClimatic*/"), default=None)

    def values(self, part: str) -> list[Path]:
        """The tables of the environment at each site of a `part`, such as "PA-train"."""
        return self._under("Environmental*", [f"*{part}-{name}.csv" for name in _VALUES])

    def series(self, part: str) -> dict[str, Path]:
        """The tables of Landsat's quarterly values, by band."""
        names = ["time_series_*.csv", f"*{part}-landsat_time_series-*.csv"]
        files = self._under("*[Tt]ime*[Ss]eries*", names)
        return {file.stem.replace("-", "_").rpartition("_")[2]: file for file in files}

    def patches(self, part: str) -> dict[str, str]:
        """The paths of `rgb` and `nir` under the root. A `*` stands for an id in its folders."""
        kind, which = part.split("-")
        names = {"Kind": kind, "kind": kind.lower(), "Part": which.title(), "part": which}
        layouts = [
            {key: each.format(**names, key=key, KEY=key.upper()) for key in ("rgb", "nir")}
            for each in _PATCHES
        ]
        present = (each for each in layouts if (self.root / each["rgb"]).parent.is_dir())
        return next(present, layouts[0])

    def _under(self, folder: str, names: list[str]) -> list[Path]:
        """Archives unpack into folders of varying depth."""
        inner = ("*/" * depth for depth in range(DEPTH))
        return _matches(self.root, [f"{folder}/{each}{name}" for each in inner for name in names])


def _matches(root: Path, patterns: Iterable[str]) -> list[Path]:
    found = {file for pattern in patterns for file in root.glob(pattern)}
    return sorted(file for file in found if not is_hidden(file.name))
