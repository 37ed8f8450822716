"""Writing review.html: one file with its pictures inside, which can be sent to a colleague."""

import json
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

import frame
from frame_wildlife.catalog.store import Store, open_store
from frame_wildlife.review.assembly import assemble
from frame_wildlife.review.desk import Card, cards_of, title_of
from frame_wildlife.review.pictures import close_up, shrunk
from frame_wildlife.review.sharing import shared_cards, shared_details

LARGE, SMALL = 768, 384
MOST_LARGE = 1000
"""Pictures of the photos and their candidates. Beyond this they are small."""
MOST_OTHERS_LARGE, MOST_OTHERS = 300, 1000
"""Pictures of the catalogue's other photos, which are there to be looked up."""


class ReviewPage:
    """One file in which a colleague can check the matches, with no catalogue and no network."""

    start = (
        rb'<!doctype html>\s*<html lang="en">\s*<head>'
        rb".{,300}Content-Security-Policy.{,400}<title>Who is this animal\?</title>"
    )

    def write(self, catalog: Path, file: Path, photos: Sequence[str], explanation: str) -> None:
        with open_store(catalog) as store:
            write_page(store, file, photos, explanation)


def write_page(store: Store, file: Path, photos: Sequence[str], explanation: str) -> None:
    """Write the page on which `photos` are decided."""
    asked = set(photos)
    with store.transaction(writing=False):
        cards, revision = cards_of(store), store.revision()
        matched = {other for photo in asked for other, *_ in store.candidates(photo)}
    matched &= {each.photo for each in cards}  # One that was removed since may show a person.
    cards = [
        each if each.photo in asked else each._replace(verdict=None, group=None, best=None)
        for each in cards
        if each.name or each.photo in asked or each.photo in matched
    ]
    # Decisions outlive a second search for the same photos, but not a change of names under them.
    state = [store.setting("id"), sorted(asked), [(each.photo, each.name) for each in cards]]
    data = {
        "title": title_of(store),
        "explanation": explanation,
        "storageKey": f"frame-review-2-{sha256(json.dumps(state).encode()).hexdigest()}",
        "revision": revision,
        "cards": list(shared_cards(cards)),
    }
    encounters = {each.encounter for each in cards if each.photo in asked and each.encounter}
    companions = {each.photo for each in cards if each.encounter in encounters}
    sides = _sides(cards, asked | matched | companions, file)
    with frame.atomic(file) as scratch, scratch.open("w", encoding="utf-8", newline="") as page:
        page.writelines(assemble("offline", data=data, photos=_embedded(store, sides, asked)))


def _sides(cards: Sequence[Card], needed: set[str], file: Path) -> dict[str, int]:
    """The size of each picture that the file holds."""
    candidates = {each.name for each in cards if each.photo in needed}
    earlier: Counter[str | None] = Counter()
    turns = {}
    by_detail = sorted(cards, key=lambda card: card.detail or 0)
    for each in reversed(by_detail):  # Each individual in turn, the clearest photos first.
        if each.photo not in needed:
            turns[each.photo] = earlier[each.name] / (4 if each.name in candidates else 1)
            earlier[each.name] += 1
    others = sorted(turns, key=turns.__getitem__)[:MOST_OTHERS]
    if len(needed) > MOST_LARGE:
        frame.note(f"{file} has its pictures at {SMALL} px; `frame review` shows them larger.")
    if left_out := len(turns) - len(others):
        frame.note(
            f"{file} lists {left_out:,} of the catalogue's photos without a picture, to stay small"
            " enough to send; `frame review` shows them all."
        )
    sides = dict.fromkeys(sorted(needed), LARGE if len(needed) <= MOST_LARGE else SMALL)
    return sides | dict.fromkeys(others, LARGE if len(others) <= MOST_OTHERS_LARGE else SMALL)


def _embedded(store: Store, sides: dict[str, int], asked: set[str]) -> Iterator[tuple[str, Any]]:
    for photo in frame.track(sides, "Drawing"):
        jpeg = shrunk(store.picture(photo), sides[photo])
        uri = jpeg and f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"
        whole = close_up(store, photo)
        shared = {
            "details": shared_details(whole["details"]),
            "outline": whole["outline"],
            "matches": whole["matches"] if photo in asked else [],
            "uri": uri,
        }
        yield photo, shared
