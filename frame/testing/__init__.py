"""Conformance checks, which a plugin's tests call in one line. docs/reference.md lists them.

assert_conforms("selector", "edge_energy", {"keep": 0.25})
"""

from frame.testing.conformance import assert_conforms
from frame.testing.promises import BrokenPromise

__all__ = ["BrokenPromise", "assert_conforms"]
