"""Training a study's trials in turn, with the tables brought up to date after each."""

import json
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

import frame
from frame_plugins.studies.folders import folder_for, is_finished
from frame_plugins.studies.report import html
from frame_plugins.studies.study import Study
from frame_plugins.studies.summary import Outcome, Results
from frame_plugins.studies.tables import latex, markdown
from frame_plugins.studies.trials import Trial

RECORD = "sweep.json"
OUTPUTS = ("results.csv", "summary.csv", "table.md", "table.tex", "report.html")


class Sweep:
    """Opens all the data first, to find its faults early and to tell whether it has changed."""

    def __init__(self, study: Study, trials: list[Trial], plugins: Sequence[Path]) -> None:
        self.study, self.trials, self.plugins = study, trials, plugins
        registry = frame.Registry(plugins)
        self._fingerprints: dict[str, str] = {}
        for trial in {_data_key(trial): trial for trial in reversed(trials)}.values():
            offered = {"purpose": "train", "seed": trial.seed, "fitted": None, "seen": None}
            try:
                dataset = registry.build("dataset", trial.resolved["data"], **offered)
            except frame.FrameError as error:
                raise frame.FrameError(f"{error} (in the variant '{trial.label}')") from error
            self._fingerprints[_data_key(trial)] = dataset.fingerprint()

    def listing(self, out: Path | None) -> str:
        lines = [
            f"{'finished' if out and is_finished(self._folder(t, out)) else 'to train'}  {t}"
            for t in self.trials
        ]
        return "\n".join([*lines, f"{self.study.file} is valid: {len(self.trials)} runs."])

    def run(self, out: Path, nproc: int = 1) -> bool:
        """Whether every run finished. A signal is a SystemExit, and so ends the sweep."""
        if not (out / RECORD).exists() and (taken := [n for n in OUTPUTS if (out / n).exists()]):
            raise frame.FrameError(f"{out / taken[0]} is not a sweep's; give --out a new folder")
        lock = FileLock(out / ".lock", timeout=0)
        try:
            lock.acquire()
        except Timeout as error:
            raise frame.FrameError(f"another sweep is writing to {out}") from error
        except OSError as error:
            raise frame.FrameError(f"cannot write to {out}: {error.strerror}") from error
        try:
            results = self._train_all(out, nproc)
        finally:
            lock.release()
        print(markdown(results))
        print(f"Saved in {out}: {', '.join(OUTPUTS)}")
        return not results.failed

    def _train_all(self, out: Path, nproc: int) -> Results:
        record = {"format": 1, "study": str(self.study.file), "profile": self.trials[0].profile}
        _write(out / RECORD, json.dumps(record, indent=2) + "\n")
        outcomes = [_read(trial, self._folder(trial, out), out) for trial in self.trials]
        results = self._publish(outcomes, out)
        for number, trial in enumerate(self.trials):
            heading = f"Run {number + 1} of {len(self.trials)}: {trial}"
            if outcomes[number].status == "finished":
                frame.note(f"{heading}: already finished.")
                continue
            frame.note(heading)
            outcomes[number] = self._train(trial, out, nproc)
            results = self._publish(outcomes, out)
        return results

    def _train(self, trial: Trial, out: Path, nproc: int) -> Outcome:
        folder = self._folder(trial, out)
        try:
            frame.run(
                trial.variant.recipe,
                trial.overrides,
                data=trial.data,
                profile=trial.profile,
                out=folder,
                resume=True,
                nproc=nproc,
                plugins=self.plugins,
            )
        except Exception as error:
            plain = isinstance(error, frame.FrameError)
            frame.note(f"{trial} failed: {error if plain else traceback.format_exc()}")
            reason = str(error) if plain else f"{type(error).__name__}: {error}"
            return Outcome(trial, "failed", error=reason)
        if self._folder(trial, out) != folder:
            reason = "its recipe or data changed during the sweep; start the sweep again"
            return Outcome(trial, "failed", error=reason)
        return _read(trial, folder, out)

    def _folder(self, trial: Trial, out: Path) -> Path:
        return folder_for(trial, self._fingerprints[_data_key(trial)], out)

    def _publish(self, outcomes: list[Outcome], out: Path) -> Results:
        results = Results(self.study, outcomes)
        frame.write_table(results.runs(), out / "results.csv")
        frame.write_table(results.summary(), out / "summary.csv")
        for name, render in (("table.md", markdown), ("table.tex", latex), ("report.html", html)):
            _write(out / name, render(results))
        return results


def _data_key(trial: Trial) -> str:
    return json.dumps([trial.resolved["data"], trial.seed])


def _read(trial: Trial, folder: Path, out: Path) -> Outcome:
    if not is_finished(folder):
        return Outcome(trial, "waiting")
    try:
        splits: Any = json.loads((folder / "metrics.json").read_bytes())
        parameters = json.loads((folder / "model.json").read_bytes())["parameters"]
        seconds = float(pd.read_csv(folder / "history.csv")["seconds"].sum())
    except (OSError, ValueError, KeyError) as error:
        reason = f"{folder} is damaged ({error}); move it away to train it again"
        return Outcome(trial, "failed", error=reason)
    metrics = {f"{split}.{name}": v for split, each in splits.items() for name, v in each.items()}
    return Outcome(
        trial, "finished", metrics, parameters, seconds, folder.relative_to(out).as_posix()
    )


def _write(path: Path, text: str) -> None:
    with frame.atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
