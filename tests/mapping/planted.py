"""A species that follows temperature alone, in a land that is warmer to the south."""

from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from rasterio.transform import from_origin
from scipy.ndimage import zoom
from scipy.stats import rankdata

SIDE, DEGREES, WEST, NORTH = 100, 6.0, 10.0, 50.0


class Land:
    """`relief` is how far hills move the temperature from that of its latitude, in degrees."""

    def __init__(self, seed=0, optimum=14.0, breadth=1.5, relief=1.0, north=NORTH):
        self.rng, self.optimum, self.breadth = np.random.default_rng(seed), optimum, breadth
        self.north = north
        southwards = np.linspace(5, 23, SIDE)[:, None]
        self.layers = {
            "temperature": southwards + relief * self._hills(),
            "rainfall": 900 + 200 * self._hills(),
            "soil_ph": 6 + 0.5 * self._hills(),
        }

    def chance(self, warming=0.0):
        away = (self.layers["temperature"] + warming - self.optimum) / self.breadth
        return np.exp(-0.5 * away**2)

    def range(self, warming=0.0):
        """Where the species is likelier than in the land as a whole today, as `max_tss` seeks."""
        return self.chance(warming) > self.chance().mean()

    def write(self, folder: Path, warming=0.0, west=WEST):
        folder.mkdir(parents=True, exist_ok=True)
        grid = {
            "crs": "EPSG:4326",
            "transform": from_origin(west, self.north, *[DEGREES / SIDE] * 2),
        }
        for name, values in self.layers.items():
            values = values + warming * (name == "temperature")
            file = folder / f"{name}.tif"
            with rasterio.open(file, "w", "GTiff", SIDE, SIDE, 1, dtype="float32", **grid) as layer:
                layer.write(values.astype(np.float32), 1)
        return folder

    def records(self, count=300):
        weights = self.chance().ravel()
        cells = self.rng.choice(SIDE**2, count, p=weights / weights.sum())
        rows, columns = np.array(np.divmod(cells, SIDE)) + self.rng.uniform(0.05, 0.95, (2, count))
        return self._places(rows, columns).assign(species="planted")

    def cluster(self, count=200, patches=1, spread=5):
        """A species with no niche, around some centres. `spread` is in cells."""
        centres = self.rng.uniform(20, 80, (patches, 2))[self.rng.integers(patches, size=count)]
        places = (centres + self.rng.normal(0, spread, (count, 2))).clip(0.1, SIDE - 0.1)
        return self._places(*places.T).assign(species="cluster")

    def cells(self, warming=0.0, west=WEST):
        """A row for each cell's centre, with its variables as columns."""
        table = self._places(*(np.array(np.divmod(np.arange(SIDE**2), SIDE)) + 0.5), west)
        table = table.assign(**{n: v.astype(np.float32).ravel() for n, v in self.layers.items()})
        return table.assign(temperature=table["temperature"] + warming)

    def _places(self, rows, columns, west=WEST):
        step = DEGREES / SIDE
        return pd.DataFrame(
            {"latitude": self.north - rows * step, "longitude": west + columns * step}
        )

    def _hills(self):
        field = zoom(self.rng.standard_normal((20, 20)), SIDE / 20, order=2)
        return (field - field.mean()) / field.std()


def overlap(found, true):
    """Intersection over union."""
    found, true = np.ravel(found) == 1, np.ravel(true)
    return (found & true).sum() / (found | true).sum()


def true_auc(scores, chance):
    """Of endless records, against endless random points."""
    scores, chance = np.ravel(scores), np.ravel(chance)
    return np.average((rankdata(scores) - 0.5) / len(scores), weights=chance)


def cell_areas(north=NORTH):
    """[SIDE, 1] in km², on the sphere that has the Earth's area."""
    edges = np.sin(np.radians(north - np.arange(SIDE + 1) * DEGREES / SIDE))
    return -(6371.007**2) * np.radians(DEGREES / SIDE) * np.diff(edges)[:, None]
