"""The versions that a double click installs."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PROJECT = Path(__file__).parents[2]


def test_the_lock_has_every_dependency_in_a_version_that_frame_allows():
    if not (PROJECT / "pyproject.toml").is_file():
        pytest.skip("only the tests are here")
    lines = (PROJECT / "install/requirements.txt").read_text("utf-8").splitlines()
    locked = {
        canonicalize_name(each.name): next(iter(each.specifier)).version
        for each in map(Requirement, lines)
        if not each.marker or each.marker.evaluate()
    }
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text("utf-8"))["project"]
    unmet = [
        str(each)
        for each in map(Requirement, project["dependencies"])
        if locked.get(canonicalize_name(each.name), "0") not in each.specifier
    ]
    assert unmet == [], "run: make lock"
