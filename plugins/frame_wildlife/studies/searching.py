"""`frame search`: choose each variant's values on `val`, and then sweep the winners over seeds."""

import json
import shutil
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from optuna.trial import FrozenTrial, TrialState

import frame
from frame_wildlife.studies import findings
from frame_wildlife.studies.contests import Attempt, Contest
from frame_wildlife.studies.folders import StudyFolder, digest, slug
from frame_wildlife.studies.outputs import check_outputs
from frame_wildlife.studies.running import Sweep
from frame_wildlife.studies.space import Axis
from frame_wildlife.studies.study import FOLD, Setting, Study, Variant, read_study
from frame_wildlife.studies.trials import MAX_RUNS, Trial
from frame_wildlife.studies.vetting import require_val, vetted
from frame_wildlife.studies.workers import in_parallel, require_jobs

TRIALS_FILE, TRIALS_START = "trials.csv", rb"variant,trial,status,score,value,epochs,best,"


class Searched(NamedTuple):
    winners: dict[str, dict[str, Any]]
    """Each variant's chosen values, by key."""
    trials: pd.DataFrame
    """As trials.csv."""
    results: pd.DataFrame
    """As results.csv: the winners' runs."""
    table: str
    """As table.md."""
    failures: int
    """Among the winners' runs."""


def search(
    study: str | Path | Mapping[str, Any],
    overrides: frame.Overrides = (),
    *,
    trials: int,
    out: str | Path,
    data: str | Path | None = None,
    profile: str | None = None,
    seeds: Sequence[int] = (),
    jobs: int = 1,
    budget: str | None = None,
    plugins: frame.Plugins = (),
    overwrite: bool = False,
) -> Searched:
    """Give each variant so many `trials`, and train the best of each with every seed.

    The trials have the study's first seed. The winners keep its split, since another split could
    put into `test` what they were chosen on. Called again, it goes on where it was.
    """
    if not 1 <= trials <= MAX_RUNS:
        raise frame.FrameError(f"--trials {trials}: expected a number from 1 to {MAX_RUNS:,}")
    plugins = list(frame.Registry(plugins).sources)
    require_jobs(jobs, plugins)
    whole, folder = read_study(study, plugins), StudyFolder(Path(out), plugins)
    plain = replace(whole, variants=[each._replace(space={}) for each in whole.variants])
    given: dict[str, Any] = {"data": data, "profile": profile, "plugins": plugins}
    first, *_ = every = [whole.seeds[0], *seeds]  # So that a wrong one is refused now.
    planned = Sweep(plain, overrides, seeds=every, budget=budget, **given).trials
    runs = [run for run in planned if run.seed == first]
    contests = list(_contests(whole, runs, folder))
    inputs = {file for run in runs for file in folder.dataset(run).input_files()}
    check_outputs(folder.out, inputs, overwrite)
    frame.check_output(folder.out / TRIALS_FILE, TRIALS_START, inputs=inputs, overwrite=overwrite)
    with folder.lock("search", wait=False):
        _hold(contests, trials, jobs, folder.out / TRIALS_FILE)
        best = {contest.label: _chosen(contest, trials) for contest in contests}
        final = _of_winners(whole, contests, best)
        appendix = findings.appendix(contests, trials)
        swept = Sweep(final, seeds=seeds, **given).run(out, jobs, 1, overwrite, appendix)
    winners = {name: {k: json.loads(v) for k, v in own.items()} for name, own in best.items()}
    return Searched(winners, findings.table(contests, trials), *swept)


def _contests(study: Study, runs: list[Trial], folder: StudyFolder) -> Iterator[Contest]:
    """One for each row of the tables."""
    spaces = {variant.name: variant.space for variant in study.variants}
    rows: dict[str, list[Trial]] = {}
    for run in runs:
        rows.setdefault(run.label, []).append(run)
    score = _score(study)
    for label, own in rows.items():
        if not spaces[own[0].variant.name]:
            raise frame.FrameError(
                f"{own[0].variant.place}: '{label}' has no keys under `search`. List some, such as"
                " `search: {train.optimizer.lr: {low: 1e-4, high: 1e-2, log: true}}`, since a"
                " comparison is fair only if each variant is tuned."
            )
        require_val(own[0], folder)
        space = vetted(spaces[own[0].variant.name], own[0], study, folder)
        choosing = (score, study.lower_is_better, study.stop_early)
        place = f"runs/{slug(label)}/search-{_identity(own, space, choosing, folder)}"
        yield Contest(own, space, *choosing, folder.out / place, folder.plugins)


def _score(study: Study) -> str | None:
    """`choose_by`, or else the first of `metrics` as `val` has it."""
    if study.choose_by:
        split, dot, name = study.choose_by.partition(".")
        if dot and split == "test":
            raise frame.FrameError(
                f"{study.source}: choose_by: only `val` may choose; write val.{name}"
            )
        return study.choose_by.removeprefix("val.")
    name = "".join(study.metrics[:1]).partition(".")[2]
    return name if name and not set(name) & set("*?[") else None


def _identity(runs: list[Trial], space: dict[str, Axis], rest: Any, folder: StudyFolder) -> str:
    """Trials count only as long as what they tried is the same. Moving the data changes nothing."""
    free, recipes = dict.fromkeys(("workers", "device", "checkpoint_minutes")), []
    for run in runs:
        data = run.resolved["data"] | {"path": folder.dataset(run).fingerprint()}
        own = {"data": data, "train": run.resolved["train"] | free}
        recipes.append(run.resolved | own | {"observers": None, "sized_for": None})
    axes = {key: [axis.range and dict(axis.range), axis.choices] for key, axis in space.items()}
    code = [plugin.code for plugin in frame.Registry(folder.plugins).plugins if plugin.code]
    return digest(json.dumps([recipes, axes, rest, code]))[:8]


def _hold(contests: list[Contest], trials: int, jobs: int, file: Path) -> None:
    """The variants take turns, so that a search that is stopped has tried each as much."""
    while work := [job for contest in contests for job in _left(contest, trials)]:
        work.sort(key=lambda job: job.number)
        with closing(in_parallel(work, jobs) if jobs > 1 else _in_turn(work)) as ended:
            for job in ended:
                frame.write_table(findings.table(contests, trials), file)
                _require_sound(job.contest.trials())
    frame.write_table(findings.table(contests, trials), file)


def _in_turn(work: list[Attempt]) -> Generator[Attempt, None, None]:
    for job in work:
        job()
        yield job


def _chosen(contest: Contest, trials: int) -> dict[str, str]:
    if best := findings.winner(contest, trials):
        return contest.values(best)
    reason = contest.trials()[0].user_attrs.get("error", "it was stopped early")
    if not findings.winner(contest, MAX_RUNS):
        shutil.rmtree(contest.folder)  # So that the same command tries them again.
    raise frame.FrameError(f"every trial of '{contest.label}' failed. The first said: {reason}")


def _require_sound(known: list[FrozenTrial]) -> None:
    """Raise for a fault that every trial would have."""
    for trial in (each for each in known if each.state == TrialState.FAIL):
        raise frame.FrameError(trial.user_attrs["error"])


def _left(contest: Contest, trials: int) -> list[Attempt]:
    _require_sound(known := contest.trials())
    untried = contest.untried(known, trials)
    total = trials if untried is None else min(trials, len(known) + len(untried))
    ended = {each.number for each in known if each.state.is_finished()}
    return [Attempt(contest, number, total) for number in range(total) if number not in ended]


def _of_winners(study: Study, contests: list[Contest], best: dict[str, dict[str, str]]) -> Study:
    variants, folds = [], {key: values for key, values in study.grid.items() if key == FOLD}
    for contest in contests:
        run = contest.runs[0]
        pairs = [text.partition("=")[::2] for text in run.overrides]
        pairs = [pair for pair in pairs if pair[0] not in ("seed", *folds)]
        pairs += [*best[contest.label].items(), ("split_seed", str(run.split_seed))]
        settings = [Setting(key, text, run.variant.place) for key, text in pairs]
        variants.append(Variant(contest.label, run.variant.recipe, settings, run.variant.place))
    return replace(study, shared=[], variants=variants, grid=folds, several=True)
