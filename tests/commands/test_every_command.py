"""Rules that every registered command keeps. A new command fails here until it is listed."""

import inspect
import resource
import shlex
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

import frame
from frame.cli.commands import COMMANDS

NEW = "photos/simulated-000"

# The command without --out, what --out names, an input of it, and the files that it writes.
WRITERS = {
    "check": (
        "baselines/context_only --profile smoke --data land",
        "o.csv",
        "land/observations.csv",
    ),
    "eval": ("sdm --data land", "o.json", "land/observations.csv"),
    "schema": ("", "o.json", None),
    "embed": ("reid photos", "o.npz", "photos/simulated-000/00.jpg"),
    "attention": ("reid --data photos", "o.png", "photos/simulated-000/00.jpg"),
    "predict": ("sdm land", "o.csv", "land/observations.csv"),
    "export": ("sdm", "o.onnx", None),
    "map": ("sdm --data land --species {species} --cell 100", "o.tif", "land/rainfall.tif"),
    "change": ("niche --future land --species {species} --cell 100", "o", None),
    "sightings": ("animals.db", "o.csv", "animals.db"),
    "identify": (f"animals.db {NEW} --matcher none", "o", None),
    "group": (f"animals.db {NEW} --matcher none", "o", None),
    "assess": ("animals.db --matcher none", "o", None),
    "sweep": ("study.yaml --profile smoke --data land", "o", None),
    "search": ("search.yaml --trials 1 --profile smoke --data land", "o", None),
    "preview": ("baselines/vit --profile smoke --data photos --count 1", "o.png", f"{NEW}/00.jpg"),
}
INTO_NEW_FOLDERS = {"run": "baselines/context_only --profile smoke --out", "new-plugin": ""}
INTO_CATALOGUES = {
    "enroll": "photos --model reid",
    "confirm": "photos/metadata.csv",
    "learn": "--budget 1m",
    "sides": "--left a.jpg",
    "reembed": "--model reid",
    "rename": "a b",
    "merge": "a b",
    **dict.fromkeys(["stations", "clock", "abundance"], ""),
    "undo": "",
    "redo": "",
    "backup": "copy.db",
    "review": "--no-browser",
    "app": "--no-browser",
}
PRINTERS = {"list", "show", "plugins", "compare", "publish"}
OVERRIDDEN = {
    "run": "baselines/context_only --profile smoke --out o",
    "show": "baselines/context_only",
    "enroll": "animals.db photos",
    "learn": "animals.db",
    **{name: f"{line} --out {out}" for name, (line, out, _) in WRITERS.items()},
}


def registered():
    return COMMANDS | {entry.name: entry.load() for entry in frame.Registry().entries("command")}


def taking(parameter):
    return [
        name for name, f in registered().items() if parameter in inspect.signature(f).parameters
    ]


def contents():
    files = (file for file in Path().rglob("*") if file.is_file())
    return {file: file.read_bytes() for file in files if "/." not in f"/{file.as_posix()}"}


@pytest.fixture
def call(cli, home):
    def run(name, line, *more):
        return cli(name, *shlex.split(line.format(species=shlex.quote(home.species))), *more)

    return run


@contextmanager
def full_disk(room):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_every_command_is_listed_here():
    assert set(registered()) == {*WRITERS, *INTO_NEW_FOLDERS, *INTO_CATALOGUES, *PRINTERS}
    assert set(taking("out")) == {*WRITERS, "run"}
    assert set(taking("overwrite")) == set(WRITERS)


@pytest.mark.parametrize("name", WRITERS)
def test_a_command_replaces_only_its_own_output(name, call):
    line, out, source = WRITERS[name]
    before = contents()
    assert (first := call(name, line, "--out", out)).code == 0, first.err
    written = {
        f: each for f, each in contents().items() if f not in before and "runs" not in f.parts
    }
    assert written and (again := call(name, line, "--out", out)).code == 0, again.err

    written = {file: file.read_bytes() for file in written}
    with full_disk(min(map(len, written.values())) // 2):
        failed = call(name, line, "--out", out)
    assert failed.code == 2 and {file: file.read_bytes() for file in written} == written

    for file, own in written.items():
        for theirs, flags in (
            (before[Path("animals.db")], ["--overwrite"]),
            (b"my,own\n1,2\n", []),
        ):
            file.write_bytes(theirs)
            refused = call(name, line, "--out", out, *flags)
            assert refused.code == 2 and file.read_bytes() == theirs, file
            assert ("--overwrite" in refused.err) != bool(flags), refused.err
        file.write_bytes(own)
    file.write_bytes(theirs)
    assert call(name, line, "--out", out, "--overwrite").code == 0
    assert file.read_bytes() != theirs

    for target in filter(None, (source, "sdm/model.safetensors", "." * bool(Path(out).suffix))):
        assert call(name, line, "--out", target, "--overwrite").code == 2, target
    del before[Path("animals.db")]  # A search keeps the photos that it has been shown.
    assert {file: file.read_bytes() for file in before} == before


@pytest.mark.parametrize("name", INTO_NEW_FOLDERS)
def test_a_command_that_fills_a_folder_takes_none_of_the_users(name, call):
    before = contents()
    for target in ("land", "study.yaml", "."):
        assert call(name, INTO_NEW_FOLDERS[name], target).code == 2
    assert contents() == before


@pytest.mark.parametrize("name", INTO_CATALOGUES)
def test_a_command_that_changes_a_catalogue_takes_no_other_file_for_one(name, call):
    shutil.copy("study.yaml", "mine.db")
    before = contents()
    assert call(name, f"mine.db {INTO_CATALOGUES[name]}").code == 2
    assert contents() == before


@pytest.mark.parametrize("name", taking("overrides"))
def test_a_misspelt_override_is_refused_with_a_suggestion(name, call):
    option = ("data.fotos=64", "'photos'") if name == "learn" else ("data.sise=64", "'size'")
    for override, meant in (("dtaa.size=64", "'data'"), option):
        result = call(name, OVERRIDDEN[name], override)
        assert result.code == 2 and f"did you mean {meant}" in result.err, result.err


@pytest.mark.parametrize(
    "name",
    sorted(set(taking("overrides")) - {"run", "check", "show", "sweep", "search", "preview"}),
)
def test_an_override_that_would_change_nothing_is_refused(name, call):
    result = call(name, OVERRIDDEN[name], "train.epochs=3")
    assert result.code == 2 and "train" in result.err


def test_an_override_of_the_model_applies_to_a_trained_run(home, call):
    assert "did you mean 'model'" in call("eval", "reid modle.nonsense=1").err
    run = frame.load("reid")
    batch = next(frame.infer(run.model, run.open("photos")))[1]
    views = [run.model.backbone(batch["rgb"].flip(axes)).detach() for axes in ((), (2, 3))]
    expected = run.model.neck.outputs((views[0] + views[1]) / 2)["embedding"].detach().numpy()
    turned = run.embed("photos", ["model.test_views=half_turn"])["embedding"]
    assert turned == pytest.approx(expected, abs=1e-5)
    assert turned != pytest.approx(run.embed("photos")["embedding"], abs=1e-5)
