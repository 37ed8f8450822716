import gc
import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from frame.cli import main

# Tests run side by side, and their models are too small to gain from threads.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# The libraries hold a million objects, which every full collection would walk through.
gc.set_threshold(100_000)

REAL_DATA = Path(os.environ.get("FRAME_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA.is_dir():
        pytest.skip("the real data is absent; FRAME_TEST_DATA names its folder")
    return REAL_DATA


@pytest.fixture
def cli(capsys):
    """Run a `frame` command in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(each) for each in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=ended.value.code or 0, out=out, err=err)

    return run


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("there is no CUDA device")
