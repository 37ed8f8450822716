from .config.forms import read_recipe
from .config.layers import Overrides, override_keys
from .config.opening import open_data
from .config.schema import resolve
from .contracts.components import (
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
    Progress,
    Sampler,
    Schedule,
    Selection,
    Selector,
    Step,
    TokenBackbone,
    runs_in_loader,
)
from .contracts.dataset import Dataset, Problem, Purpose, Unreadable
from .contracts.errors import FrameError, suggest
from .contracts.hookspecs import hookimpl
from .contracts.kinds import contract
from .contracts.notes import note
from .contracts.optimizer import Optimizer
from .contracts.progress import track
from .files.cache import cache_folder
from .files.outputs import check_output
from .files.tables import unguard, write_table
from .files.writing import atomic, write_text
from .files.yaml_reader import read_yaml
from .registry.factory import Factory, use
from .registry.options import Fraction, Options
from .registry.plugins import Registry
from .registry.signatures import Inline
from .registry.sources import Plugins
from .runs.changes import recipe_changes, run_changes
from .runs.checking import check
from .runs.launch import run
from .runs.trained import Run, load
from .training.hardware import choose_device, device_of
from .training.inference import infer
from .training.objective import Objective
from .training.precision import accelerated
from .training.threads import on_every_core, thread_count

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
    "Inline",
    "Loss",
    "Model",
    "Objective",
    "Observer",
    "Optimizer",
    "Options",
    "Overrides",
    "Plugins",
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
    "accelerated",
    "atomic",
    "cache_folder",
    "check",
    "check_output",
    "choose_device",
    "contract",
    "device_of",
    "hookimpl",
    "infer",
    "load",
    "note",
    "on_every_core",
    "open_data",
    "override_keys",
    "read_recipe",
    "read_yaml",
    "recipe_changes",
    "resolve",
    "run",
    "run_changes",
    "runs_in_loader",
    "suggest",
    "thread_count",
    "track",
    "unguard",
    "use",
    "write_table",
    "write_text",
]
