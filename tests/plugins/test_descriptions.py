"""`frame show` and `frame schema`."""

import json
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

import frame
from frame.config.json_schema import recipe_schema

THIRD_PARTY = '''
import enum
from pathlib import Path
from typing import Annotated
import torch, frame
from pydantic import Field

class Side(enum.Enum):
    LEFT = "left"
    RIGHT = "right"

class Window(frame.Options):
    radius: Annotated[int, Field(ge=1)] = 2

class Stripes(torch.nn.Module):
    """Keep the stripes."""

    def __init__(
        self, grid, *, mask: Path, keep: frame.Fraction = 0.5, side: Side = Side.LEFT,
        window: Window = Window(radius=3), dtype: torch.dtype = torch.float32,
        then: frame.Factory[frame.Selector] | None = None,
    ): ...

def frame_selectors():
    return {"stripes": Stripes}
'''


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    file = tmp_path_factory.mktemp("plugin") / "zebra.py"
    file.write_text(THIRD_PARTY)
    return file


@pytest.fixture(scope="module")
def validator(plugin):
    return Draft202012Validator(recipe_schema(frame.Registry([plugin])))


def test_show_gives_purpose_origin_and_each_options_default_and_type(cli, plugin):
    shown = cli("show", "stripes", "--plugin", plugin).out
    lines = [" ".join(line.split()) for line in shown.splitlines()]
    assert lines[0].startswith(f"selector stripes, from zebra ({plugin})")
    assert {
        "Keep the stripes.",
        "mask required path",
        "keep 0.5 number > 0 and ≤ 1",
        'side "left" "left" or "right"',
        "window.radius 3 integer ≥ 1",
        "dtype torch.float32 anything",
        "then null selector component or null",
        "It takes from its parent: grid.",
    } <= set(lines)


def test_show_names_a_built_ins_distribution_and_suggests_a_near_name(cli):
    assert cli("show", "frame-wildlife:focal").out.startswith("loss focal, from frame-wildlife 0.")
    missing = cli("show", "focl")
    assert missing.code == 2 and "did you mean 'focal'?" in missing.err


def test_what_show_prints_for_a_recipe_is_a_recipe_though_a_component_shares_its_name(
    cli, distribution, tmp_path
):
    (tmp_path / "focal.yaml").write_text("extends: adafreq")
    distribution("twin", f"def frame_recipes(): return {{'focal': r'{tmp_path}/focal.yaml'}}")
    shown = cli("show", "focal").out
    assert "# loss focal" in shown
    assert yaml.safe_load(shown) == frame.resolve("adafreq", sized=True) | {"name": "focal"}


def test_the_command_writes_a_valid_schema(cli, tmp_path):
    assert cli("schema", "--out", tmp_path / "schema.json").code == 0
    Draft202012Validator.check_schema(json.loads((tmp_path / "schema.json").read_text()))


@pytest.mark.parametrize("entry", frame.Registry().entries("recipe"), ids=lambda entry: entry.name)
def test_a_shipped_recipe_meets_the_schema(validator, entry):
    validator.validate(frame.read_yaml(Path(entry.target)))


def test_a_resolved_recipe_meets_the_schema(validator):
    validator.validate(frame.resolve("adafreq", profile="paper"))


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("model: {selector: random}", "model: {selector: randm}"),
        ("model: {selector: 'zebra:stripes'}", "model: {selector: focal}"),
        ("model: {selector: {keep: 0.3}}", "model: {selector: {kep: 0.3}}"),
        (
            "model: {selector: {use: stripes, keep: 1}}",
            "model: {selector: {use: stripes, keep: 2}}",
        ),
        (
            "model: {selector: {use: stripes, side: left}}",
            "model: {selector: {use: grid, side: left}}",
        ),
        ("model: {selector: {window: {radius: 1}}}", "model: {selector: {window: {radius: 0}}}"),
        ("model: {selector: {then: {use: grid}}}", "model: {selector: {then: {use: add}}}"),
        ("losses: {a: null, b: {weight: 0}}", "losses: {b: {weight: -1}}"),
        ("losses: {a: {use: focal, inputs: [x]}}", "losses: {a: {use: focal, input: [x]}}"),
        ("profiles: {a: {train: {epochs: 1}}}", "profiles: {a: {train: {epochs: many}}}"),
        ("stages: {a: {freeze: [x]}}", "stages: {a: {precision: fp32}}"),
        ("clues: {a: {use: votes, describer: b}}", "clues: {a: {use: votes, describr: b}}"),
        ("extends: adafreq", "extend: adafreq"),
    ],
)
def test_the_schema_tells_a_layer_from_its_mistake(validator, right, wrong):
    validator.validate(yaml.safe_load(right))
    assert not validator.is_valid(yaml.safe_load(wrong))
