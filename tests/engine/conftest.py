from itertools import count
from pathlib import Path

import pytest

import frame


@pytest.fixture(scope="session")
def toy_plugin():
    return Path(__file__).with_name("toy_plugin.py")


@pytest.fixture
def toy(toy_plugin, tmp_path):
    """Train the toy recipe, into a new folder unless `out` names one."""
    numbers = count()

    def run(*overrides, **options):
        options.setdefault("out", tmp_path / f"run{next(numbers)}")
        return frame.run("toy", overrides, plugins=[toy_plugin], **options)

    return run
