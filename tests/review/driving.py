"""Working the review as a person does, by mouse or by finger, in the app or the offline page."""

import csv
import json
from contextlib import contextmanager
from shutil import which
from uuid import uuid4

import pytest
from review.study import names_in

from frame_wildlife.catalog import Catalog

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=20_000)

DEVICES = {
    "mouse": {"viewport": {"width": 1280, "height": 720}},
    "touch": {"viewport": {"width": 768, "height": 1024}, "has_touch": True, "is_mobile": True},
}


# The page makes a person look for a moment before each decision, which is most of a test's time.
HURRY = """
const wait = setTimeout;
window.setTimeout = (then, ms) => wait(then, ms === 400 && !sessionStorage.patient ? 0 : ms);"""


def new_tab(browser, **options):
    context = browser.new_context(**options)
    if not options.get("has_touch"):  # Two quick taps are a double tap, which decides only once.
        context.add_init_script(HURRY)
    return context.new_page()


@contextmanager
def chromium():
    programs = ("chromium-headless-shell", "chromium", "google-chrome")  # The first is far lighter.
    if not (program := next(filter(None, map(which, programs)), None)):
        pytest.skip("there is no chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=program, args=["--disable-gpu", "--in-process-gpu"]
        )


class Review:
    def __init__(self, page, address, catalog, touch=False):
        self.page, self.address, self.catalog, self.touch = page, address, catalog, touch
        self.offline = address.startswith("file:")
        self.visit = uuid4()  # A new address loads the page afresh.
        self.before = names_in(catalog)
        self.dialog = page.locator("dialog")

    def open(self, photo):
        self.page.goto(f"{self.address}?{self.visit}#photo={photo}")
        return self.at(photo)

    def at(self, photo):
        """Wait until this photo is on the desk, and can be decided."""
        self.shows(f"#left [data-key={photo}]")
        return self

    def shows(self, selector):
        # Waiting for a locator costs a tenth of what `expect` does while it polls.
        self.page.locator("#desk:has(#same[aria-disabled=false])").locator(selector).wait_for()

    def beside(self, name):
        self.shows(f"#right .row > :text-is({json.dumps(name)})")

    def tile(self, host, photo):
        return self.page.locator(f"{host} .tile[data-key={photo}]")

    def tick(self, host, photo):
        self.press(f"{host} .tickable:has([data-key={photo}]) input")

    def keys(self, chord, then):
        """Press keys, and wait for what the page then says."""
        self.page.keyboard.press(chord)
        self.said(then)

    def press(self, target):
        target = self.page.locator(target) if isinstance(target, str) else target
        target.tap() if self.touch else target.click()

    def type(self, text):
        self.press("#name")
        self.page.keyboard.type(text)

    def answer(self, label):
        answers = self.dialog.locator(".answers > :not([aria-disabled=true])")
        pressed = answers.and_(self.page.get_by_text(label, exact=True)).element_handle()
        pressed.tap() if self.touch else pressed.click()
        pressed.wait_for_element_state("hidden")

    def said(self, text):
        self.page.locator("#status", has_text=text).wait_for()
        self.page.locator("body:not([data-busy])").wait_for()

    def patiently(self):
        """With the page's own pause before each decision."""
        self.page.evaluate("() => { sessionStorage.patient = true }")
        return self

    def asks(self, text):
        self.dialog.filter(has_text=text).wait_for()

    def download(self):
        with self.page.expect_download() as started:
            self.press("#download")
        assert started.value.suggested_filename == "DECISIONS.csv"
        started.value.save_as(file := self.catalog.with_name("DECISIONS.csv"))
        return file

    def downloaded(self):
        rows = csv.DictReader(self.download().read_text().splitlines())
        return {row["photo"]: row["identity"] for row in rows}

    def decided(self):
        """The names that have changed in the catalogue, once a download has been confirmed."""
        if self.offline:
            file = self.download()
            if list(csv.DictReader(file.read_text().splitlines())):
                with Catalog(self.catalog) as catalog:
                    catalog.confirm(file)
        now = names_in(self.catalog)
        return {photo: name for photo, name in now.items() if name != self.before[photo]}

    def box(self, selector):
        return self.page.locator(selector).bounding_box()

    def centre(self, selector):
        box = self.box(selector)
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def swipe(self, *fingers):
        """Each finger is the place where it starts, and the place where it ends."""
        session = self.page.context.new_cdp_session(self.page)
        for kind, share in [("touchStart", 0), ("touchMove", 0.5), ("touchMove", 1)]:
            places = [
                {"id": number, "x": x + share * (to_x - x), "y": y + share * (to_y - y)}
                for number, ((x, y), (to_x, to_y)) in enumerate(fingers)
            ]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": places})
        self.page.wait_for_timeout(120)  # Else it is a fling, and the next tap only stops that.
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        self.page.evaluate("() => new Promise(requestAnimationFrame)")
