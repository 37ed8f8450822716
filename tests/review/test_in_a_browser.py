"""Each test that takes `review` runs in the app and the offline page, by mouse and by touch."""

import re
import shutil
import signal
import subprocess
import sys
from functools import cache

import pytest
from review.driving import DEVICES, Review, chromium, expect, new_tab
from review.study import (
    ASKED,
    BODY,
    FORMULA,
    MARKUP,
    POINTS,
    STRANGER,
    path_of,
    set_aside_in,
    write_offline,
    write_study,
)

from frame_wildlife.catalog import Catalog
from frame_wildlife.catalog.store import open_store
from frame_wildlife.review import open_desk
from frame_wildlife.review.desk import decide

by_mouse = pytest.mark.parametrize("device", ["mouse"])
in_the_app = pytest.mark.parametrize("kind", ["app"])


@pytest.fixture(scope="module")
def tabs():
    """The tests share their tabs, since a new tab or another origin costs a new process."""
    with chromium() as browser:
        yield cache(lambda kind, device: new_tab(browser, **DEVICES[device]))


@pytest.fixture(params=["app", "offline"])
def kind(request):
    return request.param


@pytest.fixture(params=list(DEVICES))
def device(request):
    return request.param


@pytest.fixture
def page(tabs, kind, device):
    page, faults = tabs(kind, device), []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "dialog": lambda box: box.accept() if box.type == "beforeunload" else faults.append(box),
        "request": lambda each: (
            each.url.startswith(("file:", "blob:", "http://127.0.0.1:")) or faults.append(each.url)
        ),
    }
    for event, listener in listeners.items():
        page.on(event, listener)
    yield page
    page.evaluate("() => [localStorage, sessionStorage].forEach((each) => each.clear())")
    for other in page.context.pages[1:]:
        other.close()
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert faults == []


@pytest.fixture
def review(page, kind, device, study, app, offline_once):
    return Review(page, app(study) if kind == "app" else offline_once, study, device == "touch")


@pytest.fixture
def planting(page, kind, device, study, app):
    """As `review`, after these statements have changed the catalogue."""

    def review(*statements):
        with open_store(study) as store:
            for each in statements:
                store.write(each, [()])
        address = app(study) if kind == "app" else write_offline(study)
        return Review(page, address, study, device == "touch")

    return review


def test_a_typed_name_is_used_or_asked_about(review):
    review.open("doubt-0").type("Ember")
    review.press("#same")
    review.asks("You typed Ember, but OP05_625 is beside it")
    review.answer("Name it Ember")
    review.at("doubt-1").type("Fern")
    review.press("#new")
    review.at("doubt-2").type("Gorse")
    review.press("#next")
    review.answer("Stay")
    review.at("doubt-2").press("#next")
    review.answer("Name it Gorse")
    review.at("stranger-0").type("Never")
    review.press("#to-groups")
    review.answer("Discard the name")
    assert review.decided() == {"doubt-0": "Ember", "doubt-1": "Fern", "doubt-2": "Gorse"}


def test_a_double_press_a_held_key_or_stray_typing_decides_one_photo(review):
    page = review.open("doubt-0").patiently().page
    if review.touch:
        place = review.centre("#same")
        page.touchscreen.tap(*place)
        page.touchscreen.tap(*place)
    else:
        page.dblclick("#same", delay=60)
    review.at("doubt-1")
    page.keyboard.down("Enter")
    review.at("doubt-2")
    for _ in range(3):  # It is still held, long after the next photo has come.
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    page.keyboard.type("Nandi 12\n")  # The box has no focus.
    review.at("stranger-0")
    assert review.decided() == {"doubt-0": "OP05_625", "doubt-1": "Bramble", "doubt-2": "Nandi 12"}


def test_undo_takes_back_the_last_decision_and_returns_to_its_photo(review):
    review.open("doubt-0").press("#same")
    review.at("doubt-1").press("#new")
    review.at("doubt-2")
    review.press("#undo") if review.touch else review.page.keyboard.press("Control+z")
    review.at("doubt-1")
    assert review.decided() == {"doubt-0": "OP05_625"}
    review.page.reload()
    review.at("doubt-1").press("#undo")
    review.said("Undone")
    assert review.decided() == {}


@by_mouse
def test_backspace_undoes_nothing_and_redo_brings_decisions_back_in_order(review):
    review.open("doubt-0").press("#same")
    review.at("doubt-1").press("#new")
    review.at("doubt-2").keys("Backspace", "press Ctrl+Z")
    both = {"doubt-0": "OP05_625", "doubt-1": "new-b"}
    assert review.decided() == both
    review.keys("Control+z", "Undone: named IMG_0001.JPG new-b")
    review.keys("Control+z", "Undone: named IMG_0001.JPG OP05_625")
    assert review.decided() == {}
    review.page.reload()
    review.at("doubt-0").press("#redo")
    review.said("Redone: named IMG_0001.JPG OP05_625")
    review.keys("Control+Shift+z", "Redone: named IMG_0001.JPG new-b")
    assert review.decided() == both
    review.keys("Control+z", "Undone")
    review.at("doubt-1").type("Ember\n")
    review.at("doubt-2").keys("Control+y", "no decision to redo")
    assert review.decided() == both | {"doubt-1": "Ember"}


@by_mouse
def test_undo_never_takes_a_decision_that_was_made_elsewhere(review):
    review.open("doubt-0").press("#same")
    other = Review(review.page.context.new_page(), review.address, review.catalog)
    review.at("doubt-1")
    other.open("doubt-2").keys("Control+z", "no decision to undo")
    other.press("#same")
    other.at("stranger-0")
    with Catalog(review.catalog) as catalog:
        catalog.rename("Zola", "Zuri")
    review.page.reload()
    review.at("doubt-1").keys("Control+z", "Undone: named IMG_0001.JPG OP05_625")
    review.keys("Control+z", "no decision to undo")
    assert review.decided() == {"doubt-2": "Cinder"} | {f"old-5-{n}": "Zuri" for n in range(4)}


@by_mouse
def test_a_refused_undo_or_redo_keeps_its_step_until_it_is_skipped(review):
    def overrule():
        other.open("doubt-1").page.reload()
        other.at("doubt-1").type("Ember\n")
        other.said("Saved")

    def refused(button, answer):
        review.press(button)
        review.asks("was named 'Ember' somewhere else")
        review.answer(answer)

    other = Review(review.page.context.new_page(), review.address, review.catalog)
    review.open("doubt-0").press("#same")
    review.at("doubt-1").press("#same")
    review.at("doubt-2")
    overrule()
    refused("#undo", "Close")
    refused("#undo", "Close")
    assert review.decided() == {"doubt-0": "OP05_625", "doubt-1": "Ember"}
    other.keys("Control+z", "Undone")
    review.keys("Control+z", "Undone: named IMG_0001.JPG Bramble")
    overrule()
    refused("#redo", "Close")
    refused("#redo", "Skip it")
    review.keys("Control+y", "no decision to redo")


@by_mouse
@in_the_app
def test_undo_does_not_take_an_action_that_has_its_number_in_a_restored_backup(review, study_once):
    review.open("doubt-0").press("#same")
    review.at("doubt-1")
    shutil.copy(study_once, review.catalog)
    with open_desk(review.catalog) as desk:
        decide(desk, {"lone": "Ember"}, "a command")
    review.press("#undo")
    review.asks("Cannot undo")
    review.answer("Close")
    assert review.decided() == {"lone": "Ember"}


@by_mouse
@in_the_app
def test_undo_does_not_pass_over_a_decision_whose_answer_was_lost(review):
    review.open("doubt-0").press("#same")
    review.page.route("**/changes", lambda route: route.fetch() and route.abort(), times=1)
    review.at("doubt-1").press("#same")
    review.answer("Close")
    review.at("doubt-1").press("#undo")
    review.asks("Cannot undo: named IMG_0001.JPG Bramble")
    review.answer("Skip it")
    review.keys("Control+z", "Undone: named IMG_0001.JPG OP05_625")
    assert review.decided() == {"doubt-1": "Bramble"}


@by_mouse
@pytest.mark.parametrize("kind", ["offline"])
def test_photos_that_were_set_aside_are_downloaded_and_stay_aside(review):
    review.open("doubt-0").press("#aside")
    review.at("doubt-1").press("#aside")
    review.at("doubt-2")
    assert review.downloaded() == {"doubt-0": "unknown", "doubt-1": "unknown"}
    review.keys("Control+z", "Undone")
    assert review.downloaded() == {"doubt-0": "unknown"}
    assert review.decided() == {}
    assert set_aside_in(review.catalog) == {"doubt-0"}
    again = Review(review.page, write_offline(review.catalog), review.catalog).open("doubt-0")
    expect(again.page.locator("#left .badge")).to_have_text("set aside")
    assert again.downloaded() == {}


@by_mouse
def test_the_name_of_one_photo_is_not_given_to_the_rest_of_its_group_unasked(review):
    review.open("stranger-0").type("Hazel\n")
    review.answer("Only this photo")
    review.at("stranger-1").press("#accept")
    review.asks("14 doubtful")
    review.answer("Name 23 photos")
    review.said("accepted")
    decided = review.decided()
    assert [decided.get(each) for each in STRANGER] == ["Hazel"] + [None] * 11
    review.press("#to-groups")
    review.press(review.page.get_by_role("button", name="Name 11 photos"))
    review.answer("It is another animal")
    review.answer("Name the ticked photos")
    review.said("named 11 photos")
    assert review.decided() == decided | dict.fromkeys(STRANGER[1:], "new-herd")


@by_mouse
def test_an_encounter_is_named_whole_and_those_left_out_stay_undecided(planting):
    herd = "('doubt-0', 'doubt-2', 'lone', 'old-5-1')"
    review = planting(f"UPDATE photos SET encounter = 'herd' WHERE photo IN {herd}")
    review.open("doubt-0").press("#to-groups")
    review.page.get_by_label("What puts photos together").select_option("encounter")
    review.press(review.page.get_by_role("button", name="Name 3 photos"))
    review.answer("It is Zola")
    review.tick("dialog", "lone")
    review.answer("Name the ticked photos")
    review.said("named 2 photos")
    assert review.decided() == {"doubt-0": "Zola", "doubt-2": "Zola"}
    assert set_aside_in(review.catalog) == set()


@by_mouse
def test_unclear_photos_follow_the_doubtful_ones_and_are_never_accepted(planting):
    unclear = "('doubt-0', 'known-1')"
    review = planting(f"UPDATE proposals SET verdict='unclear', grp=NULL WHERE photo IN {unclear}")
    page = review.open("doubt-1").page
    queue = page.locator("#photos .tile").evaluate_all("(all) => all.map((e) => e.dataset.key)")
    assert queue[:5] == ["doubt-1", "doubt-2", "doubt-0", "known-1", "stranger-0"]
    expect(page.get_by_text("too poor to match")).to_be_hidden()
    review.press("#accept")
    review.asks("2 doubtful, 2 unclear")
    review.answer("Name 34 photos")
    review.said("accepted")
    accepted = review.decided()
    assert not {"doubt-0", "known-1"} & accepted.keys()
    review.open("doubt-0")
    expect(page.locator("#left .badge")).to_have_text("unclear")
    expect(page.get_by_text("too poor to match")).to_be_in_viewport(ratio=0.99)
    review.press("#same")
    review.at("known-1").press("#aside")
    review.said("aside")
    assert review.decided() == accepted | {"doubt-0": "OP05_625"}
    assert set_aside_in(review.catalog) == {"known-1"}


def test_the_animals_of_its_encounter_are_offered_and_not_chosen(planting):
    herd = "('doubt-2', 'doubt-0', 'lone', 'known-1', 'old-5-1', 'old-5-3')"
    review = planting(
        f"UPDATE photos SET encounter = 'herd' WHERE photo IN {herd}",
        "DELETE FROM candidates WHERE photo = 'doubt-0'",
    )
    offered = review.page.get_by_label("Seen in the same encounter").locator(".tile")
    review.open("doubt-1")  # It has only its date in common with others.
    expect(offered).to_have_count(0)
    review.open("doubt-0").press("#same")
    review.said("Choose a candidate first")
    expect(offered).to_contain_text(["Zola", "Bramble"])
    expect(offered.last).to_be_in_viewport(ratio=0.99)
    review.press(offered.last)
    review.shows("#right [data-key=known-1]")
    review.beside("Bramble")
    review.press("#same")
    review.at("doubt-1").press("#next")
    review.at("doubt-2").beside("Cinder")
    review.press(offered.filter(has_text="Zola"))
    review.shows("#right [data-key=old-5-1]")
    review.press("#same")
    review.at("stranger-0")
    assert review.decided() == {"doubt-0": "Bramble", "doubt-2": "Zola"}


@by_mouse
@in_the_app
def test_a_decision_too_large_for_the_app_is_explained(review):
    review.open("doubt-0")
    inflate = """() => {
        const plain = JSON.stringify;
        JSON.stringify = (value) => plain(value) + (value?.change ? " ".repeat(32e6) : "");
    }"""
    review.page.evaluate(inflate)
    review.press("#same")
    review.asks("up to 32 MB at once")
    review.answer("Close")
    assert review.decided() == {}


def test_accept_counts_first_spares_what_was_set_aside_and_can_be_undone(review):
    review.open("known-0").press("#aside")
    review.at("known-1").page.reload()
    review.at("known-1").press("#accept")
    review.asks("Name 34 photos without looking at them?")
    review.asks("1 go to animals in the catalogue, and 33 to 3 new")
    review.answer("Cancel")
    assert review.decided() == {}
    review.press("#accept")
    review.answer("Name 34 photos")
    review.at("doubt-0")
    new = {photo: group for photo, (verdict, group, _) in ASKED.items() if verdict == "new"}
    assert review.decided() == new | {"known-1": "Bramble"}
    review.press("#undo")
    review.said("Undone")
    assert review.decided() == {}


def test_a_corrected_photo_has_the_chosen_animal_beside_it(review):
    review.open("doubt-0").press("#same")
    review.at("doubt-1").press("#previous")
    review.at("doubt-0").press("#candidates .tile:has-text('Cinder')")
    review.beside("Cinder")
    review.press("#same")
    review.at("doubt-1").type("Zola\n")
    review.at("doubt-2").press("#previous")
    review.at("doubt-1").beside("Zola")
    review.press("#previous")
    review.at("doubt-0").beside("Cinder")
    review.page.keyboard.press("Enter")
    review.at("doubt-2")
    assert review.decided() == {"doubt-0": "Cinder", "doubt-1": "Zola"}


def test_deciding_more_on_an_old_page_does_not_reverse_a_rename(review):
    review.open("doubt-0").press("#same")
    review.at("doubt-1")
    assert review.decided() == {"doubt-0": "OP05_625"}
    with Catalog(review.catalog) as catalog:
        catalog.rename("OP05_625", "Olive")
    review.open("known-0").beside("OP05_625")
    review.press("#same")
    if not review.offline:
        review.asks("'OP05_625' was renamed or removed somewhere else")
        review.answer("Close")
        review.beside("Olive")
        review.press("#same")
    review.at("known-1")
    renamed = ["doubt-0", "known-0", *(f"old-0-{shot}" for shot in range(4))]
    assert review.decided() == dict.fromkeys(renamed, "Olive")


def test_a_stranger_is_named_once_without_the_photos_that_do_not_belong(review):
    review.open("stranger-0").tick("#mates", "stranger-4")
    review.type("Hazel")
    review.press("#new")
    review.press(review.tile("dialog", "stranger-7"))
    review.asks("10 photos will be named. 2 left out")
    review.answer("Name the ticked photos")
    review.at("lone")
    kept = [each for each in STRANGER if each not in ("stranger-4", "stranger-7")]
    assert review.decided() == dict.fromkeys(kept, "Hazel")
    review.press("#accept")  # The two that were left out do not get back in.
    review.asks("Name 23 photos")


def test_new_animal_after_a_typed_name_does_not_split_the_group(review):
    review.open("stranger-0").type("Hazel\n")
    review.answer("Only this photo")
    review.at("stranger-1").beside("Hazel")
    review.press("#new")
    review.answer("It is Hazel")
    review.answer("Name the ticked photos")
    review.at("lone")
    assert review.decided() == dict.fromkeys(STRANGER, "Hazel")


def test_another_spelling_of_a_name_gets_a_warning(review):
    review.open("doubt-1").type("op05_625\n")
    review.asks("Did you mean OP05_625?")
    review.answer("Use OP05_625")
    review.at("doubt-2").type(" op5-625")
    review.press("#new")
    review.answer("Keep op5-625")
    review.at("stranger-0")
    assert review.decided() == {"doubt-1": "OP05_625", "doubt-2": "op5-625"}


def test_each_picture_zooms_and_pans_with_its_points(review):
    review.open("doubt-0")
    for side in ("left", "right"):
        zoom_and_pan(review, side)


def zoom_and_pan(review, side):
    page, picture = review.page, f"#{side} img"
    whole, (x, y) = review.box(picture), review.centre(f"#{side} .pane")
    if review.touch:
        review.swipe([(x - 30, y), (x - 60, y)], [(x + 30, y), (x + 60, y)])
    else:
        page.mouse.move(x, y)
        page.mouse.wheel(0, -125)
        page.mouse.wheel(0, -125)
        page.evaluate("() => new Promise(requestAnimationFrame)")
    zoomed = review.box(picture)
    assert zoomed["width"] == pytest.approx(2 * whole["width"], rel=0.02)
    if review.touch:
        review.swipe([(x, y), (x - 70, y + 20)])
    else:
        page.mouse.down()
        page.mouse.move(x - 70, y + 20)
        page.mouse.up()
    moved = review.box(picture)
    assert (moved["x"] - zoomed["x"], moved["y"] - zoomed["y"]) == pytest.approx((-70, 20), abs=1)

    across, down = POINTS[1][:2] if side == "left" else POINTS[0][2:]
    planted = (moved["x"] + across * moved["width"], moved["y"] + down * moved["height"])
    rings = [review.centre(f"#points circle >> nth={number}") for number in range(3)]
    assert any(each == pytest.approx(planted, abs=1) for each in rings)
    review.press("#fit")
    assert review.box(picture) == whole
    review.press("#zoom-in")
    assert review.box(picture)["width"] == pytest.approx(1.6 * whole["width"], abs=1)
    review.press("#fit")


def test_buttons_show_the_mask_and_the_points(review):
    page = review.open("doubt-0").page
    picture, body = review.box("#left img"), review.box("#left .mask :last-child")
    corner = [
        (body["x"] - picture["x"]) / picture["width"],
        (body["y"] - picture["y"]) / picture["height"],
    ]
    size = [body["width"] / picture["width"], body["height"] / picture["height"]]
    assert [*corner, corner[0] + size[0], corner[1] + size[1]] == pytest.approx(BODY, abs=0.02)
    expect(page.locator("#points line")).to_have_count(len(POINTS))
    for button, layer in [("#show-points", "#points"), ("#show-mask", "#left .mask")]:
        expect(page.locator(layer)).to_be_visible()
        review.press(button)
        expect(page.locator(layer)).to_be_hidden()


def test_any_animal_or_photo_of_the_group_can_be_put_beside_this_one(review):
    page = review.open("stranger-0").page
    review.type("zol")
    review.press(page.get_by_role("option", name="Zola"))
    review.beside("Zola")
    captions = [
        "2023-01-15 · left",
        "2023-02-15 · right",
        "2023-03-15 · left",
        "2023-04-15 · right",
    ]
    expect(page.locator("#others .tile")).to_have_text(captions)
    review.shows("#right [data-key=old-5-2]")  # Its left.
    review.press("#others .tile >> nth=1")
    review.shows("#right [data-key=old-5-1]")
    review.press(review.tile("#mates", "stranger-5"))
    review.shows("#right [data-key=stranger-5]")
    review.at("stranger-0")
    assert review.decided() == {}


def test_large_photos_the_candidates_and_the_group_are_in_view_together(review):
    page = review.open("stranger-0").page
    assert min(review.box(f"#{side} img")["width"] for side in ("left", "right")) > 450
    for selector, count in [("#mates .tile", 11), ("#candidates .tile", 5), ("#others .tile", 4)]:
        expect(page.locator(selector)).to_have_count(count)
        expect(page.locator(selector).last).to_be_in_viewport(ratio=0.99)
    for control in ("#left img", "#right img", "#same", "#name", "#undo", "#redo", "#show-points"):
        expect(page.locator(control)).to_be_in_viewport(ratio=0.99)
    if review.touch:
        assert min(review.box(each)["height"] for each in ("#same", "#next", "#fit")) >= 44

    review.open("other-0")
    page.locator("#mates .tile").last.scroll_into_view_if_needed()
    expect(page.locator("#mates .tile").first).not_to_be_in_viewport(ratio=0.99)
    review.press("#next")
    review.at("other-1")
    expect(page.locator("#mates .tile").first).to_be_in_viewport(ratio=0.99)


@by_mouse
def test_the_browsers_own_zoom_makes_the_pictures_larger(review):
    page = review.open("doubt-0").page
    width = review.box("#left img")["width"]
    try:
        for zoom in (1.25, 1.5, 2):
            page.set_viewport_size({"width": round(1280 / zoom), "height": round(720 / zoom)})
            page.evaluate(
                "() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
            )
            assert zoom * review.box("#left img")["width"] > 1.1 * width
    finally:
        page.set_viewport_size(DEVICES["mouse"]["viewport"])


def test_long_paths_can_be_told_apart_and_read_whole(review):
    page = review.open("doubt-0").page
    review.press("#left summary")
    expect(page.locator("#left dl")).to_be_in_viewport(ratio=0.99)
    if review.offline:
        expect(page.locator("#left dd")).to_have_text(["folder 2/IMG_0001.JPG"])
    else:
        expect(page.locator("#left dl")).to_contain_text(path_of("doubt-0"))
        expect(page.locator("#left dl")).to_contain_text("at the <b>dam</b>")
    if review.touch:
        review.press("#list")
    rows = page.locator("#photos .tile")
    cameras = ["folder 2", "folder 3"] if review.offline else ["camera_07", "camera_08"]
    for number, camera in enumerate(cameras):
        expect(rows.nth(number)).to_contain_text(re.compile(f"IMG_0001.JPG.*2024-03-09.*{camera}"))
        expect(rows.nth(number)).to_be_in_viewport(ratio=0.99)
    cut = "(lines) => lines.filter((each) => each.scrollWidth > each.clientWidth).length"
    assert page.locator("#photos .lines > *, #left strong").evaluate_all(cut) == 0
    review.press(rows.nth(1))
    review.at("doubt-1")


@by_mouse
def test_the_keyboard_alone_reaches_the_candidates_at_once(review):
    keyboard = review.open("doubt-0").page.keyboard
    keyboard.press("Tab")
    expect(review.page.locator("#candidates .tile").first).to_be_focused()
    keyboard.press("Tab")
    keyboard.press("Enter")
    review.beside("Bramble")
    keyboard.press("Enter")
    review.at("doubt-1")
    keyboard.press("ArrowDown")
    review.beside("Cinder")
    keyboard.press("Enter")
    review.at("doubt-2")
    keyboard.press("Shift+Enter")
    review.at("stranger-0")
    assert review.decided() == {"doubt-0": "Bramble", "doubt-1": "Cinder", "doubt-2": "new-c"}


@by_mouse
@in_the_app
def test_an_individual_is_shown_by_its_clearest_photo(review, study):
    with open_desk(study) as store:
        store.keep_detail({"old-1-0": 0.2, "old-1-2": 0.9, "old-1-3": 0.4})
    review.open("doubt-0").press("#to-individuals")
    picture = review.page.locator("#individual-list").get_by_title("Bramble").locator("img")
    expect(picture).to_have_attribute("src", re.compile("/old-1-2/"))


@by_mouse
def test_names_stay_text(review):
    page = review.open("doubt-0").page
    review.press("#candidates .tile >> nth=4")
    review.beside(MARKUP)
    review.press("#same")
    review.at("doubt-1").type(f"{FORMULA}\n")
    review.at("doubt-2").press("#to-individuals")
    review.press(page.locator("#individual-list").get_by_title(MARKUP))
    page.reload()
    expect(page.locator("#individual-name")).to_have_text(MARKUP)
    assert page.locator("b, img[src=x]").count() == 0
    assert review.decided() == {"doubt-0": MARKUP, "doubt-1": FORMULA}
    if review.offline:
        assert "\"'=SUM" in review.download().read_text()


@by_mouse
def test_two_tabs_cannot_overwrite_each_other_unawares(review):
    other = Review(review.page.context.new_page(), review.address, review.catalog)
    review.open("doubt-0")
    other.open("doubt-0").type("Ember\n")
    other.at("doubt-1")
    if review.offline:  # It hears of the other tab at once, where the app is told when it writes.
        review.said("changed somewhere else")
        review.press("#candidates .tile:has-text('OP05_625')")
        review.beside("OP05_625")
    review.press("#same")
    review.asks("Ember")
    review.page.keyboard.press("Escape")
    expect(review.page.locator("#left .badge")).to_have_text("✓ Ember")
    assert review.decided() == {"doubt-0": "Ember"}

    review.open("doubt-2").press("#same")  # Another photo is no conflict.
    review.at("stranger-0")
    other.press("#undo")  # And each tab takes back its own.
    other.said("Undone")
    assert review.decided() == {"doubt-2": "Cinder"}


@in_the_app
def test_an_individual_is_renamed_merged_split_and_restored(review):
    page = review.open("doubt-0").page
    review.press("#right .link")
    expect(page.locator("#individual-photos .tile")).to_contain_text(["2023-01-15 · left"])

    def fill(button, name, answer):
        review.press(button)
        review.dialog.get_by_label("Name").fill(name)
        review.answer(answer)

    fill("#rename", "Olive", "Rename")
    expect(page.locator("#individual-name")).to_have_text("Olive")
    fill("#merge", "Dot", "Compare")
    review.answer("Merge into Dot")
    expect(page.locator("#individual-photos .tile")).to_have_count(8)
    for photo in ("old-0-1", "old-3-2"):
        review.press(page.get_by_label(f"Include known/{photo}.jpg"))
    fill("#split", "Twig", "Split")
    expect(page.locator("#individual-photos .tile")).to_have_count(6)
    merged = {f"old-0-{shot}": "Dot" for shot in range(4)}
    assert review.decided() == merged | {"old-0-1": "Twig", "old-3-2": "Twig"}
    for done in ("split", "merged", "renamed"):
        review.press("#undo")
        review.said(f"Undone: {done}")
        review.press("#status")  # Or the next press might be half of a double one, and not count.
    expect(page.locator("#individual-name")).to_have_text("OP05_625")
    assert review.decided() == {}
    for done in ("renamed", "merged"):
        review.keys("Control+y", f"Redone: {done}")
    expect(page.locator("#individual-name")).to_have_text("Dot")
    assert review.decided() == merged


@by_mouse
def test_groups_are_named_and_joined_in_a_catalogue_with_no_names(page, kind, app, tmp_path):
    catalog = write_study(tmp_path / "card.db", named=False)
    review = Review(page, app(catalog) if kind == "app" else write_offline(catalog), catalog)
    review.open("lone").beside("Unnamed")
    review.press("#same")  # It and the photo beside it are one animal, and so is that one's group.
    review.dialog.get_by_label("Name", exact=True).fill("Hazel")
    review.answer("Name the ticked photos")
    review.said("Saved")
    review.at("known-0").press("#to-groups")
    expect(page.locator("#group-list article")).to_have_count(1)
    review.press(page.get_by_role("button", name="Name 20 photos"))
    review.answer("Name the ticked photos")
    expect(page.locator("#group-list article")).to_have_count(0)
    others = {f"other-{number}": "new-other" for number in range(20)}
    assert review.decided() == dict.fromkeys([*STRANGER, "lone"], "Hazel") | others


@by_mouse
@in_the_app
@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGKILL")
def test_a_decision_survives_killing_the_app(page, study):
    command = [sys.executable, "-m", "frame", "review", study, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/\w+/", process.stdout.readline())[0]
            review = Review(page, address, study)
            review.open("doubt-0").press("#same")
            review.at("doubt-1")
        finally:
            process.send_signal(signal.SIGKILL)
    review.press("#same")
    review.asks("The app does not answer")
    assert review.decided() == {"doubt-0": "OP05_625"}
