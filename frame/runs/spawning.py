"""`--nproc`: the same run as a command under torchrun, on this machine alone."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from frame.contracts.errors import FrameError
from frame.files.writing import write_text
from frame.files.yaml_reader import dump_yaml
from frame.registry.plugins import Registry
from frame.registry.sources import file_of
from frame.training.loop import Stopped
from frame.training.threads import thread_count

_LOOPBACK = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]


def spawn(nproc: int, recipe: dict[str, Any], registry: Registry, out: Path, resume: bool) -> None:
    from torch.distributed import run as torchrun
    from torch.distributed.elastic.multiprocessing.api import SignalException
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError

    if 0 < (gpus := torch.cuda.device_count()) < nproc:
        raise FrameError(f"--nproc {nproc} needs as many GPUs, and this machine has {gpus}")
    files = [file_of(source) for source in registry.sources]
    if None in files:
        raise FrameError("other processes cannot see a plugin that is in no file; save it as one")
    with _process_restored(), TemporaryDirectory() as scratch:
        write_text(file := Path(scratch, "recipe.yaml"), dump_yaml(recipe))
        command = [*_LOOPBACK, f"--nproc-per-node={nproc}", "-m", "frame", "run", str(file)]
        command += [f"--out={out}", *["--resume"] * resume, *(f"--plugin={f}" for f in files)]
        os.environ["FRAME_WORKER"] = "1"
        os.environ.setdefault("OMP_NUM_THREADS", str(max(1, thread_count() // nproc)))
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
