"""The values that a search may give a key: a range of numbers, or some choices."""

import math
from typing import Any, NamedTuple, Self

from pydantic import PositiveFloat, StrictInt, model_validator

import frame


class Range(frame.Options):
    low: StrictInt | float
    high: StrictInt | float
    log: bool = False
    step: PositiveFloat | None = None

    @model_validator(mode="after")
    def _sound(self) -> Self:
        if self.low >= self.high:
            raise ValueError("`low` should be less than `high`")
        if self.log and (self.low <= 0 or self.step):
            raise ValueError("a range with `log` starts above 0, and has no `step`")
        if self.step and self.step > self.high - self.low:
            raise ValueError("`step` is longer than the range")
        return self


class Axis(NamedTuple):
    """A key's `range`, or else its `choices`, each as it would be typed after `key=`."""

    place: str
    range: Range | None = None
    choices: tuple[str, ...] = ()

    def extremes(self) -> tuple[str, ...]:
        return (str(self.range.low), str(self.range.high)) if self.range else self.choices

    def for_value(self, value: Any) -> "Axis":
        """A range from 0 to 1 is of whole numbers only where the key takes no others."""
        if not self.range or not isinstance(value, float):
            return self
        ends = {"low": float(self.range.low), "high": float(self.range.high)}
        return self._replace(range=self.range.model_copy(update=ends))

    def distribution(self) -> Any:
        from optuna import distributions

        if not (span := self.range):
            return distributions.CategoricalDistribution(self.choices)
        step = span.step or 1
        if isinstance(span.low, int) and isinstance(span.high, int) and not step % 1:
            return distributions.IntDistribution(span.low, span.high, span.log, int(step))
        return distributions.FloatDistribution(span.low, span.high, span.log, span.step)

    def text(self, value: Any) -> str:
        """A drawn number has only the digits that tell a thousandth of its range."""
        if not (span := self.range) or not isinstance(value, float):
            return str(value)
        narrow = math.log10(max(abs(span.low), abs(span.high)) / (span.high - span.low))
        digits = 12 if span.step else 3 + max(0, round(narrow))
        return repr(float(min(max(float(f"{value:.{digits}g}"), span.low), span.high)))
