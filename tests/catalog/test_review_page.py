"""The page that `identify` really writes. tests/review works the page on planted proposals."""

import shutil

import pandas as pd
from review.driving import Review, chromium, expect


def test_the_page_works_alone_and_offline_and_its_verdicts_reach_the_catalogue(
    cli, identified_once, asked_catalog, names_in, tmp_path
):
    first = pd.read_csv(identified_once / "matches.csv").query("rank == 1").set_index("path")
    sure = first[~first["verdict"].isin(["review", "unclear"])]
    assert set(sure["verdict"]) == {"known", "new"}
    before = names_in(asked_catalog)
    alone = shutil.copy(identified_once / "review.html", tmp_path / "alone.html")
    with chromium() as browser:
        review = Review(browser.new_page(offline=True), alone.as_uri(), asked_catalog)
        known = sure[sure["verdict"] == "known"].iloc[0]
        review.page.goto(f"{review.address}#photo={known['photo']}")
        review.beside(known["identity"])
        expect(review.page.locator("#right figcaption")).to_contain_text(f"{known['points']} point")
        review.press("#accept")
        review.answer(f"Name {len(sure)} photos")
        review.said("Saved")
        assert cli("confirm", asked_catalog, review.download()).code == 0
    proposed = sure["identity"].where(sure["verdict"] == "known", sure["group"])
    assert names_in(asked_catalog) == before | proposed.to_dict()
