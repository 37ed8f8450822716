"""`--jobs`: processes that each do one job at a time, and that end when the sweep does.

They are fresh interpreters, since multiprocessing would run the caller's script again, and a fork
would inherit its threads and its GPU. The pickles pass only between a sweep and its own workers.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Generator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import IO, Protocol, TypeVar

import frame


class Job(Protocol):
    """It keeps its result on disk, and can be pickled."""

    def __call__(self) -> None: ...

    def died(self, reason: str) -> None:
        """Called in the parent, where the job's process has ended before the job did."""


J = TypeVar("J", bound=Job)


def require_jobs(jobs: int, plugins: frame.Plugins) -> None:
    if jobs < 1:
        raise frame.FrameError(f"--jobs {jobs}: expected 1 or more")
    if jobs > 1 and not all(isinstance(each, str | os.PathLike) for each in plugins):
        raise frame.FrameError(
            "several jobs are several processes, which take plugins only as files;"
            " give the plugin's .py file, or jobs=1"
        )


def in_parallel(work: list[J], jobs: int, nproc: int = 1) -> Generator[J, None, None]:
    """Yield each job as it ends. A worker that dies is replaced."""
    import torch

    gpus, threads = torch.cuda.device_count(), frame.thread_count()
    shares = environments(min(jobs, len(work)), nproc, gpus, threads, os.environ)
    workers = [_Worker(environment) for environment in shares]
    idle: SimpleQueue[_Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def train(job: J) -> J:
        worker = idle.get()
        try:
            if reason := worker.train(pickle.dumps(pickle.dumps(job))):
                frame.note(f"{job} failed: {reason}")
                job.died(reason)
        finally:
            idle.put(worker)
        return job

    pool = ThreadPoolExecutor(len(workers))
    try:
        yield from (done.result() for done in as_completed([pool.submit(train, j) for j in work]))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.dismiss()
        pool.shutdown()
        for worker in workers:
            if worker.process:
                worker.process.wait()


def environments(
    jobs: int, nproc: int, gpus: int, threads: int, environment: Mapping[str, str]
) -> list[dict[str, str]]:
    """Each job's variables: a share of the threads unless they are set, and the GPUs in turn."""
    visible = environment.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(gpus)))).split(",")
    shares = []
    for job in range(jobs):
        own = {"OMP_NUM_THREADS": str(max(1, threads // (jobs * nproc))), **environment}
        if gpus:
            turns = range(job * nproc, job * nproc + min(nproc, gpus))
            own["CUDA_VISIBLE_DEVICES"] = ",".join(visible[turn % gpus] for turn in turns)
        shares.append(own)
    return shares


class _Worker:
    def __init__(self, environment: dict[str, str]) -> None:
        self.environment, self.dismissed = environment, False
        self.process: subprocess.Popen[bytes] | None = None

    def train(self, job: bytes) -> str:
        """Why the process ended, if it did."""
        if self.dismissed:
            return ""
        if self.process is None or self.process.poll() is not None:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=self.environment,
                start_new_session=True,  # Ctrl-C reaches the sweep alone, which then dismisses all.
            )
            Thread(target=_relay, args=[self.process.stderr], daemon=True).start()
        assert self.process.stdin and self.process.stdout
        with suppress(OSError, ValueError):
            self.process.stdin.write(job)
            self.process.stdin.flush()
        if self.dismissed:
            self.dismiss()
        if self.process.stdout.read(1) or self.dismissed:
            return ""
        return f"its process ended with status {self.process.wait()}; start the sweep again"

    def dismiss(self) -> None:
        self.dismissed = True
        if self.process and self.process.stdin:
            with suppress(OSError):
                self.process.stdin.close()


def _relay(said: IO[bytes]) -> None:
    """Whole lines, which reach a notebook too. A pipe gets no bars to overwrite each other."""
    for line in said:
        frame.note(line.decode(errors="replace").rstrip())


def _serve() -> None:
    """Train what arrives, and answer each with a byte. The input's end is a SIGTERM."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.dup(1)
    os.dup2(2, 1)  # What a plugin prints is no reply.
    jobs: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        try:
            while requests.peek(1):
                jobs.put(pickle.load(requests))
        finally:
            signal.raise_signal(signal.SIGTERM)

    Thread(target=listen, daemon=True).start()
    while True:
        pickle.loads(jobs.get())()  # Not by the listener, which must not wait for an import.
        os.write(replies, b".")


if __name__ == "__main__":
    _serve()
