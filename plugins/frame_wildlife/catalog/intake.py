"""Bringing a dataset's photos into a catalogue, without naming them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

import frame
from frame import on_every_core
from frame_wildlife.catalog.batches import in_batches
from frame_wildlife.catalog.embedders import Embedder
from frame_wildlife.catalog.enrolment import describe_blanks, note_photos
from frame_wildlife.catalog.folders import Reading
from frame_wildlife.catalog.looking import Looking, thumbnail
from frame_wildlife.catalog.recognition import Listed, OlderPhotos, originals, recognise
from frame_wildlife.catalog.store import MASK, Framing, Pile, Store
from frame_wildlife.nn.locator import Locator
from frame_wildlife.photos import cutting
from frame_wildlife.photos.cutting import UNSEEN, Entry
from frame_wildlife.photos.photos import PassedOver, Photos
from frame_wildlife.photos.sightings import Sighting

AT_ONCE = 32
UNLIKE, ALIKE = 0.2, 0.6
"""Cosines with the named photos. A tight crop that is so unlike them all shows no animal, and a
photo in which none was found is a tight crop after all if it is so like one."""


class Intake(NamedTuple):
    sightings: list[Sighting]
    """One for each animal, with the name and the details that this table gives it."""
    empty: list[Sighting]
    """The photos in which no animal was found. They are kept apart, with small pictures."""


def take_in(
    store: Store,
    embedder: Embedder,
    dataset: Photos,
    locator: Locator,
    reading: Reading,
) -> Intake:
    """Each batch is committed as it is done, so a command that was stopped goes on from there.

    Where the `reading` is for an enrolment, a record that has another box or mask here comes back
    with a `view`.
    """
    older, correcting = OlderPhotos(store), reading.enrolling
    everything = recognise(store, dataset, older, correcting)
    everything, passed_over = reading.described(dataset, everything)
    _keep_passed_over(store, passed_over)
    listed, empty, removed = _sorted_out(everything, locator)

    firsts = {each.sighting.photo: row for row, each in reversed(listed.items())}
    wanted = store.wanted(photo for photo, row in firsts.items() if listed[row].pictured)
    wanted |= store.piles().keys()
    fresh = sorted(row for photo, row in firsts.items() if photo in wanted or listed[row].reframed)
    cropped = _cropped([each.pixels for each in everything.values()], store)
    # Many searches never read the pretrained model's embeddings, so a query's wait until one does.
    embedding = correcting or not embedder.pretrained
    looking, changes = Looking(dataset, locator, everything), {}
    for rows in in_batches(looking.in_order(fresh), "Looking", AT_ONCE):
        batch = {row: listed[row] for row in rows}
        found = looking.at(batch)
        for row, entries in list(found.items()):
            if change := entries and _as_stored(store, older, batch[row], entries[0]):
                changes[batch[row].sighting.photo] = change
                del found[row]
        empty |= _add(store, embedder, looking, batch, found, cropped, embedding)

    held = store.identities()
    blank = {row: each.sighting for row, each in everything.items() if each.sighting.photo in empty}
    subjects = {
        row: each._replace(sighting=sighting)
        for row, each in listed.items()
        if not each.reframed or each.sighting.photo in changes
        if (sighting := each.sighting._replace(**changes.get(each.sighting.photo, {}))).photo
        in held
    }
    if not (subjects or blank or removed or passed_over):
        raise frame.FrameError("none of the photos could be read")
    if unread := len(dataset) - len(subjects) - len(blank) - len(removed):
        frame.note(f"Skipped {unread:,} of {len(dataset):,} photos, which could not be read.")
    note_photos(removed, "{} photos were removed from the catalogue, and stay so:")
    note_photos(
        list(blank.values()),
        "No animal was found in {} photos; give their boxes, or use --locator none:",
    )
    animals = list(_with_others(store, subjects, correcting))
    seen = [*animals, *blank.items()]
    store.remember_paths((s.photo, s.path, dataset.file(row).absolute()) for row, s in seen)
    store.keep_cards((reading.card_of(each.path), each.photo) for _, each in seen)
    describe_blanks(store, blank.values())
    return Intake([each for _, each in animals], list(blank.values()))


def _sorted_out(
    everything: Mapping[int, Listed], locator: Locator
) -> tuple[dict[int, Listed], set[str], list[Sighting]]:
    """The rows that may show an animal, the photos that are known to be empty, and the removed.

    An empty one is looked at afresh once it has a name, a box, a mask or another locator.
    """
    listed, empty, removed = {}, set(), []
    for row, each in everything.items():
        told = each.sighting.identity or each.framing.box or each.framing.mask
        if each.stored is None or not each.stored.pile:
            listed[row] = each
        elif each.stored.pile == Pile.REMOVED:
            removed.append(each.sighting)
        elif told or each.stored.judge != locator.signature:
            listed[row] = each._replace(stored=None)
        else:
            empty.add(each.sighting.photo)
    return listed, empty, removed


def _keep_passed_over(store: Store, frames: Sequence[tuple[Sighting, PassedOver, str]]) -> None:
    """Each with its sighting, as yet without a key, and its card."""
    found = originals(store, [(each.path, each.file) for _, each, _ in frames])
    firsts = {each.pixels: at for at, each in reversed(found.items())}
    fresh = sorted(at for pixels, at in firsts.items() if not store.animals_in(pixels))
    for some in in_batches(fresh, "Keeping the other frames", AT_ONCE):
        pictures = list(on_every_core(thumbnail, [frames[at][1].file for at in some]))
        with store.transaction():
            for at, jpeg in zip(some, pictures, strict=True):
                (sighting, each, card), key = frames[at], found[at].key(None)
                pile = Pile.OTHER if each.other else Pile.EMPTY
                store.add_to(pile, sighting._replace(photo=key), jpeg)
                store.keep_origin(key, found[at].pixels, Framing(orientation=found[at].orientation))
                store.remember_paths([(key, each.path, each.file.absolute())])
                store.keep_cards([(card, key)])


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
    return {"view": store.add_view(photo, _shown(listed.framing, entry), *entry[:2])}


def _add(
    store: Store,
    embedder: Embedder,
    looking: Looking,
    listed: Mapping[int, Listed],
    found: dict[int, list[Entry]],
    cropped: bool,
    embedding: bool,
) -> set[str]:
    """Keep the animals of these rows, and tell which photos have none."""
    batch = {row: listed[row].sighting for row in found}
    whole = [row for row, entries in found.items() if entries and entries[0].part is None]
    doubtful = [row for row in whole if found[row][0].confidence <= 0 and not batch[row].identity]
    embedded = embedder.embed(looking.dataset, whole if embedding else doubtful)
    vectors = {(row, 0): vector for some in embedded for row, vector in some.items()}
    cut = [(r, at) for r in found for at, each in enumerate(found[r]) if each.part is not None]
    if embedding:
        jpegs = [found[row][at].picture for row, at in cut]
        vectors |= dict(zip(cut, embedder.embed_pictures(jpegs), strict=True))

    for row in _empty(
        store, embedder, {r: (found[r][0], vectors[r, 0]) for r in doubtful}, cropped
    ):
        found[row] = []
    small = {row: looking.thumbnail(row) for row, entries in found.items() if not entries}
    with store.transaction():
        for row, jpeg in small.items():
            store.add_to(Pile.EMPTY, batch[row]._replace(identity=None), jpeg, looking.judge)
            store.keep_origin(batch[row].photo, listed[row].pixels, listed[row].framing)
        for row, entries in found.items():
            for at, entry in enumerate(entries):
                sighting = batch[row]
                if len(entries) > 1:
                    sighting = sighting.beside(f"{sighting.photo}-{at + 1}") if at else sighting
                    sighting = sighting._replace(details=sighting.details | {"bbox": _box(entry)})
                store.add(embedder.stamp, [(sighting, entry.picture, vectors.get((row, at)))])
                if listed[row].stored is None:
                    framing = _shown(listed[row].framing, entry)
                    store.keep_origin(sighting.photo, listed[row].pixels, framing)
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


def _with_others(
    store: Store, subjects: Mapping[int, Listed], correcting: bool
) -> Iterator[tuple[int, Sighting]]:
    """A row with no box or mask stands for every animal of its photo that no other row lists."""
    listed, crowded = {each.sighting.photo for each in subjects.values()}, []
    for row, (subject, pixels, framing, *_) in subjects.items():
        others = [e.photo for e in store.animals_in(pixels) if e.photo not in listed and not e.pile]
        if framing.box or framing.mask:
            yield row, subject
            for other in others if correcting else ():  # They share its camera's clock.
                if store.sighting(other).exif != subject.exif:
                    yield row, subject.beside(other)._replace(details={})
            continue
        for each in [subject, *(subject.beside(other) for other in others)]:
            box = store.sighting(each.photo).details.get("bbox") if others else None
            yield row, each._replace(details={"bbox": box} | each.details) if box else each
        if others and subject.identity and not store.state(subject.photo):
            crowded.append(subject)
    note_photos(crowded, "{} named photos show more animals; the name goes to the most prominent:")


def _extent(entry: Entry) -> tuple[float, ...]:
    start, end = np.reshape(cutting.WHOLE if entry.part is None else entry.part, (2, 2))
    return tuple(np.r_[start, end - start].tolist())


def _shown(framing: Framing, entry: Entry) -> Framing:
    return framing._replace(shown=framing.extent if framing.box else _extent(entry))


def _box(entry: Entry) -> str:
    return " ".join(f"{value:.4f}" for value in _extent(entry))
