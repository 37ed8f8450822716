import os
import re
import shutil
import signal
import subprocess
import sys
from html import unescape
from pathlib import Path

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from scipy import stats

import frame
from frame_plugins.studies.plots import swept
from frame_plugins.studies.study import read_study
from frame_plugins.studies.summary import Outcome, Results
from frame_plugins.studies.trials import plan

PLUGIN = Path(__file__).with_name("planted_plugin.py")
COMMAND = ["sweep", "study.yaml", "--out", "out", "--plugin", str(PLUGIN)]
RECIPE = """
data: {use: numbers, path: a.numbers}
model: {use: planted}
losses: {main: {use: cross_entropy, inputs: [logits, label]}}
train: {epochs: 2, sampler: {use: shuffle, batch_size: 2}, optimizer: {use: sgd, lr: 0.1}}
evaluator: score
profiles: {big: {}}
"""
PAIR = "seeds: [0, 1]\nvariants: {a: {}, b: {model.level: 0.6}}"


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("toy.yaml").write_text(RECIPE)
    Path("a.numbers").write_text("1 2 3")


def write_study(text):
    Path("study.yaml").write_text(f"recipe: toy.yaml\n{text}", encoding="utf-8")


@pytest.fixture
def sweep(cli):
    def run(text, *arguments):
        write_study(text)
        return cli(*COMMAND, *arguments)

    return run


def epochs():
    return Path("epochs.log").read_text().splitlines()


def results():
    return pd.read_csv("out/results.csv")


def files_of_runs():
    return {file: file.read_bytes() for file in Path("out/runs").rglob("*") if file.is_file()}


def test_means_and_paired_intervals_agree_with_scipy(sweep):
    study = "seeds: [0, 1, 2]\nvariants: {a: {}, b: {model.level: 0.6, model.wobble: 0.03}}"
    assert sweep(study).code == 0
    assert list(results())[:3] == ["variant", "seed", "test.score"]
    a, b = [0.5, 0.51, 0.54], [0.6, 0.63, 0.72]
    assert list(results().sort_values(["variant", "seed"])["test.score"]) == pytest.approx(a + b)
    row = pd.read_csv("out/summary.csv").set_index(["variant", "metric"]).loc["b", "test.score"]
    low, high = stats.ttest_rel(b, a).confidence_interval()
    columns = ["mean", "sd", "difference_low", "difference_high", "parameters"]
    assert list(row[columns]) == pytest.approx([0.65, stats.tstd(b), low, high, 4])
    for name in ("table.md", "table.tex", "report.html"):
        assert f"+0.1333 [{low:+.4f}, {high:+.4f}]" in Path("out", name).read_text("utf-8")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(("name", "status"), [("SIGKILL", -9), ("SIGTERM", 143)])
def test_a_killed_sweep_goes_on_without_repeating_an_epoch(sweep, name, status):
    write_study(PAIR)
    environment = os.environ | {"SIGNAL": str(int(getattr(signal, name)))}
    killed = subprocess.run([sys.executable, "-m", "frame", *COMMAND], env=environment)
    assert killed.returncode == status
    assert epochs() == ["a seed-0 1", "a seed-0 2", "b seed-0 1"]
    assert list(results()["variant"]) == ["a"]
    assert "3 of 4 runs are to come" in Path("out/table.md").read_text("utf-8")

    assert sweep(PAIR).code == 0
    assert epochs() == [f"{v} seed-{s} {e}" for s in (0, 1) for v in "ab" for e in (1, 2)]
    assert list(results()["status"]) == ["finished"] * 4


@pytest.mark.parametrize(
    ("file", "text"), [("toy.yaml", RECIPE.replace("0.1", "0.2")), ("a.numbers", "7 2 3")]
)
def test_a_run_whose_recipe_or_data_has_changed_is_kept_but_not_reused(sweep, file, text):
    sweep("")
    before, original = files_of_runs(), Path(file).read_text()
    Path(file).write_text(text)
    sweep("")
    assert list(results()["folder"]) == ["runs/base/seed-0-v2"]
    assert before.items() < files_of_runs().items()
    Path(file).write_text(original)
    sweep("")
    assert list(results()["folder"]) == ["runs/base/seed-0"]
    assert len(epochs()) == 4


def test_moved_data_and_other_workers_repeat_nothing(sweep):
    sweep("")
    Path("a.numbers").rename("moved.numbers")
    assert sweep("", "--data", "moved.numbers", "train.workers=0").code == 0
    assert len(epochs()) == 2


def test_a_recipe_edited_during_the_sweep_is_not_mixed_into_the_table(sweep, monkeypatch):
    monkeypatch.setenv("NEW_RECIPE", RECIPE.replace("0.1", "0.2"))
    assert sweep("seeds: [0, 1, 2]").code == 1
    assert list(results()["status"]) == ["finished", "finished", "failed"]


def test_a_failed_run_is_reported_and_pairs_with_nothing(sweep):
    done = sweep("seeds: [0, 2]\nvariants: {a: {model.fail_on: 0}, b: {model.level: 0.6}}")
    assert done.code == 1
    assert list(results()["status"]) == ["failed", "finished", "finished", "finished"]
    assert results()["error"][0] == "RuntimeError: planted fault"
    assert "| b | +0.1000 |" in done.out  # Seed 2 alone; the means differ by 0.08.


def test_every_fault_is_named_with_its_line_before_anything_trains(sweep):
    done = sweep("variants:\n  a: {}\n  b: {model.levle: 1}\n  c: {recipe: adafrek}")
    assert done.code == 2
    assert re.search(r"study.yaml:4: model.levle: .*'level'.*variant 'b'", done.err)
    assert re.search(r"study.yaml:5: .*'adafreq'.*variant 'c'", done.err)
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("seed: [1]", [], "study.yaml:2: seed: unknown key; did you mean 'seeds'"),
        ("format: 2", [], "study.yaml:2: format"),
        ("seeds: [1, 1]", [], "study.yaml:2: seeds: a seed is listed twice"),
        ("seeds: []", [], "study.yaml:2: seeds"),
        ("variants: [a, b]", [], "study.yaml:2: variants"),
        ("variants: {a: {seed: 1}}", [], "study.yaml:2: seed: list"),
        ("variants: {a: {profiles: [big]}}", [], "study.yaml:2: profiles"),
        ("grid: {model.level: 0.5}", [], "study.yaml:2: grid.model.level"),
        ("grid: {model.level: [1, 1]}", [], "a value is listed twice"),
        ("grid: {model.level: [1, high]}", [], "study.yaml:2: model.level"),
        ("", ["model.levle=1"], "command line: model.levle"),
        ("", ["seed=1"], "--seed"),
        (PAIR, ["--variant", "c"], "has no 'c'"),
    ],
)
def test_a_mistake_gets_a_plain_message(sweep, text, arguments, message):
    done = sweep(text, *arguments)
    assert (done.code, message in done.err) == (2, True), done.err


def test_check_lists_what_is_left_and_trains_nothing(sweep):
    sweep(PAIR, "--variant", "b", "--seed", "1")
    lines = sweep(PAIR, "--check").out.splitlines()
    assert (lines[0], lines[3]) == ("to train  a, seed 0", "finished  b, seed 1")
    assert len(epochs()) == 2


def test_another_commands_files_are_not_overwritten(sweep):
    Path("out").mkdir()
    Path("out/report.html").write_text("mine")
    assert sweep("").code == 2
    assert Path("out/report.html").read_text() == "mine"


def test_a_variant_outranks_the_command_line_which_outranks_shared_overrides():
    write_study(
        "overrides: {model.level: 1, model.wobble: 1}\n"
        "variants:\n  a: {}\n  b: {model.level: 3}\n"
        "  c: {model.level: 3, profiles: {big: {model.level: 4}}}"
    )
    for profile, levels in ((None, [2, 3, 3]), ("big", [2, 3, 4])):
        trials = plan(read_study("study.yaml"), ["model.level=2"], [], profile, [PLUGIN])
        models = [trial.resolved["model"] for trial in trials]
        assert [(m["level"], m["wobble"]) for m in models] == [(level, 1) for level in levels]


def test_each_data_set_gets_its_own_runs_and_table(sweep):
    Path("b.numbers").write_text("5 2 3")
    done = sweep("means: {both: test.*}", "--data", "a.numbers", "--data", "b.numbers")
    rows = results()[["data_set", "test.x", "both"]].to_numpy().tolist()
    assert rows == [["a.numbers", 1, 0.75], ["b.numbers", 5, 2.75]]
    assert done.out.count("Scores on ") == 2


def test_a_grid_is_crossed_with_the_variants_and_plotted_in_order():
    write_study(
        "seeds: [2]\nvariants: {a: {}, b: {model.wobble: 0}}\ngrid: {model.level: [3, 1e-3]}"
    )
    study = read_study("study.yaml")
    outcomes = [
        Outcome(t, "finished", {"m": t.resolved["model"]["level"] + t.resolved["model"]["wobble"]})
        for t in plan(study, plugins=[PLUGIN])
    ]
    axes = swept(Results(study, outcomes).tables[""], "model.level", ["m"]).axes[0]
    drawn = [list(each.lines[0].get_xydata().ravel()) for each in axes.containers]
    assert drawn == [pytest.approx([0.001, 0.011, 3, 3.01]), pytest.approx([0.001, 0.001, 3, 3])]


def test_names_stay_text_in_every_output(sweep):
    names = [
        "=1+1",
        "../../up",
        "a|b <script>*c*</script> [d](e) _f_",
        r"[50%] & \input{x} $^$",
        "斑马",
    ]
    variants = "".join(f"\n  '{name}': {{}}" for name in names)
    assert sweep(f"title: <script>\nvariants:{variants}").code == 0
    assert list(results()["variant"].map(frame.unguard)) == names
    assert results()["variant"][0] == "'=1+1"
    assert len(list(Path("out/runs").glob("*/seed-0/metrics.json"))) == len(names)

    rendered = MarkdownIt().enable("table").render(Path("out/table.md").read_text("utf-8"))
    page = Path("out/report.html").read_text("utf-8")
    for text, cell in ((rendered, "<td>([^<]*)</td>"), (page, '"row">([^<]*)</th>')):
        assert [unescape(name) for name in re.findall(cell, text)][: len(names)] == names
        assert "<script>" not in text
    escaped = r"{}[50\%] \& {\textbackslash}input\{x\} \${\textasciicircum}\$ & "
    assert escaped in Path("out/table.tex").read_text("utf-8")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_with_symbols_in_names_and_fits_the_page(sweep):
    names = ["[σ = 16] Δ ≤ 2 × keep → α", "Grévy's a|b_c 50% #1", "a very long name" * 8]
    variants = "".join(f'\n  "{name}": {{}}' for name in names)
    assert sweep(f"title: μ & λ\nvariants:{variants}").code == 0
    Path("paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}"
        r"\begin{document}\input{out/table}\end{document}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "paper.tex"]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0 and "Overfull" not in result.stdout, result.stdout
