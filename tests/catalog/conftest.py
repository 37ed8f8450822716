import shutil
from io import BytesIO
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base

import frame
from frame_plugins.datasets.simulated.animals import write_animals
from frame_wildlife.catalog import Catalog
from frame_wildlife.catalog.store import ModelStamp, open_store
from frame_wildlife.photos.sightings import Sighting


@pytest.fixture(scope="session")
def animals(tmp_path_factory):
    """Seven animals. `known.csv` lists four photos each of five, and `rest.csv` some others."""
    folder = tmp_path_factory.mktemp("animals")
    write_animals(folder, individuals=7, photos=6)
    table = pd.read_csv(folder / "metadata.csv")
    shot, enrolled = table.groupby("identity").cumcount(), table["identity"] < "simulated-005"
    known = table[enrolled & (shot < 4)]
    rest = table[(enrolled & (shot == 4)) | (~enrolled & (shot < 2))]
    known.to_csv(folder / "known.csv", index=False)
    rest[["path"]].to_csv(folder / "rest.csv", index=False)
    return SimpleNamespace(
        folder=folder,
        known=folder / "known.csv",
        rest=folder / "rest.csv",
        truth=dict(zip(table["path"], table["identity"], strict=True)),
        enrolled=dict(zip(known["path"], known["identity"], strict=True)),
    )


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "tiny"
    frame.run("adafreq", ["train.epochs=1", "observers=null"], profile="smoke", out=folder)
    return folder


@pytest.fixture(scope="session")
def cheap(tmp_path_factory):
    """A recipe that describes nothing, for the tests whose subject is not the search."""
    file = tmp_path_factory.mktemp("recipes") / "cheap.yaml"
    file.write_text("locator: none\nclues: {look: cosine}")
    return file


@pytest.fixture(scope="session")
def enrolled_once(tmp_path_factory, animals, tiny_run):
    file = tmp_path_factory.mktemp("enrolled") / "animals.db"
    with Catalog(file, tiny_run, locator="none") as catalog:
        catalog.enroll(animals.known)
    return file


@pytest.fixture(scope="session")
def identified_once(tmp_path_factory, animals, enrolled_once):
    out = tmp_path_factory.mktemp("identified")
    file = shutil.copy(enrolled_once, out / "animals.db")
    with Catalog(file) as catalog:
        catalog.identify(animals.rest, out=out)
    return out


@pytest.fixture
def catalog(tmp_path, enrolled_once):
    """A catalogue of `known.csv`, for the test to change."""
    return shutil.copy(enrolled_once, tmp_path / "animals.db")


@pytest.fixture
def asked_catalog(tmp_path, identified_once):
    """The same, after `rest.csv` has been identified."""
    return shutil.copy(identified_once / "animals.db", tmp_path / "asked.db")


@pytest.fixture
def names_in():
    def read(file):
        table = Catalog(file).sightings()
        return dict(zip(table["path"], table["identity"], strict=True))

    return read


@pytest.fixture(scope="session")
def plant():
    """Make a catalogue with no model, from rows of `path`, `identity` and any details."""

    def make(file, rows):
        stamp = ModelStamp("planted", "no model")
        sightings = []
        for number, row in enumerate(rows):
            details = {key: str(cell) for key, cell in row.items() if cell is not None}
            path, name = details.pop("path", f"{number}.jpg"), details.pop("identity", None)
            sightings.append(Sighting(f"photo-{number:020x}", path, name, details))
        with open_store(file, create=True) as store, store.transaction():
            store.set_model(stamp, {}, {})
            store.add(stamp, [(each, b"", np.ones(1)) for each in sightings])
            store.remember_paths((each.photo, each.path, each.path) for each in sightings)
            store.name({each.photo: each.identity for each in sightings}, "enroll")
            store.reindex()
        return Catalog(file)

    return make


@pytest.fixture
def draw(tmp_path):
    """Write a photo of spots, 160 by 120 pixels. One `coat` always gives the same pixels."""

    def write(path, coat, when=None, size=(160, 120), **options):
        spots = np.random.default_rng(coat).integers(0, 256, (12, 16, 3), np.uint8)
        exif = Image.Exif()
        if when:
            exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = when.replace("-", ":")
        (file := tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        image = Image.fromarray(spots).resize(size, Image.Resampling.BICUBIC)
        image.save(file, **{"exif": exif, **options})
        return file

    return write


class MeanColours:
    """In place of a model: a picture's embedding is its colours, 4 by 4."""

    stamp, files, pretrained = ModelStamp("colours", "mean colours"), {}, False

    def open(self, path, overrides=()):
        return frame.open_data(path, overrides, task="reid")

    def embed(self, dataset, rows):
        yield {row: self.of(dataset.photo(row, 768)) for row in rows}

    def embed_pictures(self, jpegs):
        return [self.of(Image.open(BytesIO(each))) for each in jpegs]

    def of(self, image):
        colours = np.asarray(image.resize((4, 4)), float).ravel() - 128
        return colours / np.linalg.norm(colours)


@pytest.fixture
def quick(tmp_path, monkeypatch):
    """A new catalogue that loads no model, locates nothing and calibrates only when asked."""
    monkeypatch.setattr(Catalog, "_embedder", lambda *_: MeanColours())
    monkeypatch.setattr("frame_wildlife.catalog.searching.Searching.prepare", lambda *_: None)
    return Catalog(tmp_path / "quick.db", locator="none")
