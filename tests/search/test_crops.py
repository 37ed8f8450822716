"""A photo in which the locator finds nothing is empty only if it is no tight crop."""

import pandas as pd
import pytest
from search.coats import BLOBS, photograph

import frame
from frame_wildlife import Catalog


class Blind:
    signature = "blind"

    def locate(self, photo):
        return []


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return frame.run(
        "base/untrained",
        ["observers=null"],
        profile="smoke",
        out=tmp_path_factory.mktemp("run") / "run",
    )


def opened(folder, model):
    recipe = BLOBS | {"locator": "blind"}
    return Catalog(
        folder / "c.db", model.folder, recipe=recipe, plugins=[{"locators": {"blind": Blind}}]
    )


def saved(folder, animals, bush, cropped):
    folder.mkdir()
    for n in animals:
        photograph(n, bush + n)[0].crop((0, 0, 320 - n * cropped, 320)).save(folder / f"{n}.jpg")
    return folder


@pytest.mark.parametrize(("cropped", "verdict"), [(True, "new"), (False, "empty")])
def test_photos_of_many_sizes_are_crops_and_a_cameras_are_not(tmp_path, model, cropped, verdict):
    with opened(tmp_path, model) as catalog:
        groups = catalog.group(saved(tmp_path / "photos", range(4), 0, cropped))
    assert groups["verdict"].tolist() == [verdict] * 4


def test_a_named_photo_is_never_empty_and_one_like_it_is_searched(tmp_path, model):
    known = saved(tmp_path / "known", range(4), 0, False)
    listed = pd.DataFrame({"path": [f"{n}.jpg" for n in range(4)], "identity": list("abcd")})
    listed.to_csv(known / "listed.csv", index=False)
    with opened(tmp_path, model) as catalog:
        assert catalog.enroll(known / "listed.csv").added == 4
        matches = catalog.identify(saved(tmp_path / "asked", [2], 10, False))
    assert (matches["identity"][0], matches["verdict"][0]) == ("c", "review")
