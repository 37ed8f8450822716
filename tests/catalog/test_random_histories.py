"""Random work on a catalogue of drawn photos, against a model made of snapshots."""

import random
from collections import Counter
from typing import NamedTuple

import pandas as pd
import pytest

import frame
from frame_wildlife.catalog.store import Conflict, open_store
from frame_wildlife.review import desk

PATHS = [f"{number}.jpg" for number in range(10)]
NAMES = ["Ada", "Bo", "Cy", "007"]
BOXES = ["0 0 120 100", "4 2 122 100"]
JOBS = 3 * ["enroll", "undo", "redo"] + 2 * ["rename", "merge"] + ["confirm", "split", "aside"]


class State(NamedTuple):
    records: dict
    """By path: the name, or "" for a photo set aside, and the box and the year."""
    bearers: dict
    """By each name that was given up: today's names of those who had it, the latest first."""

    def held(self):
        return Counter(name for name, *_ in self.records.values() if name)

    def meanings(self, name):
        return [name] * (name in self.held()) + self.bearers.get(name, []) or [name]

    def moved(self, old, new):
        def now(name):
            return new if name == old else name

        bearers = self.bearers | {old: [old, *self.bearers.get(old, [])]}
        return State(
            {path: (now(name), *rest) for path, (name, *rest) in self.records.items()},
            {name: list(map(now, each)) for name, each in bearers.items()},
        )

    def named(self, path, name, *details):
        record = (name, *(details or self.records[path][1:]))
        return self._replace(records=self.records | {path: record})


def observed(catalog):
    with open_store(catalog.file) as store:
        photos = store.all_sightings()
        assert len({each.path for each in photos}) == len(photos)
        return {
            each.path: (name, each.details["bbox"], each.facts["date"][:4])
            for each in photos
            if (name := store.state(each.photo)) is not None
            and store.image(each.photo).width == int(each.details["bbox"].split()[2])
        }


@pytest.mark.parametrize("seed", range(6))
def test_the_names_and_the_count_of_sightings_agree_with_a_plain_model(quick, draw, tmp_path, seed):
    chance = random.Random(seed)

    def enroll(state):
        """A folder's worth: some photos under one name, retagged and boxed anew."""
        paths, name = chance.sample(PATHS, chance.randint(1, 2)), chance.choice(NAMES)
        box, year = chance.choice(BOXES), chance.choice(["2023", "2024"])
        for path in paths:
            draw(path, PATHS.index(path), f"{year}-03-01 10:00:00")
        table = pd.DataFrame({"path": paths, "identity": name, "bbox": box})
        table.to_csv(tmp_path / "t.csv", index=False)
        quick.enroll(tmp_path / "t.csv")
        own = {path: state.records[path][0] for path in paths if path in state.records}
        meanings = state.meanings(name)
        meant = next((each for each in meanings if each in own.values()), meanings[0])
        for path in paths:
            state = state.named(path, own.get(path, meant), box, year)
        return state

    def decide(state, job):
        path, (old, new) = chance.choice(sorted(state.records)), chance.sample(NAMES, 2)
        held = state.held()
        if job == "confirm":
            name = chance.choice([new, new, "unknown"])
            cells = {"path": path, "identity": name, "decision": chance.random()}
            quick.confirm(pd.DataFrame([cells]))
            return state.named(path, "" if name == "unknown" else state.meanings(name)[0])
        if job == "aside":
            if state.records[path][0]:
                with desk.open_desk(quick.file) as store:
                    desk.decide(store, {store.photos_at(path)[0]: ""}, "set aside")
            return state.named(path, "")
        if job == "split":
            allowed = held[state.records[path][0]] > 1 and new not in held
            arguments, after = ([path], new), state.named(path, new)
        else:
            allowed = old in held and (new in held) == (job == "merge")
            arguments, after = (old, new), state.moved(old, new)
        if allowed:
            getattr(quick, job)(*arguments)
            return after
        with pytest.raises(frame.FrameError):
            getattr(quick, job)(*arguments)
        return state

    past, undone = [State({}, {})], []

    def redo(state):
        """With nothing changed since the undo, it must work. Else it may be refused, and if not,
        the photos that it changes must be as the undo left them."""
        before, after, move = undone[-1]
        try:
            quick.redo()
        except Conflict:
            assert state is not before
            return state
        undone.pop()
        if state is before:
            return after
        changed = {p: new for p, new in after.records.items() if new != before.records.get(p)}
        assert all(state.records.get(path) == before.records.get(path) for path in changed)
        return state.moved(*move) if move else state._replace(records=state.records | changed)

    for job in ["enroll"] * 3 + chance.choices(JOBS, k=50):
        state = new = past[-1]
        if job in ("undo", "redo") and not (past[1:] if job == "undo" else undone):
            with pytest.raises(frame.FrameError, match=f"nothing to {job}"):
                getattr(quick, job)()
        elif job == "undo":
            verb, *names = quick.undo().summary.split()
            after = past.pop()
            undone.append((past[-1], after, names if verb in ("rename", "merge") else None))
        elif job == "redo":
            new = redo(state)
        else:
            new = enroll(state) if job == "enroll" or not state.records else decide(state, job)
        if new != state:
            past.append(new)
        assert observed(quick) == past[-1].records, job
        assert Counter(quick.sightings()["identity"]) == past[-1].held()
