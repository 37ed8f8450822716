"""One variant's trials in a search: Optuna's journal of them, and training one to its end.

All is on disk, so any process can take up any trial, also one that a killed process had begun.
"""

import math
import os
import traceback
import warnings
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

import optuna
import pandas as pd
from filelock import FileLock
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend
from optuna.trial import FrozenTrial, TrialState

import frame
from frame_wildlife.studies.space import Axis
from frame_wildlife.studies.trials import Trial

NAME = "search"
RANDOM_TRIALS, TRIALS_BEFORE_STOPPING = 6, 4
STEPS_OF_A_FOLD = 1_000_000


@dataclass(frozen=True)
class Contest:
    runs: list[Trial]
    """What a trial trains before its own values are added: one run, or one for each fold."""
    space: dict[str, Axis]
    score: str | None
    """The name of a score of `val`. None stands for the evaluator's first."""
    lower_is_better: list[str]
    stop_early: bool
    folder: Path
    plugins: frame.Plugins

    @property
    def label(self) -> str:
        return self.runs[0].label

    def untried(self, known: list[FrozenTrial], trials: int) -> list[dict[str, str]] | None:
        """Where so many trials can try every combination, those left. Optuna would repeat some."""
        choices = [axis.choices for axis in self.space.values()]
        if not 0 < math.prod(map(len, choices)) <= trials:
            return None
        had = [each.system_attrs.get("fixed_params") or each.params for each in known]
        every = (dict(zip(self.space, each, strict=True)) for each in product(*choices))
        return [each for each in every if each not in had]

    def trials(self) -> list[FrozenTrial]:
        return self.open()[0].trials if self.folder.exists() else []

    def values(self, trial: FrozenTrial) -> dict[str, str]:
        """As they would be typed after `key=`."""
        return {
            k: axis.text(trial.params[k]) for k, axis in self.space.items() if k in trial.params
        }

    def sign(self, score: str) -> int:
        """Optuna is told to maximise, since the score's name may be known only after a trial."""
        return -1 if any(fnmatchcase(f"val.{score}", p) for p in self.lower_is_better) else 1

    def open(self, number: int = 0) -> tuple[optuna.Study, JournalStorage]:
        """A trial's draws depend on its number and on the trials before it, and not on a stop."""
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.folder.mkdir(parents=True, exist_ok=True)
        # Optuna's own lock would outlive a process that is killed.
        lock: Any = FileLock(self.folder / ".journal.lock")
        with lock:
            storage = _storage(self.folder / "journal.log", lock)
            if not storage.get_all_studies():
                optuna.create_study(storage=storage, study_name=NAME, direction="maximize")
        seed = hash((self.runs[0].seed, number)) % 2**32
        study = optuna.load_study(
            storage=storage,
            sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=RANDOM_TRIALS),
            pruner=optuna.pruners.MedianPruner(TRIALS_BEFORE_STOPPING),
            study_name=NAME,
        )
        return study, storage


def _storage(journal: Path, lock: Any) -> JournalStorage:
    """A full disk can leave half a line, which Optuna would then write on from."""
    written = journal.read_bytes() if journal.exists() else b""
    if (whole := written.rfind(b"\n") + 1) < len(written):
        os.truncate(journal, whole)
    try:
        return JournalStorage(JournalFileBackend(str(journal), lock))
    except (ValueError, LookupError, TypeError) as error:
        raise frame.FrameError(
            f"{journal} is damaged ({error}); move its folder away to search this variant again"
        ) from error


@dataclass(frozen=True)
class Attempt:
    """Trial `number` of `total`, as a job. One that fails is pruned, so that Optuna shuns it.

    The state FAIL is kept for a fault of the search itself, which no other trial would escape.
    """

    contest: Contest
    number: int
    total: int

    def __str__(self) -> str:
        return f"{self.contest.label}, trial {self.number + 1} of {self.total}"

    def __call__(self) -> None:
        study, trial = self._trial()
        # A worker of a search that was killed may still be saving this trial.
        with FileLock(self.contest.folder / f".{self.number}.lock"):
            if study.trials[self.number].state.is_finished():
                return
            chosen = [f"{key}={text}" for key, text in self._draw(trial).items()]
            frame.note(f"{self}: {' '.join(chosen)}")
            try:
                scores = [self._train(trial, at, chosen) for at in range(len(self.contest.runs))]
                study.tell(trial, fmean(scores))
            except _Poor:
                frame.note(f"{self} is below the median of the trials before it, and is stopped.")
                study.tell(trial, state=TrialState.PRUNED)
            except Exception as error:
                plain = isinstance(error, frame.FrameError)
                frame.note(f"{self} failed: {error if plain else traceback.format_exc()}")
                trial.set_user_attr("error", str(error) if plain else repr(error))
                fatal = isinstance(error, _NoSuchScore)
                study.tell(trial, state=TrialState.FAIL if fatal else TrialState.PRUNED)
            for weights in self._folder.rglob("*.safetensors"):
                weights.unlink()

    def died(self, reason: str) -> None:
        """The first time may have been chance, so the trial is then left to be taken up again."""
        study, trial = self._trial()
        if not study.trials[self.number].state.is_finished():
            again = trial.user_attrs.get("died")
            trial.set_user_attr("error" if again else "died", reason)
            if again:
                study.tell(trial, state=TrialState.PRUNED)

    @property
    def _folder(self) -> Path:
        return self.contest.folder / f"trial-{self.number + 1}"

    def _trial(self) -> tuple[optuna.Study, optuna.Trial]:
        contest = self.contest
        study, storage = contest.open(self.number)
        with FileLock(contest.folder / ".ask.lock"):
            while len(known := study.get_trials(deepcopy=False)) <= self.number:
                untried = contest.untried(known, self.total)
                study.enqueue_trial(untried[0] if untried else {})
            while study.get_trials(deepcopy=False, states=[TrialState.WAITING]):
                study.ask()
        key = storage.get_trial_id_from_study_id_trial_number(
            storage.get_study_id_from_name(NAME), self.number
        )
        return study, optuna.Trial(study, key)

    def _draw(self, trial: optuna.Trial) -> dict[str, str]:
        """A trial that has drawn a key's value before gets the same again."""
        space, drawn = self.contest.space, dict[str, Any]()
        for key, axis in space.items():
            kind = axis.distribution()
            if isinstance(kind, CategoricalDistribution):
                drawn[key] = trial.suggest_categorical(key, kind.choices)
            elif isinstance(kind, IntDistribution):
                drawn[key] = trial.suggest_int(
                    key, kind.low, kind.high, step=kind.step, log=kind.log
                )
            elif isinstance(kind, FloatDistribution):
                drawn[key] = trial.suggest_float(
                    key, kind.low, kind.high, step=kind.step, log=kind.log
                )
        return {key: space[key].text(value) for key, value in drawn.items()}

    def _train(self, trial: optuna.Trial, fold: int, chosen: list[str]) -> float:
        """The run scores `val` alone, and has no observer, since a report would read `test`."""
        contest, run = self.contest, self.contest.runs[fold]
        watch = _Watch(contest, trial, fold)
        validates = contest.stop_early and not run.resolved["train"]["validate_every"]
        blind = ["train.score_only=val", "observers=null", *["train.validate_every=1"] * validates]
        trained = frame.run(
            run.variant.recipe,
            [*run.overrides, *chosen, *blind],
            data=run.data,
            profile=run.profile,
            out=self._folder / f"fold-{fold + 1}" if contest.runs[1:] else self._folder,
            resume=True,
            plugins=[*contest.plugins, watch],
        )
        if not math.isfinite(score := watch.signed(trained.metrics["val"])):
            raise frame.FrameError(f"its score is {score}")
        return score


class _Poor(BaseException):
    """No `Exception`, since a run goes on past those of its observers."""


class _NoSuchScore(frame.FrameError):
    pass


class _Watch:
    """A plugin that tells Optuna each epoch's score, and stops the run if Optuna says so."""

    def __init__(self, contest: Contest, trial: optuna.Trial, fold: int) -> None:
        self.contest, self.trial, self.fold, self.epochs = contest, trial, fold, 0

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return object, ()  # A loader's worker is sent the plugins, and hears no event.

    def signed(self, scores: dict[str, float]) -> float:
        name = self.contest.score or next(iter(scores))
        if name not in scores:
            hint = frame.suggest(name, scores)
            raise _NoSuchScore(f"choose_by: 'val' has no score '{name}'; {hint}")
        if "score" not in self.trial.user_attrs:
            self.trial.set_user_attr("score", name)
        return self.contest.sign(name) * scores[name]

    def frame_event(self, event: frame.Event) -> None:
        if event.name == "started":
            train, stages = event.values["train"], event.values["stages"].values() or [{}]
            self.epochs = sum(stage.get("epochs", train["epochs"]) for stage in stages)
        if event.name != "epoch" or not self.contest.stop_early:
            return
        # From the file, since a kill may have come between an epoch's end and its report.
        history = pd.read_csv(event.folder / "history.csv")
        scores = history.filter(regex=r"^val\.").rename(columns=lambda name: name[len("val.") :])
        if (name := self.contest.score or next(iter(scores), "")) not in scores:
            return
        with warnings.catch_warnings(action="ignore"):  # Optuna passes over a step that it has.
            for row, score in scores[name].dropna().items():
                self.trial.report(self.signed({name: score}), self.fold * STEPS_OF_A_FOLD + row + 1)
        # The first third says too little, since a rate may still be warming up.
        if self.epochs / 3 <= len(history) < self.epochs and self.trial.should_prune():
            raise _Poor
