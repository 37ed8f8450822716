"""Reading a user's JSON file, with an error that names the file and what it lacks."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import frame


@contextmanager
def reading_json(file: Path, kind: str) -> Iterator[Any]:
    """Yield the content. A key or type that the block finds wrong is reported as the file's."""
    try:
        content = json.loads(file.read_bytes())
    except OSError as error:
        raise frame.FrameError(f"cannot read {file}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise frame.FrameError(f"{file} is not valid JSON: {error}") from error
    try:
        yield content
    except KeyError as error:
        raise frame.FrameError(f"{file} is not {kind}: an entry lacks {error}") from error
    except (TypeError, ValueError, IndexError, AttributeError) as error:
        raise frame.FrameError(f"{file} is not {kind}: {error}") from error
