"""`--nproc`: the same run as a command under torchrun, on this machine alone."""

import json
import os
import signal
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from frame.engine import Stopped
from frame.errors import FrameError
from frame.recipe import Overrides
from frame.registry import Registry

_LOOPBACK = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]


def spawn(
    nproc: int,
    recipe: str | Path,
    overrides: Overrides,
    registry: Registry,
    resume: bool,
    **flags: Any,
) -> None:
    from torch.distributed import run as torchrun
    from torch.distributed.elastic.multiprocessing.api import SignalException
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError

    if 0 < (gpus := torch.cuda.device_count()) < nproc:
        raise FrameError(f"--nproc {nproc} needs as many GPUs, and this machine has {gpus}")
    if isinstance(overrides, Mapping):
        overrides = [f"{key}={json.dumps(value, default=str)}" for key, value in overrides.items()]
    command = [*_LOOPBACK, f"--nproc-per-node={nproc}", "-m", "frame", "run", str(recipe)]
    command += [*overrides, *["--resume"] * resume, *(f"--plugin={f}" for f in registry.files)]
    command += [f"--{flag}={value}" for flag, value in flags.items() if value is not None]
    with _process_restored():
        os.environ["FRAME_WORKER"] = "1"
        os.environ.setdefault("OMP_NUM_THREADS", str(max(1, torch.get_num_threads() // nproc)))
        try:
            torchrun.run(torchrun.parse_args(command))
        except SignalException as error:
            raise Stopped(error.sigval) from None
        except ChildFailedError as error:
            number, failure = error.get_first_failure()
            raise FrameError(
                f"process {number} ended with status {failure.exitcode}, so all were stopped."
                " Mend any fault shown above, and add --resume to go on."
            ) from None


@contextmanager
def _process_restored() -> Iterator[None]:
    """torchrun expects to own its process, and leaves its variables and signal handlers behind."""
    environment = dict(os.environ)
    handlers = {number: signal.getsignal(number) for number in signal.valid_signals()}
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(environment)
        for number, handler in handlers.items():
            if signal.getsignal(number) != handler:
                signal.signal(number, handler)
