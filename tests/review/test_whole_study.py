"""One simulated study in a real browser, from its cards to its abundance, with no other command.

FRAME_SCREENS names a folder for a picture of each screen.
"""

import os
import re
import subprocess
import sys
import zipfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from review.driving import DEVICES, Review, chromium, expect, new_tab

from frame_wildlife.catalog import Catalog
from frame_wildlife.catalog.store import open_store
from frame_wildlife.simulation import write_cards

POPULATION, LONG_MS = 14, 600_000


@contextmanager
def running_app(folder):
    command = [sys.executable, "-m", "frame", "app", folder, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/\w+/", process.stdout.readline())[0]
        finally:
            process.kill()


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, faults = tmp_path_factory.mktemp("whole") / "Mañana's study", []
    truth = write_cards(folder, POPULATION)
    with chromium() as browser, ExitStack() as apps:
        page = new_tab(browser, **DEVICES["mouse"])
        page.on("pageerror", lambda error: faults.append(error))
        file = folder / "studies" / "Spring 2024.db"

        def restart():
            """Kill the app, as a power cut would, and start it again."""
            apps.close()
            page.goto(apps.enter_context(running_app(file.parent)))
            if file.exists():
                page.get_by_role("button", name="Spring 2024").click()
                page.locator("body[data-page]:not([data-busy])").wait_for()

        restart()
        screen(page, "welcome")
        page.get_by_label("Name of the study").fill("Spring 2024")
        page.get_by_role("button", name="Begin").click()
        page.locator("body[data-page=cards]").wait_for()
        user = Review(page, page.url, file)
        yield SimpleNamespace(folder=folder, truth=truth, user=user, page=page, restart=restart)
    assert faults == []


def screen(page, name):
    if folder := os.environ.get("FRAME_SCREENS"):
        page.screenshot(path=Path(folder, f"{name}.png"))


def times_in(catalog):
    with open_store(catalog) as store:
        return {each.sighting.path: each.sighting.time for each in store.frames()}


def test_cards_are_added_through_a_stop_and_a_kill(study):
    user, page = study.user, study.page
    user.press("#add-cards")
    page.get_by_label("Path").fill(str(study.folder))
    user.press(page.get_by_role("button", name="Go", exact=True))
    user.press(user.dialog.get_by_role("button", name="cards"))
    user.dialog.get_by_role("button", name="Brook").wait_for()
    screen(page, "folders")
    user.answer("Choose this folder")
    counts = study.truth["station"].value_counts().sort_index()
    expect(user.dialog.locator("tbody tr")).to_have_text([f"{s}{n}" for s, n in counts.items()])
    screen(page, "adding")
    user.answer("Add them")
    user.press("#stop")
    user.press(page.get_by_role("button", name="Go on"))
    page.locator("#work-label", has_text=re.compile("Looking · [1-9]")).wait_for(timeout=LONG_MS)
    screen(page, "working")
    study.restart()
    page.get_by_text("Adding photos is done").wait_for(timeout=LONG_MS)
    animals = (study.truth["identity"] != "").sum()
    expect(page.locator("#cards-state")).to_have_text(
        f"{animals} photos of animals · {len(study.truth) - animals} empty frames"
    )
    screen(page, "cards")


def test_the_table_of_stations_is_loaded_and_the_reset_clock_mended(study):
    user, page = study.user, study.page
    user.press("#to-stations")
    page.get_by_label("Table of stations").set_input_files(study.folder / "stations.csv")
    user.said("Saved: loaded the stations")
    expect(page.locator("#effort .spell")).to_have_count(5)  # Crag's bar has a gap.
    expect(page.locator("#doubts .alert")).to_contain_text(["frames at Brook"])
    screen(page, "stations")
    user.press(page.get_by_role("button", name="Shift the clock…"))
    user.dialog.get_by_label("Frame").select_option("1")
    user.dialog.get_by_label("Its true time").fill("the twelfth")
    user.press(user.dialog.get_by_role("button", name="Shift", exact=True))
    user.asks("is no date")
    user.dialog.get_by_label("Its true time").fill("2024-03-12 12:00")
    screen(page, "clock")
    user.answer("Shift")
    expect(page.locator("#doubts .alert")).to_have_count(0)
    study.restart()
    errors = study.truth["path"].map(times_in(user.catalog)) - study.truth["time"]
    assert errors.abs().max() < pd.Timedelta(minutes=1)


def test_the_groups_are_named_and_the_interval_holds_the_population(study):
    user, page = study.user, study.page
    user.press("#to-groups")
    page.locator("#group-list article").first.wait_for()
    screen(page, "groups")
    user.press("#accept")
    user.answer(f"Name {(study.truth['identity'] != '').sum()} photos")
    user.said("accepted")
    study.restart()
    user.press("#to-answer")
    interval = page.locator("#abundance span").inner_text()
    low, high = map(int, re.fullmatch(r"95% interval (\d+) to (\d+)", interval).groups())
    assert low <= POPULATION <= high < 1.5 * POPULATION
    screen(page, "answer")

    with page.expect_download() as started:
        user.press(page.get_by_role("button", name="Files for secr"))
    with zipfile.ZipFile(started.value.path()) as files:
        assert "Crag 500000.0 9861000.0 111100001111\n" in files.read("traps.txt").decode()
        captures = [line for line in files.read("captures.txt").splitlines() if line[:1] != b"#"]
    seen = study.truth[study.truth["identity"] != ""].assign(day=study.truth["time"].dt.day)
    assert len(captures) == len(seen.drop_duplicates(["identity", "station", "day"]))


def test_looking_for_mistakes_finds_each_animal_again(study):
    study.user.press("#to-cards")
    study.user.press("#assess")
    study.page.get_by_text(re.compile("mistakes (is done|failed)")).wait_for(timeout=LONG_MS)
    expect(study.page.locator("#last-work")).to_contain_text("comes first for 100%")
    screen(study.page, "mistakes")


def test_a_box_a_second_animal_a_side_and_a_removal_are_made_and_undone(study):
    user, page, catalog = study.user, study.page, Catalog(study.user.catalog)
    before = catalog.sightings()
    user.press("#to-frames")
    tiles = page.locator("#frame-list .tile")
    for answer, corner in (("Use this box", 0.25), ("Add as another animal", 0.5)):
        user.press(tiles.first)
        page.wait_for_function("() => document.querySelector('.board img')?.naturalWidth")
        board = user.box(".board")
        for share, press in ((corner, page.mouse.down), (corner + 0.4, page.mouse.up)):
            page.mouse.move(
                board["x"] + share * board["width"], board["y"] + share * board["height"]
            )
            press()
        screen(page, "box")
        user.answer(answer)
    expect(tiles).to_have_count(48)
    (boxed,) = catalog.sightings()["bbox"].dropna()
    assert [float(each) for each in boxed.split()] == pytest.approx(
        [0.25, 0.25, 0.4, 0.4], abs=0.01
    )
    assert catalog.census() == (len(before), before["identity"].nunique(), 1)

    ticks = page.locator("#frame-list input")
    ticks.nth(2).click()
    ticks.nth(4).click(modifiers=["Shift"])
    screen(page, "photos")
    user.press("#change")
    user.dialog.get_by_label("Side").select_option("right")
    user.answer("Change")
    assert (catalog.sightings()["side"] == "right").sum() == 3
    user.press("#remove")
    user.answer("Remove")
    user.said("removed 3 photos")
    assert catalog.census().photos == len(before) - 3

    for done in ("removed", "changed the side", "added an animal"):
        user.keys("Control+z", f"Undone: {done}")
    study.restart()  # The tab's own steps are gone, and the history is not.
    user.press("#to-cards")
    user.press(page.locator("#history tr", has_text="draw a box").get_by_role("button"))
    user.said("Undone: draw a box")
    pd.testing.assert_frame_equal(catalog.sightings(), before)
    assert catalog.census().waiting == 0


def test_a_station_is_typed_in_and_no_page_is_wider_than_a_phone(study):
    user, page = study.user, study.page
    user.press("#to-stations")
    user.press("#add-station")
    user.dialog.get_by_label("Position in").select_option("metres")
    typed = {"Name": "Ford", "Latitude, or y": "9862000,5", "Longitude, or x": "500000"}
    user.press(user.dialog.get_by_role("button", name="Add a breakdown"))
    typed |= {"Set on": "2024-03-03", "Fetched on": "2024-03-12", "Broken from": "2024-03-10"}
    for label, text in typed.items():
        user.dialog.get_by_label(label, exact=True).fill(text)
    screen(page, "station")
    user.answer("Save")
    ford = Catalog(user.catalog).stations().set_index("station").loc["Ford"]
    assert ford[["y", "start", "end", "days"]].tolist() == [
        9862000.5,
        "2024-03-03",
        "2024-03-09",
        7,
    ]

    page.set_viewport_size({"width": 390, "height": 800})
    for name in ("cards", "stations", "frames", "groups", "individuals", "answer"):
        user.press(f"#to-{name}")
        page.locator(f"#{name} :is(td, .tile, h2)").first.wait_for()
        beyond = "(each) => each.scrollWidth - each.clientWidth"
        assert (
            page.locator(f"#{name}").evaluate(beyond) == page.locator("html").evaluate(beyond) == 0
        )
