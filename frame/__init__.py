"""A small PyTorch engine with plugins. The names exported here, and `frame.testing`, are public."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from frame.errors import FrameError, suggest
from frame.hookspecs import hookimpl
from frame.notes import note

if TYPE_CHECKING:
    from frame.checking import check
    from frame.contracts import (
        Augmentation,
        Backbone,
        Batch,
        Encoded,
        Evaluator,
        Event,
        Fusion,
        Grid,
        Inject,
        Loss,
        Model,
        Observer,
        Optimizer,
        Progress,
        Sampler,
        Schedule,
        Selection,
        Selector,
        Step,
        TokenBackbone,
    )
    from frame.dataset import Dataset, Problem, Purpose, Unreadable
    from frame.factory import Factory, Fraction, Options, use
    from frame.files import atomic, unguard, write_table
    from frame.folder import recipe_changes
    from frame.inference import infer
    from frame.launch import run
    from frame.objective import Objective
    from frame.opening import open_data
    from frame.registry import Registry
    from frame.schema import resolve
    from frame.trained import Run, load
    from frame.yaml_reader import read_yaml

__all__ = [
    "Augmentation",
    "Backbone",
    "Batch",
    "Dataset",
    "Encoded",
    "Evaluator",
    "Event",
    "Factory",
    "Fraction",
    "FrameError",
    "Fusion",
    "Grid",
    "Inject",
    "Loss",
    "Model",
    "Objective",
    "Observer",
    "Optimizer",
    "Options",
    "Problem",
    "Progress",
    "Purpose",
    "Registry",
    "Run",
    "Sampler",
    "Schedule",
    "Selection",
    "Selector",
    "Step",
    "TokenBackbone",
    "Unreadable",
    "atomic",
    "check",
    "hookimpl",
    "infer",
    "load",
    "note",
    "open_data",
    "read_yaml",
    "recipe_changes",
    "resolve",
    "run",
    "suggest",
    "unguard",
    "use",
    "write_table",
]

# Imported on first use, so that listing plugins does not wait for torch. The rest are contracts.
_HOMES = {
    "checking": ("check",),
    "dataset": ("Dataset", "Problem", "Purpose", "Unreadable"),
    "factory": ("Factory", "Fraction", "Options", "use"),
    "files": ("atomic", "unguard", "write_table"),
    "folder": ("recipe_changes",),
    "inference": ("infer",),
    "launch": ("run",),
    "objective": ("Objective",),
    "opening": ("open_data",),
    "registry": ("Registry",),
    "schema": ("resolve",),
    "trained": ("Run", "load"),
    "yaml_reader": ("read_yaml",),
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'frame' has no attribute '{name}'")
    home = next((module for module, names in _HOMES.items() if name in names), "contracts")
    globals()[name] = getattr(import_module(f"frame.{home}"), name)
    return globals()[name]
