"""Ranking a catalogue's individuals for new photos, and writing the answers."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import frame
from frame_plugins.catalog.answer import Answer
from frame_plugins.catalog.calibration import Thresholds, calibrate
from frame_plugins.catalog.embedders import SavedModel, load_embedder
from frame_plugins.catalog.grouping import group
from frame_plugins.catalog.intake import take_in
from frame_plugins.catalog.pairs import Pairs
from frame_plugins.catalog.progress import track
from frame_plugins.catalog.review import write_review
from frame_plugins.catalog.search import Gallery
from frame_plugins.catalog.store import Catalog, ModelStamp, Sighting, open_catalog
from frame_plugins.catalog.tables import with_details


class Settings(NamedTuple):
    matcher: Any
    """A name, or `{"use": name, **options}`."""
    error_rate: float
    shortlist: int
    top: int


def identify(
    file: Path,
    path: Path,
    out: Path,
    settings: Settings,
    overrides: Sequence[str],
    plugins: Sequence[Path],
) -> str:
    if not 0 < settings.error_rate < 0.5:
        raise frame.FrameError(
            f"--error-rate is a fraction between 0 and 0.5, such as 0.05, not {settings.error_rate}"
        )
    matcher = frame.Registry(plugins).build("matcher", settings.matcher)
    with open_catalog(file) as catalog:
        saved = SavedModel.of_catalog(catalog)
        if saved is None:
            raise frame.FrameError(f"{file} is empty; fill it with `frame enroll`")
        with load_embedder(saved, plugins) as embedder:
            asked = take_in(catalog, embedder, embedder.open(path, overrides))
        pairs = Pairs(catalog, matcher)
        named = catalog.sightings()
        answers, thresholds = answer(catalog, saved.stamp, pairs, named, asked, settings)
        frame.note(thresholds.explanation)
        frame.write_table(_matches(answers), out / "matches.csv")
        write_review(out / "review.html", answers, named, pairs, thresholds.explanation)
    verdicts = Counter(each.verdict for each in answers)
    return (
        f"{len(answers):,} photos: {verdicts['known']:,} known, {verdicts['new']:,} new and"
        f" {verdicts['review']:,} to review. Open {out / 'review.html'}"
    )


def answer(
    catalog: Catalog,
    stamp: ModelStamp,
    pairs: Pairs,
    named: Sequence[Sighting],
    asked: Sequence[Sighting],
    settings: Settings,
) -> tuple[list[Answer], Thresholds]:
    if not named:
        raise frame.FrameError(f"{catalog.file} has no named photo; add some with `frame enroll`")
    enrolled = [each.photo for each in named]
    photos = list(dict.fromkeys(each.photo for each in asked))
    with catalog.transaction(writing=False):
        catalog.require_model(stamp)
        enrolled_vectors, vectors = catalog.embeddings(enrolled), catalog.embeddings(photos)
    identities = [str(each.identity) for each in named]
    gallery = Gallery(enrolled, identities, enrolled_vectors, pairs, settings.shortlist)
    thresholds = calibrate(gallery, named, settings.error_rate)

    ranked = {
        photo: gallery.rank(photo, vectors[row])
        for row, photo in enumerate(track(photos, "Matching"))
    }
    verdicts = {photo: thresholds.verdict(ranked[photo]) for photo in photos}
    unknown = [row for row, photo in enumerate(photos) if verdicts[photo] != "known"]
    groups = group([photos[row] for row in unknown], vectors[unknown], pairs, thresholds)
    answers = [
        Answer(
            each, ranked[each.photo][: settings.top], verdicts[each.photo], groups.get(each.photo)
        )
        for each in asked
    ]
    return answers, thresholds


def _matches(answers: Sequence[Answer]) -> pd.DataFrame:
    rows = [
        with_details(
            {
                "path": each.sighting.path,
                "rank": rank,
                "identity": candidate.identity,
                "score": round(candidate.score, 3),
                "verdict": each.verdict,
                "points": candidate.points,
                "group": each.group,
                "photo": each.sighting.photo,
            },
            each.sighting,
        )
        for each in answers
        for rank, candidate in enumerate(each.candidates, start=1)
    ]
    return pd.DataFrame(rows)
