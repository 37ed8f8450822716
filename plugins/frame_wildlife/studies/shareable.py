"""A study's results under names that hold no path, for the files that are passed on."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from frame_wildlife.reports.redaction import Redactor
from frame_wildlife.studies.summary import Outcome, Results
from frame_wildlife.studies.trials import Trial


def shareable(results: Results, out: Path) -> Results:
    """A run's folder is named after its trial, so a trial that is renamed loses its `folder`."""
    study, trials = results.study, [each.trial for each in results.outcomes]
    data = {trial.resolved["data"].get("path") for trial in trials}
    redactor = Redactor(filter(None, [out, study.file, *data]))
    data_names = _tails({trial.data_name for trial in trials})
    labels = _distinct((trial.label for trial in trials), redactor)
    values = _distinct((value for trial in trials for value in trial.point.values()), redactor)

    def renamed(trial: Trial) -> Trial:
        recipe = trial.variant.recipe
        if isinstance(recipe, str) and Path(recipe).is_file():
            recipe = Path(recipe).name
        return replace(
            trial,
            variant=trial.variant._replace(name=redactor.name(trial.variant.name), recipe=recipe),
            label=labels[trial.label],
            point={key: values[value] for key, value in trial.point.items()},
            data_name=data_names[trial.data_name],
            overrides=[_override(each, trial, redactor) for each in trial.overrides],
        )

    def told(outcome: Outcome) -> Outcome:
        trial = renamed(outcome.trial)
        folder = outcome.folder if str(trial) == str(outcome.trial) else ""
        return replace(outcome, trial=trial, folder=folder, error=redactor.message(outcome.error))

    titled = replace(study, title=redactor.name(study.title))
    appendix = redactor.throughout(results.appendix)
    return Results(titled, [*map(told, results.outcomes)], results.simulated, appendix)


def _override(text: str, trial: Trial, redactor: Redactor) -> str:
    """A path may have been typed from the working folder, and only the recipe shows it as one."""
    key, value = text.partition("=")[0], trial.resolved
    for part in key.split("."):
        value = value.get(part, {}) if isinstance(value, dict) else {}
    if (hidden := redactor.throughout(value)) != value:
        return f"{key}={hidden}"
    return redactor.name(text)


def _distinct(texts: Iterable[str], redactor: Redactor) -> dict[str, str]:
    """Texts that differed only in their folders get a number, so that their rows stay apart."""
    shown = {text: redactor.name(text) for text in texts}
    counts = Counter(shown.values())
    return {
        text: f"{name} ({number})" if counts[name] > 1 else name
        for number, (text, name) in enumerate(shown.items(), 1)
    }


def _tails(names: Collection[str]) -> dict[str, str]:
    """Each data set's own name, with only as many folders above it as tell it from the others."""

    def tail(name: str) -> str:
        parts = name.split("/")
        ends = ("/".join(parts[-count:]) for count in range(1, len(parts)))
        others = [f"/{other}" for other in names if other != name]
        return next((end for end in ends if not any(o.endswith(f"/{end}") for o in others)), name)

    return {name: tail(name) for name in names}
