"""Bringing a dataset's photos into a catalogue, without naming them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

import frame
from frame import on_every_core
from frame_wildlife.catalog.embedders import Embedder
from frame_wildlife.catalog.enrolment import note_photos
from frame_wildlife.catalog.recognition import Listed, OlderPhotos, recognise
from frame_wildlife.catalog.store import MASK, Store
from frame_wildlife.nn.locator import Animal, Locator
from frame_wildlife.photos import cutting
from frame_wildlife.photos.cutting import UNSEEN, Entry
from frame_wildlife.photos.photos import Photos
from frame_wildlife.photos.sightings import Sighting

AT_ONCE = 32
LOOKED_AT = 1536
UNLIKE, ALIKE = 0.2, 0.6
"""Cosines with the named photos. A tight crop that is so unlike them all shows no animal, and a
photo in which none was found is a tight crop after all if it is so like one."""


class Intake(NamedTuple):
    sightings: list[Sighting]
    """One for each animal, with the name and the details that this table gives it."""
    empty: list[Sighting]
    """The photos in which no animal was found. They are not kept."""


def take_in(
    store: Store, embedder: Embedder, dataset: Photos, locator: Locator, correcting: bool = False
) -> Intake:
    """Each batch is committed as it is done, so a command that was stopped goes on from there.

    With `correcting`, a record that has another box or mask here comes back with a `view`.
    """
    older = OlderPhotos(store)
    listed = recognise(store, dataset, older, correcting)
    firsts = {each.sighting.photo: row for row, each in reversed(listed.items())}
    wanted = store.wanted(photo for photo, row in firsts.items() if listed[row].pictured)
    fresh = sorted(row for photo, row in firsts.items() if photo in wanted or listed[row].reframed)
    empty: set[str] = set()
    cropped = _cropped([each.pixels for each in listed.values()], store)
    # Many searches never read the pretrained model's embeddings, so a query's wait until one does.
    embedding = correcting or not embedder.pretrained
    changes: dict[str, dict] = {}
    with frame.track(label="Looking", total=len(fresh)) as bar:
        for start in range(0, len(fresh), AT_ONCE):
            batch = {row: listed[row] for row in fresh[start : start + AT_ONCE]}
            found = _looked_at(dataset, locator, batch)
            for row, entries in list(found.items()):
                if change := entries and _as_stored(store, older, batch[row], entries[0]):
                    changes[batch[row].sighting.photo] = change
                    del found[row]
            empty |= _add(store, embedder, dataset, batch, found, cropped, embedding)
            bar.update(len(batch))

    held = store.identities()
    blank = [each.sighting for each in listed.values() if each.sighting.photo in empty]
    subjects = {
        row: each._replace(sighting=sighting)
        for row, each in listed.items()
        if not each.reframed or each.sighting.photo in changes
        if (sighting := each.sighting._replace(**changes.get(each.sighting.photo, {}))).photo
        in held
    }
    if not subjects and not blank:
        raise frame.FrameError("none of the photos could be read")
    if unread := len(dataset) - len(subjects) - len(blank):
        frame.note(f"Skipped {unread:,} of {len(dataset):,} photos, which could not be read.")
    note_photos(blank, "No animal was found in {} photos; give their boxes, or use --locator none:")
    animals = list(_with_others(store, subjects, correcting))
    store.remember_paths((s.photo, s.path, dataset.file(row).absolute()) for row, s in animals)
    return Intake([each for _, each in animals], blank)


def mask_kept(store: Store, locator: Locator) -> None:
    """Outline the animals in the pictures that have no mask, as in a catalogue of format 1."""

    def masked(picture: Image.Image) -> bytes:
        return cutting.entry_of(picture, cutting.subject_of(locator, picture), crop=False).mask

    unmasked = store.identities().keys() - store.holding(MASK)
    lacking = sorted(unmasked - store.wanted(unmasked))
    for start in frame.track(range(0, len(lacking), AT_ONCE), "Outlining") if lacking else ():
        photos = lacking[start : start + AT_ONCE]
        masks = on_every_core(masked, [store.image(photo) for photo in photos])
        store.keep_features({(MASK, photo): png for photo, png in zip(photos, masks, strict=True)})


def _looked_at(
    dataset: Photos, locator: Locator, batch: Mapping[int, Listed]
) -> dict[int, list[Entry]]:
    def look(row: int) -> list[Entry] | frame.Unreadable:
        try:
            return _entries(dataset, row, locator, batch[row])
        except frame.Unreadable as error:
            return error

    found = {}
    for row, entries in zip(batch, on_every_core(look, batch), strict=True):
        if isinstance(entries, frame.Unreadable):
            frame.note(f"Skipped {entries}")
        else:
            found[row] = entries
    return found


def _as_stored(store: Store, older: OlderPhotos, listed: Listed, entry: Entry) -> dict | None:
    """For a photo that needs no adding, the fields of its sighting that change."""
    photo = listed.sighting.photo
    if listed.stored is None:  # Only its picture shows that a locator once cut it from this file.
        same = older.with_picture(entry.picture)
        for each in same:
            older.adopt(each, listed.pixels, listed.framing)
        return {"photo": same[0]} if same else None
    if not listed.reframed:
        return None
    if (entry.picture, entry.mask) == (store.picture(photo), store.mask(photo)):
        store.keep_origin(photo, listed.pixels, listed.framing)
        return {"view": None}
    return {"view": store.add_view(photo, listed.framing, entry.picture, entry.mask)}


def _add(
    store: Store,
    embedder: Embedder,
    dataset: Photos,
    listed: Mapping[int, Listed],
    found: dict[int, list[Entry]],
    cropped: bool,
    embedding: bool,
) -> set[str]:
    """Keep the animals of these rows, and tell which photos have none."""
    batch = {row: listed[row].sighting for row in found}
    whole = [row for row, entries in found.items() if entries and entries[0].part is None]
    doubtful = [row for row in whole if found[row][0].confidence <= 0 and not batch[row].identity]
    embedded = embedder.embed(dataset, whole if embedding else doubtful)
    vectors = {(row, 0): vector for some in embedded for row, vector in some.items()}
    cut = [(r, at) for r in found for at, each in enumerate(found[r]) if each.part is not None]
    if embedding:
        jpegs = [found[row][at].picture for row, at in cut]
        vectors |= dict(zip(cut, embedder.embed_pictures(jpegs), strict=True))

    for row in _empty(
        store, embedder, {r: (found[r][0], vectors[r, 0]) for r in doubtful}, cropped
    ):
        found[row] = []
    with store.transaction():
        for row, entries in found.items():
            for at, entry in enumerate(entries):
                sighting = batch[row]
                if len(entries) > 1:
                    sighting = _beside(sighting, f"{sighting.photo}-{at + 1}") if at else sighting
                    sighting = sighting._replace(details=sighting.details | {"bbox": _box(entry)})
                store.add(embedder.stamp, [(sighting, entry.picture, vectors.get((row, at)))])
                if listed[row].stored is None:
                    store.keep_origin(sighting.photo, listed[row].pixels, listed[row].framing)
                store.keep_mask(sighting.photo, entry.mask)
    return {batch[row].photo for row, entries in found.items() if not entries}


def _cropped(pixels: Sequence[str], store: Store) -> bool:
    """Whether the photos were cut to their animals, by their sizes: a camera's are all the same."""
    sizes = store.sizes_of(pixels)
    return len(sizes) > 2 and len(set(sizes)) > len(sizes) / 2


def _empty(
    store: Store,
    embedder: Embedder,
    doubtful: Mapping[int, tuple[Entry, np.ndarray]],
    cropped: bool,
) -> list[int]:
    """Of the unnamed photos in which nothing stands out, those that show no animal."""
    named = [photo for photo, name in store.identities().items() if name] if doubtful else []
    named = [photo for photo in named if store.is_embedded(photo)]
    known = store.embeddings(named)

    def shows_one(entry: Entry, vector: np.ndarray) -> bool:
        cosines = known @ vector if named else np.empty(0)
        if embedder.pretrained and named and cosines.max() < UNLIKE:
            return False
        # A named photo with a background is like the same place when it is empty.
        nearest = (named[at] for at in np.argsort(-cosines)[:3] if cosines[at] > ALIKE)
        like_a_crop = any(np.mean(store.on_animal(photo)) > 0.97 for photo in nearest)
        return entry.confidence != UNSEEN or cropped or like_a_crop

    return [row for row in doubtful if not shows_one(*doubtful[row])]


def _entries(dataset: Photos, row: int, locator: Locator, listed: Listed) -> list[Entry]:
    """The user's mask comes first, and the user's box holds one animal."""
    mask = dataset.mask(row)
    photo = dataset.photo(row, LOOKED_AT)
    if mask is not None:
        animals = [Animal.of_mask(mask)] if mask.any() else []
    elif dataset.box(row):
        subject = cutting.subject_of(locator, photo)._replace(confidence=1)
        return [cutting.entry_of(photo, subject, crop=False)]
    elif listed.stored is not None:
        animals = [cutting.subject_of(locator, photo)._replace(confidence=1)]
    else:
        animals = cutting.locate(locator, photo) or [cutting.all_of_it(UNSEEN)]
    return [cutting.entry_of(photo, each, len(animals) > 1 or None) for each in animals]


def _with_others(
    store: Store, subjects: Mapping[int, Listed], correcting: bool
) -> Iterator[tuple[int, Sighting]]:
    """A row with no box or mask stands for every animal of its photo that no other row lists."""
    listed, crowded = {each.sighting.photo for each in subjects.values()}, []
    for row, (subject, pixels, framing, *_) in subjects.items():
        others = [each.photo for each in store.animals_in(pixels) if each.photo not in listed]
        if framing.box or framing.mask:
            yield row, subject
            for other in others if correcting else ():  # They share its camera's clock.
                if store.sighting(other).exif != subject.exif:
                    yield row, _beside(subject, other)._replace(details={})
            continue
        for each in [subject, *(_beside(subject, other) for other in others)]:
            box = store.sighting(each.photo).details.get("bbox") if others else None
            yield row, each._replace(details={"bbox": box} | each.details) if box else each
        if others and subject.identity and not store.state(subject.photo):
            crowded.append(subject)
    note_photos(crowded, "{} named photos show more animals; the name goes to the most prominent:")


def _beside(subject: Sighting, photo: str) -> Sighting:
    """Another animal in the subject's photo, which shares its time and place."""
    shared = ("date", "time", "latitude", "longitude", "camera", "encounter")
    details = {column: cell for column, cell in subject.details.items() if column in shared}
    return Sighting(photo, subject.path, None, details, subject.exif)


def _box(entry: Entry) -> str:
    start, end = np.reshape(cutting.WHOLE if entry.part is None else entry.part, (2, 2))
    return " ".join(f"{value:.4f}" for value in (*start, *(end - start)))
