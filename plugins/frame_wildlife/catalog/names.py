"""Spelling a name as the catalogue does, and renaming, merging and splitting individuals."""

from collections.abc import Collection, Iterable

import frame
from frame_wildlife.catalog.store import Action, Store
from frame_wildlife.photos.columns import UNLABELLED
from frame_wildlife.tables.cells import plain_name
from frame_wildlife.tables.folders import legible


class Names:
    """The individuals of a catalogue, as they are now."""

    def __init__(self, store: Store) -> None:
        self.held, self._renames = store.individuals(), store.renames()
        self._by_form = {
            plain_name(name): name for name in sorted(sorted(self.held), key=_is_plain)
        }

    def spelling(self, typed: str) -> str | None:
        """The individual whose name looks the same, or else a tidy new name. None is no name."""
        if typed in self.held:
            return typed
        plain = plain_name(legible(typed))
        return None if plain.lower() in UNLABELLED else self._by_form.get(plain, plain)

    def follow(self, name: str | None, revision: int) -> str | None:
        """What the individual that had this name at that revision is called now."""
        for action, old, new in self._renames:
            if action > revision and name == old:
                name = new
        return name

    def meanings(self, name: str) -> list[str]:
        """Today's names of all that have had this one, with its latest bearer first."""
        former = [self.follow(new, action) for action, old, new in self._renames if old == name]
        bearers = [name] * (name in self.held) + former[::-1]
        return list(dict.fromkeys(filter(None, bearers))) or [name]

    def meant(self, name: str, companions: Collection[str | None] = ()) -> str:
        """The individual that a name of unknown age stands for.

        `companions` has today's names of the stored photos that are listed under it too.
        """
        meanings = self.meanings(name)
        return next((each for each in meanings if each in companions), meanings[0])

    def lookalikes(self, name: str) -> list[str]:
        """The other names that differ from this one in letter case alone."""
        folded = plain_name(name).casefold()
        return sorted(
            n for form, n in self._by_form.items() if form.casefold() == folded and n != name
        )

    def warn_of_lookalikes(self, names: Iterable[str]) -> None:
        first = {form.casefold(): name for form, name in self._by_form.items()}
        for name in sorted(set(names) - self.held):
            if (other := first.setdefault(name.casefold(), name)) != name:
                frame.note(
                    f"'{name}' and '{other}' count as two individuals; if they are one, use"
                    " `frame merge`."
                )


def rename(store: Store, old: str, new: str) -> Action:
    with store.transaction():
        names = Names(store)
        old, new = _existing(store, names, old), _unused(store, names, new)
        if [other for other in names.lookalikes(new) if other != old]:
            names.warn_of_lookalikes([new])
        return _move(store, old, new, f"rename {old} {new}")


def merge(store: Store, duplicate: str, kept: str) -> Action:
    with store.transaction():
        names = Names(store)
        duplicate, kept = _existing(store, names, duplicate), _existing(store, names, kept)
        if duplicate == kept:
            raise frame.FrameError(f"both names are '{kept}'; name two individuals")
        return _move(store, duplicate, kept, f"merge {duplicate} {kept}")


def split(store: Store, photos: Iterable[str], new: str) -> Action:
    """Make a new individual of some photos of one that there is."""
    with store.transaction():
        new = _unused(store, Names(store), new)
        was = {photo: store.sighting(photo).identity for photo in photos}
        if len(owners := set(was.values())) != 1 or None in owners:
            raise frame.FrameError("choose photos of one individual to split off")
        if len(was) == len(store.photos_of(old := owners.pop() or "")):
            raise frame.FrameError(f"those are all the photos of '{old}'; rename it instead")
        return store.name(dict.fromkeys(was, new), f"split {old} {new}")


def _move(store: Store, old: str, new: str, summary: str) -> Action:
    done = store.name(dict.fromkeys(store.photos_of(old), new), summary)
    store.keep_rename(done.action, old, new)
    return done


def _existing(store: Store, names: Names, typed: str) -> str:
    if (name := names.spelling(typed)) is None or name not in names.held:
        advice = frame.suggest(typed, names.held)
        raise frame.FrameError(f"{store.file} has no individual '{typed}'; {advice}")
    return name


def _unused(store: Store, names: Names, typed: str) -> str:
    if (name := names.spelling(typed)) is None:
        raise frame.FrameError(f"'{typed.strip()}' means a photo with no name; choose another")
    if name in names.held:
        raise frame.FrameError(
            f"{store.file} already has an individual '{name}'; if they are one, use `frame merge`"
        )
    return name


def _is_plain(name: str) -> bool:
    """Format 1 could hold two forms of a name. The tidy one is then the one meant."""
    return plain_name(name) == name
