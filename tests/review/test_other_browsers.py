"""The main flows in Firefox and WebKit, for those who have selenium and their drivers.

On Debian: firefox-esr with geckodriver, and webkit2gtk-driver under `xvfb-run`.
"""

import os
from shutil import which

import pytest
from review.study import ASKED, MARKUP, POINTS, STRANGER, names_in

from frame_wildlife.catalog import Catalog

webdriver = pytest.importorskip("selenium.webdriver")
Keys = webdriver.Keys

# A driver cannot be asked for a download, so the file is caught on its way there.
CATCH_THE_DOWNLOAD = """
HTMLAnchorElement.prototype.click = () => {};
URL.createObjectURL = (file) => file.text().then(arguments[0]);
document.getElementById("download").click();"""


@pytest.fixture(scope="module", params=["firefox", "webkit"])
def driver(request):
    if request.param == "firefox" and which("geckodriver"):
        options = webdriver.FirefoxOptions()
        options.add_argument("--headless")
        started = webdriver.Firefox(options, webdriver.FirefoxService(which("geckodriver")))
    elif request.param == "webkit" and which("WebKitWebDriver") and "DISPLAY" in os.environ:
        started = webdriver.WebKitGTK(service=webdriver.WebKitGTKService(which("WebKitWebDriver")))
    else:
        pytest.skip(f"there is no driver for {request.param}")
    with started:
        started.set_window_size(1280, 810)
        yield started


@pytest.mark.parametrize("kind", ["app", "offline"])
def test_the_main_flows(driver, kind, app, offline_once, study):
    from selenium.common import StaleElementReferenceException
    from selenium.webdriver.support.wait import WebDriverWait

    wait = WebDriverWait(driver, 60, 0.1, [StaleElementReferenceException])

    def find(selector):
        return wait.until(lambda _: driver.find_element("css selector", selector))

    def at(photo):
        find(f"#desk:has(#left [data-key={photo}]) #same[aria-disabled=false]")

    def picture():  # WebKit's driver measures nothing that lets the pointer through.
        measure = "return arguments[0].getBoundingClientRect().toJSON()"
        return driver.execute_script(measure, find("#left img"))

    def keys(*pressed):
        webdriver.ActionChains(driver).send_keys(*pressed).perform()

    def answer(label):
        ready = f"//dialog//button[@aria-disabled='false' and .='{label}']"
        wait.until(lambda _: driver.find_element("xpath", ready)).click()

    before = names_in(study)
    driver.get(app(study) if kind == "app" else offline_once)
    at("doubt-0")
    assert len(driver.find_elements("css selector", "#points line")) == len(POINTS)
    assert find("#left .mask path").is_displayed()
    whole = picture()
    assert whole["width"] > 450
    find("#zoom-in").click()
    zoomed = picture()
    assert zoomed["width"] == pytest.approx(1.6 * whole["width"], abs=2)
    webdriver.ActionChains(driver).drag_and_drop_by_offset(find("#left .pane"), -40, 0).perform()
    assert picture()["x"] == pytest.approx(zoomed["x"] - 40, abs=2)

    webdriver.ActionChains(driver).double_click(find("#same")).perform()
    at("doubt-1")
    keys("op05_625", Keys.ENTER)  # The box has no focus.
    answer("Use OP05_625")
    at("doubt-2")
    find("#undo").click()
    at("doubt-1")
    keys("Ember")
    find("#same").click()
    answer("Name it Ember")
    at("doubt-2")
    find("#candidates .tile:nth-child(3)").click()
    find("#desk:has(#right [data-key=old-4-0]) #same[aria-disabled=false]")
    keys(Keys.ENTER)
    at("stranger-0")
    find("#mates .tickable:has([data-key=stranger-4]) input").click()
    find("#new").click()
    answer("Name the ticked photos")
    at("lone")
    driver.refresh()
    at("lone")
    find("#accept").click()
    answer("Name 23 photos")
    wait.until(lambda _: "37 of 38 decided" in find("#count").text)

    if kind == "offline":
        file = study.with_name("DECISIONS.csv")
        file.write_text(driver.execute_async_script(CATCH_THE_DOWNLOAD))
        with Catalog(study) as catalog:
            catalog.confirm(file)
    expected = {photo: group for photo, (_, group, _) in ASKED.items()}
    expected |= {"doubt-0": "OP05_625", "doubt-1": "Ember", "doubt-2": MARKUP, STRANGER[4]: None}
    assert names_in(study) == before | expected | {"known-0": "OP05_625", "known-1": "Bramble"}
