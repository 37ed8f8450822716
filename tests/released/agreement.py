"""Whether today's code gives what an earlier release gave."""

import pytest
import torch


def require_the_same_draws():
    if torch.__version__ < "2.14":
        pytest.skip("the archive was trained with torch 2.14, and older ones draw other numbers")


def assert_gives(now, then, tolerance=2e-4, where="gave"):
    """All that was given is given still. A map may have gained keys, and sums may round apart."""
    if isinstance(then, dict):
        assert then.keys() <= now.keys(), where
        for key in then:
            assert_gives(now[key], then[key], tolerance, f"{where}[{key!r}]")
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for number, pair in enumerate(zip(now, then, strict=True)):
            assert_gives(*pair, tolerance, f"{where}[{number}]")
    elif isinstance(then, float):
        assert now == pytest.approx(then, rel=tolerance, abs=tolerance), where
    else:
        assert now == then, where
