"""Any sequence of changes and undos, against a list of plain snapshots."""

import shutil
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import frame
from frame_wildlife.catalog import Catalog, enrolment
from frame_wildlife.catalog.enrolment import keep_query_details
from frame_wildlife.catalog.names import rename
from frame_wildlife.catalog.store import Conflict, open_store
from frame_wildlife.photos.sightings import Sighting

PATHS = [f"{number}.jpg" for number in range(5)]
KEYS = {path: f"photo-{number:020x}" for number, path in enumerate(PATHS)}
paths = st.sampled_from(PATHS)
names = st.sampled_from(["Ada", "Bo", "007", "=Zoë"])
sheets = st.dictionaries(paths, st.tuples(names, st.sampled_from(["2023", "2025"])), min_size=1)
steps = st.one_of(
    st.tuples(st.sampled_from(["enroll", "identify"]), sheets),
    st.tuples(st.just("confirm"), st.dictionaries(paths, names | st.just("unknown"), min_size=1)),
    st.tuples(st.sampled_from(["rename", "merge"]), st.tuples(names, names)),
    st.tuples(st.just("split"), st.tuples(paths, names)),
    st.just(("undo", None)),
)


def expected_after(state, job, given, became):
    """`state` is {path: (name, date)}, with "" for a photo that is set aside. `became` gives
    today's names of a name's bearers. A refused job leaves it as it was."""
    held = [name for name, _ in state.values() if name]
    if job == "enroll":
        listed = [(name, state[p][0]) for p, (name, _) in given.items()]
        meant = {
            n: next((e for e in became(n) if (n, e) in listed), became(n)[0]) for n, _ in listed
        }
        return state | {
            p: (meant[name] if state[p][0] is None else state[p][0], date)
            for p, (name, date) in given.items()
        }
    if job == "identify":
        return state | {p: (None, date) for p, (_, date) in given.items() if state[p][0] is None}
    if job == "confirm":
        return state | {p: ("" if n == "unknown" else n, state[p][1]) for p, n in given.items()}
    old, new = given
    if job == "split":
        allowed = held.count(state[old][0]) > 1 and new not in held
        return state | {old: (new, state[old][1])} if allowed else state
    if old not in held or old == new or (new in held) != (job == "merge"):
        return state
    return {p: (new if name == old else name, date) for p, (name, date) in state.items()}


def do(catalog, job, given):
    if job in ("enroll", "identify"):
        sheet = [Sighting(KEYS[p], p, name, {"date": date}) for p, (name, date) in given.items()]
        with open_store(catalog.file) as store:
            enrolment.enroll(store, sheet, job) if job == "enroll" else keep_query_details(
                store, sheet
            )
    elif job == "confirm":
        catalog.confirm(pd.DataFrame(given.items(), columns=["path", "identity"]), as_written=True)
    else:
        with suppress(frame.FrameError):
            getattr(catalog, job)(*([[given[0]], given[1]] if job == "split" else given or ()))


def state_of(catalog):
    with open_store(catalog.file) as store:
        return {
            s.path: (store.state(s.photo), s.details.get("date")) for s in store.all_sightings()
        }


def records(state):
    return {path: record for path, record in state.items() if record[0] is not None}


@pytest.fixture(scope="module")
def blank(plant, tmp_path_factory):
    return plant(tmp_path_factory.mktemp("changes") / "blank.db", [{}] * len(PATHS)).file


@settings(derandomize=True, deadline=None, max_examples=20, database=None)
@given(st.lists(steps, min_size=6, max_size=14))
def test_every_change_is_what_was_asked_and_undo_retraces_them_all(blank, sequence):
    catalog = Catalog(shutil.copy(blank, blank.with_name("changed.db")))
    earlier, moves = [], []

    def became(name):
        bearers = []
        for old, new in filter(None, moves):
            bearers = [new] * (old == name) + [new if each == old else each for each in bearers]
        return [name] * (name in dict(before.values())) + bearers or [name]

    for job, arguments in [*sequence, *[("undo", None)] * len(sequence)]:
        before = state_of(catalog)
        do(catalog, job, arguments)
        after = state_of(catalog)
        if job == "undo":
            assert records(after) == records(earlier.pop() if earlier else before)
            del moves[len(earlier) :]
        else:
            assert after == expected_after(before, job, arguments, became)
            if job != "identify" and after != before:
                earlier.append(before)
                moves.append(arguments if job in ("rename", "merge") else None)
    assert records(state_of(catalog)) == {}


@pytest.fixture
def store(plant, tmp_path):
    plant(tmp_path / "c.db", [{"identity": name} for name in ("Ada", "Ada", "Bo", None, None)])
    with open_store(tmp_path / "c.db") as opened:
        yield opened


def test_an_earlier_action_is_undone_only_where_nothing_builds_on_it(store):
    first = store.name({KEYS["3.jpg"]: "Bo"}, "first").action
    renamed = rename(store, "Ada", "Eve").action
    joined = store.name({KEYS["4.jpg"]: "Eve"}, "joined").action
    assert store.undo(first).changed == 1
    with pytest.raises(Conflict, match="`joined`"):  # It would leave one photo as a second animal.
        store.undo(renamed)
    with pytest.raises(Conflict, match="already"):
        store.undo(first)
    store.undo(joined), store.undo(renamed)
    assert list(store.identities().values()) == ["Ada", "Ada", "Bo", None, None]
    assert store.name({KEYS["3.jpg"]: "Bo"}, "again").action > joined
