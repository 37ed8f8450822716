"""The pages beside a search's table come from plugins, the review's among them."""

import pytest

import frame
from frame_wildlife import Catalog


class Tally:
    start = rb"Tally of "

    def write(self, catalog, file, photos, explanation):
        file.write_text(f"Tally of {len(photos)} beside {Catalog(catalog).census().photos}")


@pytest.fixture
def opened(quick, draw, tmp_path):
    draw("known/Ada/0.jpg", 0), draw("asked/0.jpg", 1), draw("asked/1.jpg", 2)
    quick.enroll(tmp_path / "known")
    pages = {"tally": Tally, "broken": "no_such_module:Page"}
    return Catalog(quick.file, plugins=[{"pages": pages}])


@pytest.mark.parametrize("job", ["identify", "group"])
def test_a_plugins_page_is_written_beside_the_review(opened, job, tmp_path, capsys):
    for _ in range(2):  # Each page knows its own earlier file.
        getattr(opened, job)(tmp_path / "asked", out=tmp_path / "out", matcher="none")
    assert {file.name for file in tmp_path.glob("out/*.html")} == {"review.html", "tally.html"}
    assert (tmp_path / "out/tally.html").read_text() == "Tally of 2 beside 1"
    assert "broken.html is not written" in capsys.readouterr().err


def test_a_plugins_page_replaces_no_file_of_the_users(opened, tmp_path):
    (tmp_path / "tally.html").write_text("mine")
    with pytest.raises(frame.FrameError, match=r"tally\.html"):
        opened.identify(tmp_path / "asked", out=tmp_path, matcher="none")
    assert (tmp_path / "tally.html").read_text() == "mine" and opened.census().waiting == 0
