import csv
import shutil

import pandas as pd
import pytest

playwright = pytest.importorskip("playwright.sync_api")

MARKUP, SCRIPT, FORMULA = "<b>=1+1", "</script><img src=x onerror=alert(1)>", '=SUM(1,"2")'


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("there is no chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    with browser.new_context(offline=True) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda each: each.url.startswith("file:") or faults.append(each.url))
        yield page
    assert faults == []


def download(page, file):
    with page.expect_download() as started:
        page.keyboard.press("d")
    assert started.value.suggested_filename == "DECISIONS.csv"
    started.value.save_as(file)
    return file


def column(file, name):
    return [row[name] for row in csv.DictReader(file.read_text().splitlines())]


def test_keyboard_decisions_survive_a_reload_and_reach_the_catalogue(
    page, cli, asked_catalog, animals, tmp_path, names_in
):
    for number, name in enumerate([MARKUP, SCRIPT, "@home"]):
        cli("rename", asked_catalog, f"simulated-00{number}", name)
    before = names_in(asked_catalog)
    cli("identify", asked_catalog, animals.rest, "--out", tmp_path / "out")
    assert {MARKUP, SCRIPT, "'@home"} < set(column(tmp_path / "out/matches.csv", "identity"))
    page.goto(shutil.copy(tmp_path / "out/review.html", tmp_path / "alone.html").as_uri())

    def decide(path, *keys, typed=None):
        page.get_by_title(path).first.click()
        for key in keys:
            page.keyboard.press(key)
        if typed:
            page.keyboard.type(f"{typed}\n")

    decide("simulated-000/04.jpg")
    assert page.inner_text("#other-name").startswith(MARKUP)
    assert SCRIPT in page.text_content("#candidates")
    assert page.locator("#points line").count() > 10
    decide("simulated-000/04.jpg", "Enter")
    decide("simulated-001/04.jpg", "ArrowDown", "1")
    decide("simulated-005/00.jpg", "t", typed=FORMULA)
    decide("simulated-003/04.jpg", "n")
    decide("simulated-003/04.jpg", "Backspace")
    page.reload()
    assert page.inner_text("#progress") == "3 of 9 decided"
    assert page.locator("b, img[src=x]").count() == 0

    decisions = download(page, tmp_path / "DECISIONS.csv")
    assert set(column(decisions, "identity")) == {MARKUP, SCRIPT, f"'{FORMULA}"}
    assert cli("confirm", asked_catalog, decisions).code == 0
    assert names_in(asked_catalog) == before | {
        "simulated-000/04.jpg": MARKUP,
        "simulated-001/04.jpg": SCRIPT,
        "simulated-005/00.jpg": FORMULA,
    }
    cli("sightings", asked_catalog, "--out", tmp_path / "sightings.csv")
    assert {MARKUP, f"'{FORMULA}", "'@home"} < set(column(tmp_path / "sightings.csv", "identity"))


def test_accepting_the_verdicts_leaves_the_doubtful_photos_undecided(
    page, identified_once, tmp_path
):
    page.goto((identified_once / "review.html").as_uri())
    page.click("#accept")
    decided = pd.read_csv(download(page, tmp_path / "DECISIONS.csv")).set_index("path")["identity"]
    first = pd.read_csv(identified_once / "matches.csv").query("rank == 1").set_index("path")
    assert set(first["verdict"]) == {"known", "new", "review"}
    expected = first["identity"].where(first["verdict"] == "known", first["group"])
    assert decided.to_dict() == expected[first["verdict"] != "review"].to_dict()
