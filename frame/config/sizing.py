"""A recipe's `sizing`: changes that apply on some machines, or to some data."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from frame.contracts.errors import FrameError, suggest
from frame.files.yaml_reader import Section

Traits = Mapping[str, Any]
"""What is known of the machine (`device`) and of the data (see `Dataset.trait`), by name."""

DEVICES = ("cpu", "cuda", "mps")
ANY = "any"
"""A value that every trait may be given, to turn off the rules that ask for another."""


class Rule(NamedTuple):
    when: Mapping[str, Any]
    """For each trait: a value, a list of values, or `{from: NUMBER}`."""
    changes: Section

    def holds(self, traits: Traits) -> bool:
        return all(_meets(traits.get(name), wanted) for name, wanted in self.when.items())


def rules_of(layer: Section) -> Iterator[Rule]:
    """Takes them out of the layer."""
    rules = layer.pop("sizing", None) or Section()
    for name, rule in rules.items() if isinstance(rules, Section) else [("", None)]:
        when = rule.pop("when", None) if isinstance(rule, Section) else None
        if not isinstance(when, Section) or not all(map(_is_condition, when.values())):
            raise FrameError(
                f"{layer.origins['sizing'].place}: sizing{name and '.'}{name}: expected named"
                " rules, each with a `when` such as {device: [cuda, mps], samples: {from: 5000}}"
            )
        for device in _listed(when.get("device", [])):
            if device not in DEVICES:
                raise FrameError(
                    f"{when.origins['device'].place}: sizing.{name}.when.device: no device"
                    f" {device!r}; {suggest(device, DEVICES)}"
                )
        assert rule is not None
        yield Rule(when, rule)


def require_known(given: Section, rules: Sequence[Rule]) -> None:
    """Refuse a trait under `sized_for` that no rule asks for, or a value that none knows."""
    asked = {name for rule in rules for name in rule.when}
    for name, value in given.items():
        where = f"{given.origins[name].place}: sized_for.{name}"
        if name not in asked:
            raise FrameError(f"{where}: no rule asks for it; {suggest(name, asked)}")
        wanted = [each for r in rules if name in r.when for each in _listed(r.when[name])]
        counted = any(isinstance(each, Mapping) or _is_number(each) for each in wanted)
        words = [e for e in wanted if not isinstance(e, Mapping) and not _is_number(e)]
        choices = [*(DEVICES if name == "device" else words), ANY]
        if value not in choices and not (counted and _is_number(value)):
            listed = ", ".join(["a number"] * counted + sorted(set(map(str, choices))))
            raise FrameError(f"{where}: no rule knows the value {value!r}; choose from {listed}")


def device_kind(wanted: Any) -> str:
    """The kind of device that `train.device` stands for on this machine."""
    if wanted in DEVICES:
        return wanted
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def _listed(wanted: Any) -> list[Any]:
    return wanted if isinstance(wanted, list) else [wanted]


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _is_condition(wanted: Any) -> bool:
    if not isinstance(wanted, Mapping):
        return wanted is not None
    return list(wanted) == ["from"] and isinstance(wanted["from"], int | float)


def _meets(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, Mapping):
        return isinstance(value, int | float) and value >= wanted["from"]
    return value in _listed(wanted)
