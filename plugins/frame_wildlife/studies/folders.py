"""The runs of a study's folder: which is whose, how each ended, and training one into its place.

Everything is kept on disk, so that any number of processes can share the folder.
"""

import json
import re
import traceback
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from itertools import count
from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout

import frame
from frame_wildlife.studies.summary import Outcome
from frame_wildlife.studies.trials import Trial

DATASETS_HELD = 4
CHANGED = "its recipe, data or plugin changed during the sweep; start the sweep again"


class StudyFolder:
    def __init__(self, out: Path, plugins: frame.Plugins) -> None:
        self.out, self.plugins = out, plugins
        self._datasets: dict[str, frame.Dataset] = {}
        self._finished: dict[str, Outcome] = {}

    def dataset(self, trial: Trial) -> frame.Dataset:
        key = data_key(trial)
        if key not in self._datasets:
            offered = {"purpose": "train", "seed": trial.split_seed, "fitted": None, "seen": None}
            try:
                dataset = frame.Registry(self.plugins).build(
                    "dataset", trial.resolved["data"], **offered
                )
            except frame.FrameError as error:
                raise frame.FrameError(f"{error} (in the variant '{trial.label}')") from error
            self._datasets = dict([*self._datasets.items(), (key, dataset)][-DATASETS_HELD:])
        return self._datasets[key]

    def outcome(self, trial: Trial, afresh: bool = False) -> Outcome:
        """A finished run is judged once, unless `afresh`."""
        earlier = self._finished.get(str(trial))
        if earlier and not afresh:
            return earlier
        if folder := self._holder(trial, finished=True):
            outcome = _read(trial, folder, self.out)
            empty = outcome.status == "finished" and not outcome.metrics
            if empty and self.dataset(trial).splits().keys() - {"train"}:
                outcome = Outcome(trial, "failed", error=f"nothing was scored; see {folder}")
            self._finished[str(trial)] = outcome
            return outcome
        if earlier:
            return Outcome(trial, "failed", error=CHANGED)
        try:
            return Outcome(trial, "failed", error=self._failure(trial).read_text(encoding="utf-8"))
        except FileNotFoundError:
            return Outcome(trial, "waiting")

    def train(self, trial: Trial, nproc: int) -> None:
        """Train, or go on training. A signal is a SystemExit, and so is no failure."""
        # Trials whose names collide share this lock, and so cannot take the same free folder.
        with self.lock(digest(self._first_choice(trial).relative_to(self.out).as_posix())):
            try:
                frame.run(
                    trial.variant.recipe,
                    [*trial.overrides, *_titles(trial)],
                    data=trial.data,
                    profile=trial.profile,
                    out=(folder := self._holder(trial) or self._free(trial)),
                    resume=True,
                    nproc=nproc,
                    plugins=self.plugins,
                )
                if not self._holds(folder, trial):
                    raise frame.FrameError(CHANGED)
            except Exception as error:
                plain = isinstance(error, frame.FrameError)
                frame.note(f"{trial} failed: {error if plain else traceback.format_exc()}")
                self.fail(trial, str(error) if plain else f"{type(error).__name__}: {error}")

    def tabulated(self) -> set[tuple[str, int]]:
        """The label and seed of each finished run in the folder's tables."""
        try:
            rows = pd.read_csv(self.out / "results.csv", dtype=str, keep_default_na=False)
            rows = rows[rows["status"] == "finished"]
            return set(
                zip(map(frame.unguard, rows["variant"]), map(int, rows["seed"]), strict=True)
            )
        except (OSError, ValueError, KeyError):
            return set()

    def fail(self, trial: Trial, reason: str) -> None:
        frame.write_text(self._failure(trial), reason)

    def forgive(self, trial: Trial) -> None:
        self._failure(trial).unlink(missing_ok=True)

    @contextmanager
    def lock(self, name: str, wait: bool = True) -> Iterator[None]:
        lock = FileLock(self.out / ".sweep" / f"{name}.lock", timeout=-1 if wait else 0)
        try:
            lock.acquire()
        except Timeout as error:
            raise frame.FrameError(f"another sweep is writing to {self.out}") from error
        except OSError as error:
            raise frame.FrameError(f"cannot write to {self.out}: {error.strerror}") from error
        try:
            yield
        finally:
            lock.release()

    def _failure(self, trial: Trial) -> Path:
        return self.out / ".sweep" / f"{digest(json.dumps([str(trial), trial.resolved]))}.failed"

    def _first_choice(self, trial: Trial, label: str = "") -> Path:
        names = (trial.data_name, label or trial.label, trial.fold and f"fold {trial.fold}")
        return self.out.joinpath("runs", *map(slug, filter(None, names)), f"seed-{trial.seed}")

    def _holder(self, trial: Trial, finished: bool = False) -> Path | None:
        """The folder with this recipe's run, on this data and with these plugins."""
        for label in dict.fromkeys([trial.label, trial.label_alone]):  # A study may have grown.
            first = self._first_choice(trial, label)
            for folder in sorted([first, *first.parent.glob(f"{first.name}-v*")]):
                if (_is_finished(folder, trial) or not finished) and self._holds(folder, trial):
                    return folder
        return None

    def _holds(self, folder: Path, trial: Trial) -> bool:
        return folder.is_dir() and not frame.run_changes(
            folder, trial.resolved, self.dataset(trial), self.plugins
        )

    def _free(self, trial: Trial) -> Path:
        first = self._first_choice(trial)
        folders = (first.with_name(f"{first.name}-v{n}") if n > 1 else first for n in count(1))
        return next(each for each in folders if not (each.is_file() or any(each.glob("[!.]*"))))


@dataclass(frozen=True)
class Training:
    """A trial as a job for another process."""

    out: Path
    plugins: frame.Plugins
    trial: Trial
    nproc: int

    def __str__(self) -> str:
        return str(self.trial)

    def __call__(self) -> None:
        frame.note(f"Training {self}")
        StudyFolder(self.out, self.plugins).train(self.trial, self.nproc)

    def died(self, reason: str) -> None:
        StudyFolder(self.out, self.plugins).fail(self.trial, reason)


def data_key(trial: Trial) -> str:
    return json.dumps([trial.resolved["data"], trial.split_seed])


def _is_finished(folder: Path, trial: Trial) -> bool:
    """A run lists its files once its observers are done. Older runs end with their report."""
    observed = any((folder / name).exists() for name in ("files.txt", "report.html"))
    return (folder / "metrics.json").exists() and (observed or not trial.resolved["observers"])


def _titles(trial: Trial) -> list[str]:
    """Each observer with an empty option `title` is given the trial's."""
    title = json.dumps(
        f"{trial}{f' ({trial.profile})' if trial.profile else ''}", ensure_ascii=False
    )
    observers = trial.resolved["observers"].items()
    return [f"observers.{name}.title={title}" for name, o in observers if o.get("title") == ""]


def _read(trial: Trial, folder: Path, out: Path) -> Outcome:
    try:
        splits = json.loads((folder / "metrics.json").read_bytes())
        parameters = json.loads((folder / "model.json").read_bytes())["parameters"]
        seconds = float(pd.read_csv(folder / "history.csv")["seconds"].sum())
    except (OSError, ValueError, KeyError) as error:
        reason = f"{folder} is damaged ({error}); move it away to train it again"
        return Outcome(trial, "failed", error=reason)
    metrics = {f"{split}.{name}": v for split, each in splits.items() for name, v in each.items()}
    return Outcome(
        trial, "finished", metrics, parameters, seconds, folder.relative_to(out).as_posix()
    )


def digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:20]


def slug(name: str) -> str:
    """Safe on any file system. Names that collide still get their own runs, by their recipes."""
    words = re.findall(r"\w+(?:\.\d+)?", unicodedata.normalize("NFKC", name).lower())
    text = "-".join(words).encode()[:120].decode(errors="ignore").rstrip(".") or "variant"
    return f"{text}-" if re.fullmatch(r"(con|prn|aux|nul|com\d|lpt\d)", text) else text
