"""Correcting what a catalogue holds of its photos. Each correction is one action, to be undone."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from hashlib import sha256
from io import BytesIO
from pathlib import Path

import frame
from frame_wildlife.catalog.store import Action, Framing, Pile, Store
from frame_wildlife.photos.boxes import Box
from frame_wildlife.photos.images import BadPhoto, read_photo, read_pixels
from frame_wildlife.photos.sightings import SIDE_COLUMNS, Sighting
from frame_wildlife.recapture.effort import Effort
from frame_wildlife.recapture.fieldwork import Deployment, Fieldwork, Station, typed_station
from frame_wildlife.recapture.times import Span, is_day, moment
from frame_wildlife.tables.cells import plain_name

PICTURE_SIDE = 768
SMALLEST_BOX = 0.005
CORRECTED = ("date", "side", "station")


def correct(store: Store, photos: Iterable[str], cells: Mapping[str, str]) -> Action:
    """Give these photos a `date`, with or without a time of day, a `side`, or a `station`.

    A date alone keeps each photo's time of day. An empty side says that it is not known.
    """
    for column in cells.keys() - CORRECTED:
        raise frame.FrameError(f"'{column}' cannot be changed; {frame.suggest(column, CORRECTED)}")
    side, station = cells.get("side", "").strip().lower(), plain_name(cells.get("station", ""))
    if side not in ("left", "right", ""):
        raise frame.FrameError(f"a side is left or right, and not '{side}'")
    taken = moment(cells.get("date", ""), "the date")
    if "date" in cells and len(taken) < len("YYYY-MM-DD"):
        raise frame.FrameError("give the date as YYYY-MM-DD, with any time of day after it")
    if "station" in cells and not station:
        raise frame.FrameError("a station needs a name")

    with store.transaction():
        chosen, changed = set(photos := list(photos)), []
        # The animals of one frame share its time and its place.
        for each in _whole_frames(store, photos):
            if taken:
                kept = each.time.time() if each.time and is_day(taken) else None
                each = _dated(each, f"{taken} {kept}" if kept is not None else taken)
            if station:
                each = each._replace(details=each.details | {"station": station})
            sided = "side" in cells and each.photo in chosen
            changed.append(with_side(each, side) if sided else each)
        return store.mend(f"change the {' and '.join(cells)} of {_count(photos)}", changed)


def with_side(sighting: Sighting, side: str) -> Sighting:
    details = {k: cell for k, cell in sighting.details.items() if k.lower() not in SIDE_COLUMNS}
    return sighting._replace(details=details | ({"side": side} if side else {}))


def shift(store: Store, photos: Sequence[str], by: timedelta) -> Action:
    """Move these photos in time, with their gaps as they are."""
    with store.transaction():
        timed = [each for each in _whole_frames(store, photos) if each.time]
        if not timed:
            raise frame.FrameError("none of these photos has a time to shift; give them a date")
        try:
            moved = [_dated(each, str(each.time + by)) for each in timed if each.time]
        except (OverflowError, ValueError) as error:
            raise frame.FrameError("that shift leads out of the calendar") from error
        sign = "-" if by < timedelta(0) else "+"
        return store.mend(f"shift the clock of {_count(timed)} by {sign}{abs(by)}", moved)


def on_its_clock(store: Store, photo: str) -> list[str]:
    """The frames of a photo's card, as far as they ran on the same setting of the clock."""
    for run in Effort(store.fieldwork(), store.frames()).runs:
        if photo in (photos := [each.sighting.photo for each in run.frames]):
            return photos
    raise frame.FrameError(f"'{store.sighting(photo).path}' has no time, or was removed")


def shift_to(sighting: Sighting, true_time: str) -> timedelta:
    """The shift that gives a photo this time. A date alone keeps its time of day."""
    taken = moment(true_time, "the true time")
    if len(taken) < len("YYYY-MM-DD") or not sighting.time:
        raise frame.FrameError("give the true time of a timed photo, as YYYY-MM-DD hh:mm")
    start = Span.of(taken).start
    if is_day(taken):
        start = datetime.combine(start, sighting.time.time())
    elif len(taken) == len("YYYY-MM-DD hh:mm"):
        start = start.replace(second=sighting.time.second)
    return start - sighting.time


def remove(store: Store, photos: Sequence[str]) -> Action:
    """They lose their names, are neither searched nor counted, and stay so when they come again."""
    with store.transaction():
        gone = [store.sighting(photo)._replace(identity=None) for photo in photos]
        return store.mend(f"remove {_count(photos)}", gone, dict.fromkeys(photos, Pile.REMOVED))


def restore(store: Store, photos: Sequence[str]) -> Action:
    """Removed photos go back to the piles that they came from, without names."""
    with store.transaction():
        piles = store.piles()
        back = {p: store.former_pile(p) for p in photos if piles.get(p) == Pile.REMOVED}
        return store.mend(f"restore {_count(list(back))}", map(store.sighting, back), back)


def draw_box(store: Store, photo: str, box: Sequence[float], beside: bool = False) -> Action:
    """Give a photo another box, or with `beside` add a second animal in that box to its frame.

    The box is x, y, width and height, as shares of the sides. The next search outlines the animal.
    """
    x, y, width, height = (round(float(each), 4) for each in box)
    if not (min(x, y) >= 0 and max(x + width, y + height) <= 1.001):
        raise frame.FrameError("the box must lie within the photo, as shares of its sides")
    if min(width, height) < SMALLEST_BOX:
        raise frame.FrameError("that box is too small to hold an animal")
    drawn, file = Box(x, y, width, height, relative=True), original_of(store, photo)
    picture = read_photo(file, drawn, PICTURE_SIDE)
    picture.info.clear()
    picture.save(jpeg := BytesIO(), "JPEG", quality=90)

    with store.transaction():
        (pixels, card, held), sighting = store.origin(photo), store.sighting(photo)
        orientation = held.framing.orientation
        if pixels is None:  # It comes from an older format.
            pixels, _, _, orientation = read_pixels(file)
        framing = Framing(drawn.as_text(), "", drawn[:4], orientation, drawn[:4])
        summary = f"draw a box in {sighting.path}"
        if beside and not held.pile:
            taken = f"{photo} {framing.box} {len(store.animals_in(pixels))}"
            sighting = sighting.beside(f"photo-{sha256(taken.encode()).hexdigest()[:20]}")
            store.add_to(Pile.UNDRAWN, sighting, jpeg.getvalue())
            store.keep_origin(sighting.photo, pixels, framing)
            store.remember_paths([(sighting.photo, sighting.path, file)])
            store.keep_cards([(card, sighting.photo)] if card else [])
            summary = f"add an animal to {sighting.path}"
        details = {column: cell for column, cell in sighting.details.items() if column != "mask"}
        boxed = sighting._replace(
            details=details | {"bbox": framing.box},
            view=store.add_view(sighting.photo, framing, jpeg.getvalue(), None),
        )
        return store.mend(summary, [boxed], {boxed.photo: Pile.ANIMALS})


def original_of(store: Store, photo: str) -> Path:
    """A file that still has its pixels. The next card may have taken the place of its own."""
    pixels = store.origin(photo)[0]
    files = [file for file in map(Path, store.paths_of(photo)) if file.is_absolute()]
    for file in files:
        with suppress(BadPhoto):
            if pixels in (None, read_pixels(file)[0]):
                return file
    where = files[0] if files else store.sighting(photo).path
    raise frame.FrameError(
        f"the original is no longer at {where}; connect its drive, or add its folder again from"
        " where it lies now"
    )


def change_station(
    store: Store, old: str | None, station: Station, deployments: Iterable[Deployment]
) -> Action:
    """Add a station, or replace the `old` one. Its photos follow it to a new name, and under the
    name of another station the two become one."""
    news = typed_station(station, deployments)
    with store.transaction():
        held, name = store.fieldwork(), news.stations[0].name
        effort = Effort(held, store.frames())
        other = next(
            (n for n in effort.traps if n != old and n.casefold() == name.casefold()), None
        )
        if other and old is None:
            raise frame.FrameError(f"there is a station '{other}' already")
        name, rest = other or name, held.without(old or "")
        if other:
            moved = tuple(each._replace(station=name) for each in news.deployments)
            listed = any(each.name == name for each in rest.stations)
            added = () if listed else (effort.traps[name].station,)
            now = Fieldwork((*rest.stations, *added), (*rest.deployments, *moved))
        else:
            now = rest.updated(news)
        photos = [
            each._replace(details=each.details | {"station": name})
            for each, *_ in effort.frames
            if old not in (None, name) and effort.station_of(each) == old
        ]
        verb = "add" if old is None else f"merge {old} into" if other else "change"
        return store.mend(f"{verb} the station {name}", photos, fieldwork=now)


def forget_station(store: Store, name: str) -> Action:
    """Take it off the list. Any photos keep their station, which then has no position or dates."""
    with store.transaction():
        return store.mend(f"delete the station {name}", fieldwork=store.fieldwork().without(name))


def _whole_frames(store: Store, photos: Iterable[str]) -> list[Sighting]:
    together: dict[str, None] = {}
    for photo in photos:
        pixels = store.origin(photo)[0]
        others = store.animals_in(pixels) if pixels else []
        together |= dict.fromkeys([photo, *(e.photo for e in others if e.pile != Pile.UNDRAWN)])
    return [store.sighting(photo) for photo in together]


def _dated(sighting: Sighting, taken: str) -> Sighting:
    """For ISO text. The camera's own time stays beside it."""
    details = {column: cell for column, cell in sighting.details.items() if column != "time"}
    start = Span.of(taken[:19]).start
    clock = {} if is_day(taken) else {"time": f"{start:%H:%M:%S}"}
    return sighting._replace(details=details | {"date": taken[:10]} | clock)


def _count(photos: Sequence[object]) -> str:
    return f"{len(photos):,} photo{'s' * (len(photos) != 1)}"
