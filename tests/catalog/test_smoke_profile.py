"""The profile `smoke` of `identify` makes its parts smaller, and brings none back."""

import pytest
import yaml

WITH_MARKS = ("lines", "blobs", "lines_overlay", "blobs_overlay")


def test_a_clue_that_an_override_deletes_stays_deleted(cli):
    result = cli("show", "identify", "--profile", "smoke", "clues.lines_overlay=null")
    assert list(yaml.safe_load(result.out)["clues"]) == ["look", "lines", "blobs", "blobs_overlay"]


@pytest.mark.parametrize("describers", [None, {"lines": None, "blobs": None}])
def test_what_a_file_deletes_stays_deleted(cli, tmp_path, describers):
    recipe = {"extends": "identify", "describers": describers, "clues": dict.fromkeys(WITH_MARKS)}
    (file := tmp_path / "mine.yaml").write_text(yaml.safe_dump(recipe))
    shown = yaml.safe_load(cli("show", file, "--profile", "smoke").out)
    assert list(shown["clues"]) == ["look"] and not shown["describers"]
