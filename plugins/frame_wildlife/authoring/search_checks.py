"""The contracts of describers, clues and protocols, as `assert_conforms` checks them."""

from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd

import frame
from frame.testing import Subject, require, trying
from frame_wildlife.authoring.checks import are_shares, photos, same, twins
from frame_wildlife.search.body import Body, body_of
from frame_wildlife.search.contracts import NO_MATCHES, Evidence, Marks, Proposals
from frame_wildlife.search.gallery import Album, Gallery
from frame_wildlife.search.ranking import METRICS, Ranking
from frame_wildlife.search.shelves import MemoryShelf


def check_describer(subject: Subject) -> None:
    describer, twin = twins(subject)
    bodies = {name: body_of(photo, None) for name, photo in photos().items()}
    found = [_described(describer, body, name) for name, body in bodies.items()]
    widths = {marks.descriptors.shape[1] for marks in found}
    require(len(widths) == 1, "shapes", "descriptors must have one width, even where there is none")
    require(len(found[0].points), "shapes", "it finds no point on a spotted coat")
    with trying("repeatable evaluation", "calling from two threads"), ThreadPoolExecutor(2) as pool:
        again = list(pool.map(twin.describe, bodies.values()))
    require(same(found, again), "repeatable evaluation", "one photo is described in two ways")


def check_clue(subject: Subject) -> None:
    """One that reads a describer gets `sift`, under the name that it asks for."""
    clue, twin = twins(subject)
    either = hasattr(clue, "propose") or hasattr(clue, "score")
    require(either, "construction", "it needs a method `propose` or `score`")
    found = _asked(clue)
    require(same(found, _asked(twin)), "repeatable evaluation", "two searches disagree")


def check_protocol(subject: Subject) -> None:
    """On a few filmed animals, of which one is not in the gallery, or on the `table` offered."""
    numbers = np.arange(24)
    filmed = {"identity": numbers // 6, "clip": numbers // 3, "frame": 2 * numbers}
    table = (
        pd.DataFrame(filmed)
        .astype(str)
        .assign(
            cameras=np.where(numbers < 12, "single", "cross"),
            search_role=np.where((numbers % 6 < 4) & (numbers < 18), "gallery", "query"),
        )
    )
    table = subject.offered.get("table", table)
    protocol, labels = subject.build(table=table), pd.factorize(table["identity"])[0]
    roles = table.get("search_role", pd.Series("", table.index)).to_numpy()
    matrix = np.random.default_rng(0).random((len(table),) * 2) + (labels[:, None] == labels) / 2
    ranking = Ranking(
        table, labels, lambda: iter(matrix.copy()), roles != "gallery", roles != "query"
    )
    with trying("shapes", "scoring a ranking"):
        scores, again = protocol.score(ranking), protocol.score(ranking)
    named = isinstance(scores, dict) and scores and not set(METRICS) & set(scores)
    require(named, "shapes", "score() must return a dict of scores, under names of its own")
    require(np.isfinite([*scores.values()]).all(), "finite values", "a score is not finite")
    require(scores == again, "repeatable evaluation", "one ranking is scored in two ways")


def _described(describer: Any, body: Body, name: str) -> Marks:
    given = deepcopy(body)
    with trying("shapes", f"describing {name}"):
        marks = describer.describe(given)
    unchanged = same(given[:3], body[:3]) and given.photo == body.photo
    require(unchanged, "inputs unchanged", "describe() has changed the body")
    require(isinstance(marks, Marks), "shapes", "describe() must return Marks")
    for field, array in marks._asdict().items():
        if array is not None or field != "pattern":
            numeric = isinstance(array, np.ndarray) and array.dtype.kind in "iuf"
            require(numeric, "dtypes", f"`{field}` is no numeric numpy array")
            require(array.ndim == 2, "shapes", f"for {name}, `{field}` must have two axes")
            require(
                np.isfinite(array).all(), "finite values", f"for {name}, `{field}` is not finite"
            )
    fits = marks.points.shape == (len(marks.descriptors), 4)
    require(fits, "shapes", "`points` must be [N, 4], and `descriptors` [N, D]")
    inside = are_shares((marks.points[:, :2] + 0.5) / body.mask.shape[::-1])
    require(inside, "valid positions", "points must be x and y in the body's pixels")
    require((marks.points[:, 3] > 0).all(), "valid positions", "a point's size must be above 0")
    if hasattr(describer, "variants"):
        with trying("shapes", f"asking for the variants of {name}"):
            fits = describer.variants(marks).shape[1:] == marks.descriptors.shape
        require(fits, "shapes", "variants() must give [V, N, D]")
    return marks


def _asked(clue: Any) -> list[Any]:
    """What it says of each photo, in a gallery of them all with the last one hidden."""
    pictures = photos()
    vectors = dict(zip(pictures, np.eye(len(pictures), dtype=np.float32), strict=True))
    shelf = MemoryShelf(
        lambda key: (pictures[key], None), lambda keys: np.array([vectors[k] for k in keys])
    )
    describers = {getattr(clue, "describer", ""): frame.Registry().build("describer", "sift")}
    gallery, said = Gallery(Album(shelf, describers), list(pictures)), []
    shown = np.arange(len(gallery)) < len(gallery) - 1
    corners = np.array([[x, y, x, y] for x in (0.2, 0.8) for y in (0.2, 0.8)])
    for number, name in enumerate(pictures):
        if hasattr(clue, "propose"):
            with trying("shapes", f"proposing for {name}"):
                said.append(proposed := clue.propose(gallery[number], gallery, shown.copy()))
            fits = isinstance(proposed, Proposals) and len(proposed.photos) == len(proposed.scores)
            require(fits, "shapes", "propose() must return Proposals, with a score for each photo")
            allowed = np.isin(proposed.photos, np.flatnonzero(shown)).all()
            require(allowed, "valid positions", "it proposes a photo that is not shown")
            _require_sound(proposed.scores, *proposed.matches.values())
        for matches in (NO_MATCHES, corners) if hasattr(clue, "score") else ():
            with trying("shapes", f"scoring {name}"):
                said.append(evidence := clue.score(gallery[number], gallery[0], matches))
            require(isinstance(evidence, Evidence), "shapes", "score() must return Evidence")
            _require_sound(*evidence)
    return said


def _require_sound(scores: Any, *matches: np.ndarray) -> None:
    require(np.isfinite(scores).all(), "finite values", "a score is not finite")
    for each in matches:
        require(each.shape[1:] == (4,), "shapes", "matches must be [M, 4], even if M is 0")
        require(are_shares(each), "valid positions", "matches must be fractions of the sides")
