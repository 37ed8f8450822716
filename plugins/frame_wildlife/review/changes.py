"""The changes that the page may ask for. Each is one action of the catalogue, to be undone."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

import pydantic

import frame
from frame_wildlife.catalog import mending
from frame_wildlife.catalog.names import merge, rename
from frame_wildlife.catalog.store import Store
from frame_wildlife.catalog.study import keep_stations
from frame_wildlife.recapture.clocks import shift_of
from frame_wildlife.recapture.fieldwork import Deployment, Station
from frame_wildlife.recapture.station_tables import read_stations
from frame_wildlife.review.desk import decide

Photos = Annotated[list[str], pydantic.Field(min_length=1)]


class Naming(pydantic.BaseModel):
    kind: Literal["name"]
    names: dict[str, str]
    summary: str
    expected: dict[str, str | None]
    """The name that the page shows for each of these photos."""
    known: dict[str, bool]
    """For each name given, whether the page shows an individual of that name."""

    def apply(self, store: Store) -> int | None:
        which = "one of these photos" if len(self.names) > 1 else "this photo"
        for photo in self.names:
            _require_name(store, photo, self.expected.get(photo), which)
        for name, known in self.known.items():
            if store.holds(name) != known:
                became = "renamed or removed" if known else "given to an animal"
                raise frame.FrameError(f"Meanwhile, the name '{name}' was {became} somewhere else.")
        return decide(store, self.names, self.summary)


class Renaming(pydantic.BaseModel):
    kind: Literal["rename", "merge"]
    old: str
    new: str
    stamp: str

    def apply(self, store: Store) -> int | None:
        if store.stamp() != self.stamp:
            raise frame.FrameError("Meanwhile, the catalogue was changed somewhere else.")
        return (rename if self.kind == "rename" else merge)(store, self.old, self.new).action


class Retracing(pydantic.BaseModel):
    """In a restored backup the number may be another action's, so the page says what it expects:
    the name of one of its photos, or else the action's own mark."""

    kind: Literal["undo", "redo"]
    action: Annotated[int, pydantic.Field(gt=0, lt=2**63)]
    photo: str | None = None
    expected: str | None = None
    mark: str | None = None

    def apply(self, store: Store) -> int | None:
        if self.photo is not None:
            _require_name(store, self.photo, self.expected, "a photo of that decision")
        elif store.mark(self.action) != self.mark:
            raise frame.FrameError("Meanwhile, the catalogue was put back from a copy.")
        if self.kind == "redo":
            return store.redo(self.action).action
        store.undo(self.action)
        return None


class Correcting(pydantic.BaseModel):
    kind: Literal["correct"]
    photos: Photos
    cells: dict[str, str]

    def apply(self, store: Store) -> int | None:
        return mending.correct(store, self.photos, self.cells).action


class Shifting(pydantic.BaseModel):
    """By the true time of the first of the photos, or else by a length of time."""

    kind: Literal["shift"]
    photos: Photos
    true_time: str = ""
    by: str = ""
    whole_card: bool = False

    def apply(self, store: Store) -> int | None:
        first = self.photos[0]
        step = (
            shift_of(self.by)
            if self.by
            else mending.shift_to(store.sighting(first), self.true_time)
        )
        photos = mending.on_its_clock(store, first) if self.whole_card else self.photos
        return mending.shift(store, photos, step).action


class Removing(pydantic.BaseModel):
    kind: Literal["remove", "restore"]
    photos: Photos

    def apply(self, store: Store) -> int | None:
        move = mending.remove if self.kind == "remove" else mending.restore
        return move(store, self.photos).action


class Boxing(pydantic.BaseModel):
    kind: Literal["box"]
    photo: str
    box: Annotated[list[pydantic.FiniteFloat], pydantic.Field(min_length=4, max_length=4)]
    beside: bool

    def apply(self, store: Store) -> int | None:
        return mending.draw_box(store, self.photo, self.box, self.beside).action


class Placing(pydantic.BaseModel):
    """Without `old` it adds the station, and without `station` it deletes the old one."""

    kind: Literal["station"]
    old: str | None = None
    station: Station | None = None
    deployments: list[Deployment] = []
    revision: int

    def apply(self, store: Store) -> int | None:
        if store.revision() != self.revision:
            raise frame.FrameError("Meanwhile, the catalogue was changed somewhere else.")
        if self.station is None:
            return mending.forget_station(store, self.old or "").action
        return mending.change_station(store, self.old, self.station, self.deployments).action


class Listing(pydantic.BaseModel):
    """A table of stations, from a file that the user chose in the browser."""

    kind: Literal["stations"]
    name: Annotated[str, pydantic.Field(pattern=r"^[^\\/:\x00]{1,100}$")]
    content: pydantic.Base64Bytes

    def apply(self, store: Store) -> int | None:
        with TemporaryDirectory(prefix="frame-table-") as folder:
            with frame.atomic(file := Path(folder, self.name)) as scratch:
                scratch.write_bytes(self.content)
            news = read_stations(file, self.name)
        return keep_stations(store, news, f"stations {self.name}").action


Change = Annotated[
    Naming | Renaming | Retracing | Correcting | Shifting | Removing | Boxing | Placing | Listing,
    pydantic.Field(discriminator="kind"),
]


def _require_name(store: Store, photo: str, expected: str | None, which: str) -> None:
    if (now := store.state(photo)) != expected:
        became = f"named '{now}'" if now else "left without a name"
        raise frame.FrameError(f"Meanwhile, {which} was {became} somewhere else.")
