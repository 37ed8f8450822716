"""Each check is shown a component that breaks that promise, and no other."""

import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn
from torch.nn import functional as F

import frame
from frame.testing import BrokenPromise, assert_conforms, require
from frame_wildlife.nn import Animal
from frame_wildlife.search import Evidence, Marks, Proposals


class Fusion(nn.Module):
    def __init__(self, width, context_width):
        super().__init__()
        self.project = nn.Linear(context_width, width)

    def forward(self, x, context):
        return self.mix(x, self.project(context)[:, None])

    def mix(self, x, shift):
        return x + shift


def fusion(mix, **state):
    """A fusion with another `mix`, and attributes that these functions give."""

    def build(width, context_width):
        built = type("Faulty", (Fusion,), {"mix": mix})(width, context_width)
        for name, make in state.items():
            setattr(built, name, make())
        return built

    return build


def function(call):
    def build():
        return type("Faulty", (nn.Module,), {"forward": staticmethod(call)})()

    return build


def selector(index, gate=lambda index: None):
    def select(patches, attention):
        chosen = index(attention().topk(3).indices)
        return frame.Selection(chosen, gate(chosen))

    return function(select)


class ScoresThatCannotLearn(nn.Module):
    def __init__(self, grid):
        super().__init__()
        self.scores = nn.Parameter(torch.randn(grid.size))

    def forward(self, patches, attention):
        return frame.Selection(self.scores.expand(len(patches), -1).topk(3).indices)


class HoldsALambda:
    per_sample = True

    def __init__(self):
        self.change = lambda image: image.flip(-1)

    def __call__(self, sample):
        return sample | {"rgb": self.change(sample["rgb"])}


class Tokens(nn.Module):
    width, depth, grid = 3, 1, frame.Grid(2, 2)

    def forward(self, image):
        return image.mean((2, 3))

    def embed(self, image):
        return self(image)[:, None], F.adaptive_avg_pool2d(image, 2).flatten(2).mT

    def encode(self, prefix, patches, gate=None, inject=None, class_only=False):
        if inject:
            inject(0, patches, torch.zeros_like)
        return frame.Encoded(prefix[:, 0], patches, lambda: patches.mean(2))


class IgnoresInject(Tokens):
    def encode(self, prefix, patches, gate=None, inject=None, class_only=False):
        return super().encode(prefix, patches)


class WrongWidth(Tokens):
    width = 4


class Rows(frame.Dataset):
    def __init__(self, fitted, *, path: str = ""):
        self.table = pd.DataFrame({"id": range(4), "label": list("abab"), "split": "train"})
        self.facts = fitted or {"labels": ["a", "b"], "classes": 2}

    def __getitem__(self, row):
        label = self.facts["labels"].index(self.table["label"][row])
        return {"x": self.values(row), "label": torch.tensor(label)}

    def values(self, row):
        return torch.full((3,), float(row))


class Ragged(Rows):
    def values(self, row):
        return torch.zeros(row + 1)


class Doubles(Rows):
    def values(self, row):
        return torch.from_numpy(np.zeros(3))


class Noisy(Rows):
    def values(self, row):
        return torch.rand(3)


class Unsplit(Rows):
    def __init__(self):
        self.table = pd.DataFrame({"id": [1]})


class CountsFromOne(Rows):
    def __getitem__(self, row):
        return {"label": torch.tensor(row % 2 + 1)}


class RefitsLabels(Rows):
    def __init__(self, *, path: str = ""):
        super().__init__(None)


class Sampler:
    def __len__(self):
        return 1

    def batches(self, rng):
        return [rng.permutation(8)]


def sampler(batches):
    return type("Faulty", (Sampler,), {"batches": staticmethod(batches)})


class Ascent(torch.optim.SGD):
    def __init__(self, parameters):
        super().__init__(parameters.values(), lr=0.01, maximize=True)


class ForgetsItsCount(torch.optim.SGD):
    def __init__(self, parameters):
        super().__init__(parameters.values(), lr=0.01)
        self.count = 0

    def step(self):
        self.count += 1
        self.param_groups[0]["lr"] = 0.01 / self.count
        super().step()


class CountsCalls:
    calls = 0

    def __call__(self, progress):
        self.calls += 1
        return 1 / self.calls


class MeanOfMaxima:
    def __init__(self):
        self.maxima = []

    def update(self, outputs, batch):
        self.maxima.append(outputs["logits"].max())

    def compute(self):
        return {"top": sum(self.maxima) / len(self.maxima)}


class Detached(frame.Step):
    def updates(self, batches):
        yield "main", lambda batch: self.objective(batch).detach()


class Unsaveable(frame.Step):
    def state_dict(self):
        return {"seen": {1, 2}}


class Corners:
    signature = "corners"

    def describe(self, photo):
        return {"sides": np.array(photo.size)}

    def match(self, first, second):
        return np.ones((1, 4))


class Remembers(Corners):
    scale = 0

    def describe(self, photo):
        self.scale = 1
        return super().describe(photo)

    def match(self, first, second):
        return np.full((1, 4), self.scale)


def matcher(**methods):
    return type("Faulty", (Corners,), {name: staticmethod(each) for name, each in methods.items()})


TOP_RIGHT = np.array([[False, True], [False, False]])


def locator(locate=lambda photo: [Animal.of_mask(TOP_RIGHT)], signature="corner"):
    return type("Faulty", (), {"locate": staticmethod(locate), "signature": signature})


def marks(points=((0, 0, 0, 1),), descriptors=((1.0, 2.0),)):
    return Marks(np.array(points, float), np.array(descriptors))


def describer(describe=lambda body: marks(), signature="corner"):
    return type("Faulty", (), {"describe": staticmethod(describe), "signature": signature})


def clue(**methods):
    own = {name: staticmethod(each) for name, each in methods.items()}
    return type("Faulty", (), {**own, "signature": "even"})


def head(outputs):
    return function(lambda x, place: outputs(x))


def only_in_float32(self, x, shift):
    return torch.zeros(x.shape, device=x.device).lerp(x + shift, 0.5)


def under_no_grad(self, x, shift):
    return x.detach() + shift


def squeezes(self, x, shift):
    return (x + shift).squeeze(0)


def strict_observer():
    return lambda event: {"epoch": None}[event.name]


def observer_that_confuses_events():
    return lambda event: event.name in ("step", "epoch") and event.values["seconds"]


FAULTS = {
    "construction": [
        ("fusion", lambda width: nn.Linear(width)),
        ("selector", lambda: lambda patches, attention: None),
        ("head", lambda: lambda feature, context: {"logits": feature}),
        ("locator", locator(signature=None)),
        ("describer", describer(signature=None)),
        ("clue", clue()),
    ],
    "shapes": [
        ("fusion", fusion(lambda self, x, shift: torch.cat([x, x + shift], 2))),
        ("selector", selector(lambda index: index[0])),
        ("selector", selector(lambda index: index, lambda index: torch.zeros(1, 3))),
        ("loss", function(lambda logits, label: F.cross_entropy(logits, label, reduction="none"))),
        ("augmentation", function(lambda batch: {"rgb": batch["rgb"]})),
        ("model", function(lambda batch: {"loss": batch["rgb"].mean()})),
        ("backbone", WrongWidth),
        ("dataset", Ragged),
        ("sampler", sampler(lambda rng: [[0], [1]])),
        ("head", function(lambda feature, context: {"logits": feature[0]})),
        ("head", head(lambda x: {"scores": x[:, :4]})),
        ("head", head(lambda x: {"logits": x})),
        ("matcher", matcher(match=lambda first, second: np.array([]))),
        ("matcher", matcher(describe=lambda photo: {"spot": np.asarray(photo)[50, 50]})),
        ("locator", locator(lambda photo: Animal.of_mask(TOP_RIGHT))),
        ("describer", describer(lambda body: marks(points=[(0, 0)]))),
        ("describer", describer(lambda body: tuple(marks()))),
        ("clue", clue(score=lambda query, other, matches: 1.0)),
        ("clue", clue(propose=lambda query, gallery, shown: Proposals(np.arange(2), np.ones(1)))),
    ],
    "dtypes": [
        ("describer", describer(lambda body: marks(descriptors=[("spot",)]))),
        ("fusion", fusion(lambda self, x, shift: (x + shift).double())),
        ("selector", selector(lambda index: index.int())),
        ("augmentation", function(lambda batch: batch | {"label": batch["label"].float()})),
        ("dataset", Doubles),
        ("matcher", matcher(describe=lambda photo: {"sides": photo.size})),
        ("locator", locator(lambda photo: [Animal((0, 0, 1, 1), np.ones((2, 2)))])),
    ],
    "finite values": [
        ("describer", describer(lambda body: marks(descriptors=[(np.nan,)]))),
        ("clue", clue(score=lambda query, other, matches: Evidence(np.inf))),
        ("fusion", fusion(lambda self, x, shift: x.log() + shift)),
        ("schedule", lambda: lambda progress: 0.5 - progress.fraction),
    ],
    "valid positions": [
        ("describer", describer(lambda body: marks(points=[(9000, 0, 0, 1)]))),
        ("describer", describer(lambda body: marks(points=[(0, 0, 0, 0)]))),
        (
            "clue",
            clue(propose=lambda query, _, shown: Proposals(np.arange(len(shown)), 1.0 * shown)),
        ),
        ("clue", clue(score=lambda query, other, matches: Evidence(1, 100 * matches))),
        ("selector", selector(lambda index: index * 0)),
        ("selector", selector(lambda index: index + 100)),
        ("sampler", sampler(lambda rng: [[8]])),
        ("dataset", CountsFromOne),
        ("matcher", matcher(match=lambda a, b: np.r_[a["sides"], b["sides"]][None])),
        ("locator", locator(lambda photo: [Animal((0, 0, *photo.size), TOP_RIGHT)])),
        ("locator", locator(lambda photo: [Animal((0.5, 0, 1, 0.5), TOP_RIGHT)])),
        ("locator", locator(lambda photo: [Animal((0, 0.5, 0.5, 0.5), TOP_RIGHT)])),
    ],
    "devices": [
        ("fusion", fusion(lambda self, x, shift: x + shift + torch.ones(x.shape[2]))),
        ("fusion", fusion(lambda self, x, y: x @ self.fixed + y, fixed=lambda: torch.eye(32))),
        ("selector", function(lambda x, _: frame.Selection(torch.arange(3).expand(len(x), 3)))),
    ],
    "batch of one": [
        ("fusion", fusion(squeezes)),
        ("fusion", fusion(lambda self, x, shift: x - x.mean(0) + shift)),
        ("loss", function(lambda feature: torch.pdist(feature).mean())),
        ("evaluator", MeanOfMaxima),
    ],
    "gradients": [
        ("fusion", fusion(under_no_grad)),
        ("fusion", fusion(Fusion.mix, spare=lambda: nn.Linear(1, 1))),
        ("loss", function(lambda feature: (feature - feature).square().sum().sqrt())),
        ("loss", function(lambda logits: logits.round().mean())),
        ("selector", ScoresThatCannotLearn),
        ("optimizer", Ascent),
        ("step", Detached),
    ],
    "autocast": [("fusion", fusion(only_in_float32))],
    "repeatable evaluation": [
        ("describer", describer(lambda body: marks(descriptors=np.random.rand(1, 2)))),
        ("clue", clue(score=lambda query, other, matches: Evidence(random.random()))),
        ("fusion", fusion(lambda self, x, shift: F.dropout(x) + shift)),
        ("dataset", Noisy),
        ("matcher", matcher(match=lambda first, second: np.random.rand(3, 4))),
        ("locator", locator(lambda photo: [Animal.of_mask(TOP_RIGHT, random.random())])),
    ],
    "repeatable draws": [
        (
            "augmentation",
            function(lambda b: b | {"rgb": b["rgb"] * np.random.default_rng().random()}),
        ),
        ("sampler", sampler(lambda rng: [random.sample(range(8), 8)])),
    ],
    "inputs unchanged": [
        ("describer", describer(lambda body: body.mask.fill(False) or marks())),
        ("fusion", fusion(lambda self, x, shift: x.add_(shift))),
        ("augmentation", function(lambda batch: batch.update(extra=batch["rgb"]) or batch)),
        ("loss", function(lambda logits: logits.mul_(2).mean())),
        ("matcher", matcher(match=lambda first, second: first.clear() or np.ones((1, 4)))),
        ("locator", locator(lambda photo: photo.thumbnail((8, 8)) or [])),
    ],
    "saving and loading": [
        ("fusion", fusion(lambda self, x, shift: x * self.scale + shift, scale=random.random)),
        ("dataset", RefitsLabels),
        ("optimizer", ForgetsItsCount),
        ("schedule", CountsCalls),
        ("step", Unsaveable),
        ("matcher", Remembers),
        ("locator", locator(signature=property(repr))),
    ],
    "loader workers": [("augmentation", HoldsALambda)],
    "tokens": [("backbone", IgnoresInject)],
    "table": [("dataset", Unsplit)],
    "events": [("observer", strict_observer), ("observer", observer_that_confuses_events)],
}


@pytest.mark.parametrize(
    ("promise", "kind", "component"),
    [
        pytest.param(promise, kind, component, id=f"{promise}-{kind}")
        for promise, faults in FAULTS.items()
        for kind, component in faults
    ],
)
def test_a_broken_component_is_told_which_promise_it_breaks(promise, kind, component):
    with pytest.raises(BrokenPromise, match=f"^the {kind} '.+' breaks the promise '{promise}': "):
        assert_conforms(kind, component)


@pytest.mark.parametrize(
    ("kind", "component"),
    [
        ("fusion", Fusion),
        ("selector", selector(lambda index: index)),
        ("backbone", Tokens),
        ("dataset", Rows),
        ("sampler", Sampler),
        ("step", frame.Step),
        ("step", lambda objective, dataset, rows: frame.Step(objective)),
        ("observer", lambda dataset: lambda event: dataset[0]),
        ("head", head(lambda x: {"logits": x[:, :4]})),
        ("matcher", Corners),
        ("locator", locator()),
        ("describer", describer()),
        ("clue", clue(score=lambda query, other, matches: Evidence(1, matches))),
        ("clue", clue(propose=lambda _, g, shown: Proposals(np.flatnonzero(shown), np.ones(3)))),
        ("loss", function(lambda logits, label: logits[label > 0].sum() + logits.sum())),
    ],
)
def test_the_same_components_pass_without_their_faults(kind, component):
    assert_conforms(kind, component)


def test_a_selector_may_pad_its_choice_with_patches_that_the_gate_shuts_out():
    def above_average(patches, attention):
        weight, index = attention().sort(descending=True)
        wanted = weight > weight.mean(1, keepdim=True)
        count = int(wanted.sum(1).max())
        return frame.Selection(index[:, :count], wanted[:, :count].float().log())

    assert_conforms("selector", function(above_average))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("selecter", "random"), "did you mean 'selector'"),
        (("selector", "randm"), "did you mean 'random'"),
        (("selector", "random", {"kep": 0.5}), "did you mean 'keep'"),
        (("loss", function(lambda scores: scores.sum())), r"'scores'.*inputs=\["),
    ],
)
def test_a_mistake_in_the_call_is_not_blamed_on_the_component(arguments, message):
    with pytest.raises(frame.FrameError, match=message):
        assert_conforms(*arguments)


def test_a_plugin_brings_the_check_of_a_kind_that_it_adds():
    def check_greeting(subject):
        require(subject.build().endswith("!"), "warmth", "it must exclaim")

    plugin = {"kinds": {"greeting": "frame_greetings"}}
    with pytest.raises(frame.FrameError, match=r"no checks for a greeting.*frame_checks"):
        assert_conforms("greeting", lambda: "Hi", plugins=plugin)
    plugin["checks"] = {"greeting": check_greeting, "sampler": check_greeting}
    assert_conforms("greeting", lambda: "Hi!", plugins=plugin)
    assert_conforms("sampler", Sampler, plugins=plugin)
    with pytest.raises(BrokenPromise, match=r"greeting .* promise 'warmth': it must exclaim"):
        assert_conforms("greeting", lambda: "Hi", plugins=plugin)


def test_every_promise_that_the_reference_lists_has_a_broken_component():
    reference = (Path(__file__).parents[2] / "docs" / "reference.md").read_text(encoding="utf-8")
    items = reference.partition("one of these:\n")[2].partition("\n\n")[0].split("\n- ")
    assert {name for item in items for name in item.split(":")[0].split("`")[1::2]} == set(FAULTS)
