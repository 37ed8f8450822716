"""The one long job that a study may have under way. The catalogue remembers it, and each job keeps
what it has done, so one that was cut off goes on from there."""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import pydantic

import frame
from frame_wildlife.review import worker
from frame_wildlife.review.desk import Opener, open_desk
from frame_wildlife.review.jobs import JOBS, Job

SETTING = "work"
MOST_NOTES = 200
DIED = "The work ended with no result. The computer may have run out of memory."


class Work:
    """Its status has the `job`, a `state` of running, stopped, failed or done, `progress`, `notes`,
    and a `result` or an `error`."""

    def __init__(self, opener: Opener) -> None:
        self._opener, self._lock = opener, threading.Lock()
        self._process: subprocess.Popen[str] | None = None
        self._listener: threading.Thread | None = None
        self._status: dict[str, Any] = {}
        self._ended_as: str | None = None

    @property
    def running(self) -> bool:
        return self._listener is not None and self._listener.is_alive()

    def status(self) -> dict[str, Any]:
        if self.running:
            return self._status | {"state": "running"}
        with self._opener() as store:
            kept = store.setting(SETTING, {})
        # Its end could not be written down, or it is another copy of the app that runs it.
        return kept | {"state": "stopped"} if kept.get("state") == "running" else kept

    def start(self, job: Job) -> None:
        with self._lock, self._opener() as store:
            if self.running:
                raise frame.FrameError("Other work is under way. Wait for it, or stop it.")
            self._status = {"job": job.model_dump(), "state": "running", "notes": []}
            store.keep_setting(SETTING, self._status)
            self._ended_as, file = None, store.file.absolute()
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", worker.__name__, file, json.dumps(job.model_dump())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                text=True,
                errors="replace",
                env=os.environ | worker.BARS,
                start_new_session=True,
            )
            self._listener = threading.Thread(
                target=self._listen, args=[self._process, file], daemon=True
            )
            self._listener.start()

    def go_on(self) -> None:
        """With the job that was running when the app last ended, if there is one."""
        with self._opener() as store:
            kept = store.setting(SETTING, {}) if store.writable() else {}
        if kept.get("state") == "running" and not self.running:
            with suppress(pydantic.ValidationError):  # Another release may have started it.
                self.start(JOBS.validate_python(kept.get("job")))

    def stop(self) -> None:
        self._end("stopped")

    def leave(self) -> None:
        """The app is ending, and the job is to go on at its next start."""
        self._end("running")

    def _end(self, state: str) -> None:
        with self._lock:
            if self._process and self._listener and self.running:
                self._ended_as = state
                with suppress(ProcessLookupError):
                    if sys.platform == "win32":
                        self._process.kill()
                    else:  # With R, or the processes that load photos.
                        os.killpg(self._process.pid, signal.SIGKILL)
                self._listener.join(timeout=30)

    def _listen(self, process: subprocess.Popen[str], file: Path) -> None:
        with process:
            for line in process.stdout or ():
                with suppress(ValueError, TypeError):  # A library may print what it likes.
                    self._hear(dict(json.loads(line)))
        status = {key: value for key, value in self._status.items() if key != "progress"}
        if "result" in status:
            status["state"] = "done"
        elif self._ended_as:
            status["state"] = self._ended_as
        else:
            status = {"error": DIED} | status | {"state": "failed"}
        with suppress(frame.FrameError), open_desk(file) as store:
            store.keep_setting(SETTING, status)

    def _hear(self, message: dict[str, Any]) -> None:
        if (note := message.pop("note", None)) and note not in self._status["notes"]:
            message["notes"] = [*self._status["notes"], note][:MOST_NOTES]
        self._status = self._status | message
