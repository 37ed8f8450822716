"""Training a study's trials, with the tables brought up to date after each."""

import re
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import frame
from frame_wildlife.studies.exhibits import Appendix
from frame_wildlife.studies.folders import StudyFolder, Training, data_key
from frame_wildlife.studies.study import Study, read_study
from frame_wildlife.studies.summary import Results
from frame_wildlife.studies.trials import Trial, attempt, plan
from frame_wildlife.studies.workers import in_parallel, require_jobs

Paths = str | Path | Sequence[str | Path] | None


def sweep(
    study: str | Path | Mapping[str, Any],
    overrides: frame.Overrides = (),
    *,
    out: str | Path,
    data: Paths = None,
    profile: str | None = None,
    seeds: Sequence[int] = (),
    variants: Sequence[str] = (),
    jobs: int = 1,
    shard: str | None = None,
    nproc: int = 1,
    budget: str | None = None,
    plugins: frame.Plugins = (),
    overwrite: bool = False,
) -> pd.DataFrame:
    """Train every variant of a study with every seed, as `frame sweep` does, and give results.csv.

    `study` is a file, a shipped study's name, or a dict with a file's keys. A run that fails raises
    nothing: its row has the `status` "failed", and the `error`. A `budget` is for each run.
    """
    work = Sweep(study, overrides, data, profile, seeds, variants, shard, plugins, budget)
    return work.run(out, jobs, nproc, overwrite).results


class Swept(NamedTuple):
    results: pd.DataFrame
    table: str
    """As table.md."""
    failures: int
    """Among this shard's own trials."""


class Sweep:
    """A study whose every recipe is valid. `own` is the share of its `trials` to train here."""

    def __init__(
        self,
        study: str | Path | Mapping[str, Any] | Study,
        overrides: frame.Overrides = (),
        data: Paths = None,
        profile: str | None = None,
        seeds: Sequence[int] = (),
        variants: Sequence[str] = (),
        shard: str | None = None,
        plugins: frame.Plugins = (),
        budget: str | None = None,
    ) -> None:
        self.shard, self.shards = _parse_shard("1/1" if shard is None else shard)
        self.plugins = list(frame.Registry(plugins).sources)
        names = [variants] if isinstance(variants, str) else variants
        self._whole = study if isinstance(study, Study) else read_study(study, self.plugins)
        if any(variant.space for variant in self._whole.variants):
            raise frame.FrameError(
                f"{self._whole.source} has keys under `search`; run it with `frame search`"
            )
        self.study = self._whole.narrowed([int(seed) for seed in seeds], names)
        paths = [Path(each) for each in ([data] if isinstance(data, str | Path) else data or ())]
        self._asked = (frame.with_budget(overrides, budget), paths, profile, self.plugins)
        self.trials = plan(self.study, *self._asked)
        self.own = self.trials[self.shard - 1 :: self.shards]

    def check(self, out: str | Path | None = None) -> dict[str, bool]:
        """Open the data, and tell of each run to train whether `out` holds it finished."""
        folder = StudyFolder(Path(out or "."), self.plugins)
        finished = dict.fromkeys(map(str, self.own), False)
        for trials in _by_data(self.own):
            folder.dataset(trials[0])
            finished |= {str(t): folder.outcome(t).status == "finished" for t in trials if out}
        return finished

    def run(
        self,
        out: str | Path,
        jobs: int = 1,
        nproc: int = 1,
        overwrite: bool = False,
        appendix: Appendix | None = None,
    ) -> Swept:
        # Matplotlib is slow to load, and a refused or checked study needs none.
        from frame_wildlife.studies.outputs import check_outputs, write_outputs
        from frame_wildlife.studies.tables import markdown

        files = [Path(each) for each in self.plugins if isinstance(each, str | Path)]
        require_jobs(jobs, self.plugins)
        folder = StudyFolder(Path(out), self.plugins)
        inputs, simulated = {*files, *filter(None, [self.study.file])}, False
        check_outputs(folder.out, inputs, overwrite)
        for trials in _by_data(self.trials):
            dataset = folder.dataset(trials[0])
            inputs.update(dataset.input_files())
            simulated |= dataset.simulated
            for trial in trials:
                folder.outcome(trial)  # Judged while its data is open.
        check_outputs(folder.out, inputs, overwrite)
        shown = self._with_earlier(folder, overwrite)
        study = replace(self.study, seeds=list(dict.fromkeys(trial.seed for trial in shown)))

        def publish(afresh: bool = False) -> Results:
            with folder.lock("tables"):
                order = (trial for trials in _by_data(shown) for trial in trials)
                found = {str(trial): folder.outcome(trial, afresh) for trial in order}
                results = Results(study, [found[str(t)] for t in shown], simulated, appendix)
                write_outputs(results, folder.out)
            return results

        with folder.lock(f"shard-{self.shard}-of-{self.shards}", wait=False):
            for trial in self.own:
                folder.forgive(trial)
            results = publish()
            left = [trial for trial in self.own if folder.outcome(trial).status == "waiting"]
            if len(left) < len(self.own):
                frame.note(
                    f"{len(self.own) - len(left)} of {len(self.own)} runs are already finished."
                )
            parallel = min(jobs, len(left)) > 1
            work = [Training(folder.out, self.plugins, trial, nproc) for trial in left]
            ended = in_parallel(work, jobs, nproc) if parallel else _in_turn(folder, left, nproc)
            with closing(ended):
                for number, _ in enumerate(ended, 1):
                    results = publish(afresh=number == len(left))
        names = set(map(str, self.own))
        own = [outcome for outcome in results.outcomes if str(outcome.trial) in names]
        return Swept(
            _as_saved(results.runs()), markdown(results), sum(o.status != "finished" for o in own)
        )

    def _with_earlier(self, folder: StudyFolder, overwrite: bool) -> list[Trial]:
        """The trials for the tables: these, and those of the rest of the study that have ended."""
        if self.study == self._whole or not (folder.out / "runs").is_dir():
            return self.trials
        tabulated = folder.tabulated()
        seeds = [*self._whole.seeds, *sorted(seed for _, seed in tabulated), *self.study.seeds]
        every = attempt(replace(self._whole, seeds=list(dict.fromkeys(seeds))), *self._asked)[0]
        kept = set(map(str, self.trials))
        for trial in (each for trials in _by_data(every) for each in trials):
            with suppress(frame.FrameError):  # Its data may be gone.
                if folder.outcome(trial).status != "waiting":
                    kept.add(str(trial))
        shown = [trial for trial in every if str(trial) in kept]
        lost = tabulated - {(trial.label, trial.seed) for trial in shown}
        # A variant that has been taken out of the study is no loss.
        names = {each.name for each in self._whole.variants} | {each.label for each in every}
        for label, seed in sorted(lost) if not overwrite else ():
            if any(f"{label}, ".startswith(f"{name}, ") for name in names):
                raise frame.FrameError(
                    f"the tables in {folder.out} hold '{label}', seed {seed}, which had another"
                    " recipe, data or plugin than this command gives it, and so would be left out."
                    " Sweep the whole study, give --out another folder, or add --overwrite."
                )
        return shown if len(shown) > len(self.trials) else self.trials


def _in_turn(folder: StudyFolder, trials: list[Trial], nproc: int) -> Generator[Trial, None, None]:
    for number, trial in enumerate(trials, 1):
        frame.note(f"Run {number} of {len(trials)}: {trial}")
        folder.train(trial, nproc)
        yield trial


def _by_data(trials: list[Trial]) -> list[list[Trial]]:
    """Groups with the same data, which is slow to open and too large to hold all at once."""
    groups: dict[str, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(data_key(trial), []).append(trial)
    return list(groups.values())


def _as_saved(runs: pd.DataFrame) -> pd.DataFrame:
    """With the types that reading results.csv gives, such as numbers for a grid's values."""
    text = StringIO(runs.to_csv(index=False))
    names = {"variant": str, "data_set": str}
    return pd.read_csv(text, converters=names)


def _parse_shard(shard: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", str(shard))
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise frame.FrameError(f"--shard {shard}: expected K/N with K from 1 to N, such as 1/4")
    return int(found[1]), int(found[2])
