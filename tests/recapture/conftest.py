import numpy as np
import pytest

from frame_wildlife.catalog import Catalog
from frame_wildlife.catalog.store import ModelStamp, Pile, open_store
from frame_wildlife.photos.sightings import Sighting


@pytest.fixture
def study(tmp_path):
    """Make a catalogue from frames of a station, a camera's time, and a name or "" if empty."""

    def make(*frames, stations=None):
        stamp, names = ModelStamp("planted", "no model"), {}
        with open_store(tmp_path / "c.db", create=True) as store, store.transaction():
            store.set_model(stamp, {}, {})
            for number, (station, taken, name) in enumerate(frames):
                exif = {"station": station, "date": taken[:10], "time": f"{taken[11:]}:00"}
                each = Sighting(f"photo-{number:020x}", f"{station}/{number}.JPG", None, {}, exif)
                if name:
                    store.add(stamp, [(each, b"", np.ones(1))])
                    names[each.photo] = name
                else:
                    store.add_to(Pile.EMPTY, each, b"")
                store.remember_paths([(each.photo, each.path, each.path)])
            store.name(names, "enroll")
            store.reindex()
        catalog = Catalog(tmp_path / "c.db")
        if stations:
            (tmp_path / "stations.csv").write_text(stations, encoding="utf-8")
            catalog.set_stations(tmp_path / "stations.csv")
        return catalog

    return make


@pytest.fixture
def secr(tmp_path):
    """The fields of secr's files for a catalogue, as R's read.table sees them."""

    def read(catalog, occasion="day", **options):
        catalog.capture_history(occasion, out=tmp_path / "secr", format="secr", **options)
        texts = {file.stem: file.read_text("ascii") for file in (tmp_path / "secr").glob("*.txt")}
        return {
            name: [line.split() for line in text.splitlines() if not line.startswith("#")]
            for name, text in texts.items()
        }

    return read
