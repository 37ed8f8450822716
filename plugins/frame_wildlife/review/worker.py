"""One long job in a process of its own, so that it can be stopped at any moment.

It is given a catalogue and a job, and writes a line of JSON for each thing that a terminal would
show: a `note`, the `progress` of a bar, and at last the `result` or an `error`.
"""

import io
import json
import os
import re
import sys
from pathlib import Path
from typing import TextIO

import frame
from frame_wildlife.review.jobs import JOBS
from frame_wildlife.review.wording import without_commands

BARS = {"TQDM_BAR_FORMAT": "\x1f{desc}\x1f{n_fmt}\x1f{total_fmt}\x1f"}
"""For the process's environment: tqdm's own way to give every bar another form."""
_BAR = re.compile("\x1f(.*?)\x1f(\\d+)\x1f(\\d*).*?\x1f")
_CURSOR = re.compile("\x1b\\[[\\d;?]*[A-Za-z]")


class Screen(io.TextIOBase):
    """Stands for the terminal."""

    def __init__(self, pipe: TextIO) -> None:
        self._pipe, self._line = pipe, ""

    def isatty(self) -> bool:
        return True

    def write(self, text: str) -> int:
        if bar := _BAR.search(text):
            self.send(progress=[bar[1].strip(": "), int(bar[2]), int(bar[3] or 0)])
        elif "\r" not in text:
            self._line += _CURSOR.sub("", text)
            if self._line.endswith("\n"):
                if self._line.strip():
                    self.send(note=without_commands(self._line.strip()))
                self._line = ""
        return len(text)

    def send(self, **message: object) -> None:
        try:
            print(json.dumps(message), file=self._pipe, flush=True)
        except OSError:  # The app is gone. It starts this job again when it is back.
            os._exit(1)


def main(file: str, job: str) -> None:
    screen, errors = Screen(sys.stdout), sys.stderr
    sys.stdout = sys.stderr = screen
    try:
        screen.send(result=JOBS.validate_json(job).run(Path(file)))
    except frame.FrameError as error:
        screen.send(error=str(error))
    except OSError as error:
        screen.send(error=f"{error.filename or 'a file'}: {error.strerror or error}")
    finally:
        sys.stderr = errors  # For the traceback of a fault in frame itself.


if __name__ == "__main__":
    main(*sys.argv[1:])
