"""`frame learn`: train a describer on a catalogue's names, and adopt it only if it is better.

All the work is done on a copy in a folder beside the catalogue. So the catalogue stays in use, and
a command that was stopped goes on from that folder.
"""

import json
import shutil
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import AcquireReturnProxy, FileLock, Timeout

import frame
from frame_wildlife.catalog.catalog import Catalog
from frame_wildlife.learning.judging import Judgement, held_out, judge, tried
from frame_wildlife.search.identify import Identifier

COPY, STATE, RUN = "copy.db", "state.json", "run"
LEARNT = "learnt"
"""The name of the describer and of the clue that a recipe gains."""
DESCRIBING = 0.07
"""About so many seconds a photo. All are described twice: to be judged, and once adopted."""
FOR_TRAINING = 0.5
"""The least share of a budget."""
FOR_EACH_PHOTO, FEWEST_PHOTOS = 0.5, 100
"""Seconds of that share. Aligning a photo takes up to half of them, so a short budget uses few."""
SET_HERE = ("data.describer", "data.clue", "data.held_out", "data.path", "budget", "train.epochs")
FOR_HANDMADE_DESCRIPTORS = ("width", "neighbours", "read")


def learn(
    catalog: str | Path,
    overrides: frame.Overrides = (),
    *,
    budget: str = "20m",
    recipe: str | Path = "marks",
    plugins: frame.Plugins = (),
) -> Judgement:
    """`recipe` trains the describer, with these `overrides`. `undo` takes an adoption back."""
    seconds, started = frame.seconds_in(budget), time.monotonic()
    file = Path(catalog)
    for key in frame.override_keys(overrides):
        if key.startswith(SET_HERE):
            raise frame.FrameError(f"{key}: `frame learn` sets this itself")
    settings = frame.resolve(recipe, overrides, plugins=plugins)
    with Catalog(file, plugins=plugins).searching() as searching:
        own = searching.plan.recipe
        if not searching.store.writable():
            raise frame.FrameError(f"{file} may not be changed, so it could adopt nothing")
    work = file.with_name(f"{file.name}.learning")
    with _claimed(work):
        asked = {"budget": budget, "settings": settings, "recipe": own}
        state = json.loads((work / STATE).read_bytes()) if (work / STATE).exists() else {}
        if state.get("asked") == asked:
            frame.note(f"Going on from {work}, with the names that the catalogue had then.")
        else:
            state = {"asked": asked, **_begun(file, work, plugins)}
            spent = 2.5 * (time.monotonic() - started) + 2 * DESCRIBING * state["photos"]
            state["seconds"] = round(max(seconds - spent, FOR_TRAINING * seconds))
            affordable = max(FEWEST_PHOTOS, round(state["seconds"] / FOR_EACH_PHOTO))
            if affordable < settings["data"].get("photos", 0):
                state["data"]["photos"] = affordable
            frame.write_text(work / STATE, json.dumps(state))
        if not (work / RUN / "files.txt").exists():
            given = {"extends": str(recipe), "data": state["data"]}
            frame.run(
                given,
                overrides,
                data=work / COPY,
                out=work / RUN,
                resume=True,
                budget=f"{state['seconds']}s",
                plugins=plugins,
            )
        candidate = _with_learnt(own, state["data"]["clue"], (work / RUN).absolute())
        with Catalog(work / COPY, recipe=candidate, plugins=plugins).searching() as searching:
            after = tried(searching.identifier(), state["data"]["held_out"])
        found = judge(pd.DataFrame(state["before"]), after, state["individuals"])
        if found.better:
            Catalog(file, recipe=candidate, plugins=plugins).adopt(own, "learn")
    shutil.rmtree(work)
    return found


def _claimed(work: Path) -> AcquireReturnProxy:
    ours = {COPY, STATE, RUN}
    if work.is_file() or {each.name for each in work.glob("[!.]*")} - ours - {f"{COPY}-journal"}:
        raise frame.FrameError(f"{work} is needed for the work, and holds other files; move it")
    try:
        return FileLock(work / ".lock", timeout=0).acquire()
    except Timeout as error:
        raise frame.FrameError(f"another `frame learn` is at work in {work}") from error
    except OSError as error:
        raise frame.FrameError(f"cannot write to {work}: {error.strerror}") from error


def _begun(file: Path, work: Path, plugins: frame.Plugins) -> dict[str, Any]:
    """Copy the catalogue, choose what to learn and whom to hold out, and try it as it is."""
    (work / STATE).unlink(missing_ok=True)
    (work / COPY).unlink(missing_ok=True)
    shutil.rmtree(work / RUN, ignore_errors=True)
    Catalog(file).backup(work / COPY)
    try:
        with Catalog(work / COPY, plugins=plugins).searching() as searching:
            identifier, recipe = searching.identifier(), searching.plan.recipe
            names, (describer, clue) = held_out(identifier.known), _to_learn(identifier)
            others = [each.photo for each in identifier.known.named if each.identity not in names]
            before = tried(searching.identifier(learnt_from=others), names)
            # Its clues were weighed as the candidate's will be, but its verdicts must be today's.
            today = tried(searching.identifier(), names).set_index("photo")["known"]
            before["known"] = before["photo"].map(today)
            # What has been learnt already is learnt afresh, from the points that it started from.
            source = searching.plan.describers[describer]
            spec = getattr(source, "points_from", recipe["describers"][describer])
    except frame.FrameError:
        shutil.rmtree(work, ignore_errors=True)  # There is nothing to go on from.
        raise
    return {
        "data": {"describer": spec, "clue": recipe["clues"][clue], "held_out": names},
        "before": before.to_dict("list"),
        "photos": len(identifier.known.named),
        "individuals": len(identifier.known.names),
    }


def _to_learn(identifier: Identifier) -> tuple[str, str]:
    """The describer on which the search relies most, and the clue that proposes photos by it."""
    search, first = identifier.search, identifier.search.gallery[0]
    clues = pd.DataFrame({"describer": search.describers(), "weight": identifier.fusion.weights})
    clues = clues.set_axis(list(search.clues))
    for name in clues.groupby("describer")["weight"].sum().sort_values(ascending=False).index:
        proposers = clues.index[(clues["describer"] == name) & search.proposing()]
        if len(proposers) and first.marks(name).pattern is not None:
            return name, proposers[0]
    raise frame.FrameError(
        "the catalogue's recipe has no describer with a pattern and a clue that proposes photos by"
        " it, so there is nothing to learn; `frame reembed --recipe identify` gives it the default"
    )


def _with_learnt(recipe: Mapping[str, Any], clue: Mapping[str, Any], run: Path) -> dict[str, Any]:
    """Beside the recipe's own clues, which see what it misses. The search drops any that do not."""
    own = {key: value for key, value in clue.items() if key not in FOR_HANDMADE_DESCRIPTORS}
    return {
        **recipe,
        "describers": recipe["describers"] | {LEARNT: {"use": "learnt", "run": str(run)}},
        "clues": recipe["clues"] | {LEARNT: own | {"describer": LEARNT}},
    }
