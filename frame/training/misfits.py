"""Components that are each valid, and that fail on what a recipe wires into them."""

import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import torch

from frame.contracts.errors import FrameError, suggest
from frame.training.hardware import is_out_of_memory


class Shapes(dict[str, list[int]]):
    """The shape of each tensor of a sample. Asking for one that the data lacks is a misfit."""

    def __missing__(self, key: str) -> list[int]:
        raise _NoSuchTensor(
            f"a component reads '{key}', which the data lacks; {suggest(key, self)}"
        )


class _NoSuchTensor(FrameError, KeyError):
    __str__ = FrameError.__str__  # That of KeyError adds quotes.


@contextmanager
def blaming(what: str, given: Mapping[str, torch.Tensor], advice: str) -> Iterator[None]:
    """Tell in plain words of the errors that tensors of the wrong shape or type give.

    The others, such as a TypeError, are faults in code, and keep their traceback.
    """
    try:
        yield
    except (RuntimeError, ValueError, LookupError) as error:
        if isinstance(error, FrameError) or is_out_of_memory(error):
            raise
        tensors = ", ".join(f"{key} {list(value.shape)}" for key, value in given.items())
        raise FrameError(
            f"{what} failed{tensors and ' on '}{tensors}. {advice}\n"
            f"  {type(error).__name__}: {error} ({_place(error)})"
        ) from error


def _place(error: Exception) -> str:
    """The last line outside torch, for a component's author."""
    library = Path(torch.__file__).parent
    calls = traceback.extract_tb(error.__traceback__)
    last = [call for call in calls if not Path(call.filename).is_relative_to(library)][-1]
    return f"{last.filename}:{last.lineno}"
