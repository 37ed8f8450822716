import os
import re
import shutil
import signal
import subprocess
import sys
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from scipy import stats

import frame
from frame_wildlife import studies
from frame_wildlife.studies.plots import swept
from frame_wildlife.studies.study import read_study
from frame_wildlife.studies.summary import Outcome, Results
from frame_wildlife.studies.trials import plan
from frame_wildlife.studies.workers import environments

PLUGIN = Path(__file__).with_name("planted_plugin.py")
COMMAND = ["sweep", "study.yaml", "--out", "out", "--plugin", PLUGIN.name]
RECIPE = """
data: {use: numbers, path: a.numbers}
model: {use: planted}
losses: {main: {use: cross_entropy, inputs: [logits, label]}}
train:
  epochs: 2
  sampler: {use: shuffle, batch_size: 2}
  optimizer: {use: sgd, lr: 0.1}
  checkpoint_minutes: 0
evaluator: score
profiles: {big: {}, smoke: {}}
"""
PAIR = "seeds: [0, 1]\nvariants: {a: {}, b: {model.level: 0.6}}"


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("toy.yaml").write_text(RECIPE)
    Path("a.numbers").write_text("1 2 3 #a")
    shutil.copy(PLUGIN, ".")


def write_study(text):
    Path("study.yaml").write_text(f"recipe: toy.yaml\n{text}", encoding="utf-8")


@pytest.fixture(autouse=True)
def no_plots(monkeypatch, request):
    """Drawing takes longer than all the rest of a planted sweep."""
    if "drawn" not in request.node.name:
        monkeypatch.setattr("frame_wildlife.studies.plots.PANELS", 0)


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
    write_study(f"{PAIR}\nmetrics: [test.score]")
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
    ("file", "old", "new"),
    [
        ("toy.yaml", "0.1", "0.2"),
        ("a.numbers", "1", "7"),
        ("a.numbers", "#a", "#b"),  # The same size, and the same table.
        ("planted_plugin.py", "level + wobble", "level - wobble"),
    ],
)
def test_a_run_whose_recipe_data_or_plugin_has_changed_is_kept_but_not_reused(
    sweep, file, old, new
):
    sweep("")
    before, original = files_of_runs(), Path(file).read_text()
    Path(file).write_text(original.replace(old, new))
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
    monkeypatch.setenv("EDIT", "toy.yaml|0.1|0.2")
    assert sweep("seeds: [0, 1, 2]").code == 1
    assert list(results()["status"]) == ["finished", "finished", "failed"]


def test_a_plugin_edited_during_the_sweep_leaves_only_the_new_codes_scores(sweep, monkeypatch):
    monkeypatch.setenv("EDIT", "planted_plugin.py|level + wobble|level - wobble")
    assert sweep("seeds: [0, 1, 2]").code == 1
    assert list(results()["status"]) == ["failed", "failed", "finished"]
    assert results()["test.score"][2] == pytest.approx(0.46)


def test_a_failed_run_is_reported_and_pairs_with_nothing(sweep):
    done = sweep("seeds: [0, 2]\nvariants: {a: {model.fail_on: 0}, b: {model.level: 0.6}}")
    assert done.code == 1
    assert list(results()["status"]) == ["failed", "finished", "finished", "finished"]
    assert results()["error"][0] == "RuntimeError: planted fault"
    assert "| b | +0.1000 |" in done.out  # Seed 2 alone; the means differ by 0.08.


def test_a_run_that_scores_nothing_has_failed(sweep):
    Path("a.numbers").write_text("-1 2 3")
    assert sweep("").code == 1 and "nothing was scored" in results()["error"][0]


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
        ("grid: {model.level: [1]}", ["model.level=high"], "model.level: this applies to no run"),
        ("", ["--seed", "-1"], "--seed -1"),
        ("", ["--out", "other"], "--out is given 2 times"),
        ("overrides: {profiles: {bgi: {model.level: 1}}}", ["--profile=big"], "did you mean 'big'"),
        ("variants: {a: {model.level: 1}}\ngrid: {model.level: [2]}", [], "`grid` replaces it"),
        (
            "variants: {a: {data.path: a.numbers}}",
            ["--data=a.numbers"],
            "--data: this applies to no",
        ),
        ("", ["--data=a.numbers", "data.path=a.numbers"], "the data is already given"),
        ("overrides: {data.path: ~nobody-here/a}", [], "no such file or folder"),
        ("means: {seed: 'test.*'}", [], "study.yaml:2: means.seed"),
        ("", ["--shard", "0/2"], "K from 1 to N"),
        ("", ["--shard", "3/2"], "K from 1 to N"),
        (PAIR, ["--variant", "c"], "has no 'c'"),
        (
            f"grid: {{model.level: {[*range(1000)]}, model.wobble: {[*range(1000)]}}}",
            [],
            "1,000,000 runs, and the limit is 10,000",
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_gets_a_plain_message(sweep, text, arguments, message):
    done = sweep(text, *arguments)
    assert (done.code, message in done.err) == (2, True), done.err


@pytest.mark.parametrize("grid", ["", "\ngrid: {model.wobble: [0.1, 0.2]}"])
@pytest.mark.parametrize("narrower", [["--variant=b"], ["--seed=1"], ["--variant=b", "--seed=1"]])
def test_a_part_of_a_finished_study_trains_nothing_and_leaves_its_tables_whole(
    sweep, grid, narrower
):
    def tables():
        names = ("results.csv", "summary.csv", "table.md", "table.tex", "report.html")
        return [Path("out", name).read_text("utf-8") for name in names], epochs()

    sweep(PAIR + grid)
    whole = tables()
    assert sweep(PAIR + grid, *narrower).code == 0
    assert tables() == whole


def test_variants_and_seeds_that_are_swept_apart_gather_in_one_table(sweep):
    study = "variants: {a: {}, b: {model.level: 0.6}, never: {}, broken: {recipe: gone.yaml}}"
    sweep(study, "--variant=b", "--seed=0", "--seed=7")
    done = sweep(study.replace("{}", "{model.level: 0.1}", 1), "--variant=a")
    assert done.code == 0 and "Incomplete" not in done.out
    assert "| a | 1 of 1 |" in done.out and "| b | 2 of 2 |" in done.out
    assert list(results()["test.score"]) == pytest.approx([0.1, 0.6, 0.6 + 0.01 * 7**2])


def test_a_variant_with_other_settings_is_neither_mixed_in_nor_replaces_the_tables(sweep):
    sweep(PAIR)
    before = results()
    done = sweep(PAIR, "--variant=b", "train.epochs=1")
    assert done.code == 2 and "hold 'a', seed 0" in done.err
    pd.testing.assert_frame_equal(results(), before)
    assert sweep(PAIR, "--variant=b", "train.epochs=1", "--overwrite").code == 0
    assert list(results()["variant"]) == ["b", "b"]


def test_a_study_that_gains_a_variant_keeps_the_runs_of_its_grid(sweep):
    sweep("variants: {a: {}}\ngrid: {model.wobble: [0.1]}")
    sweep("variants: {a: {}, b: {model.level: 0.6}}\ngrid: {model.wobble: [0.1]}")
    assert list(results()["status"]) == ["finished"] * 2 and len(epochs()) == 4


def test_runs_that_their_data_sizes_are_finished_and_are_not_repeated(sweep):
    Path("b.numbers").write_text("1 2 3 4 5")
    rule = "sizing: {many: {when: {samples: {from: 5}}, model: {level: 0.9}}}"
    Path("toy.yaml").write_text(RECIPE + rule)
    study = "variants: {a: {}, told: {sized_for.samples: 1}}"
    for _ in range(2):
        assert sweep(study, "--data=a.numbers", "--data=b.numbers").code == 0
        assert list(results()["test.score"]) == [0.5, 0.5, 0.9, 0.5] and len(epochs()) == 8


def test_the_data_flag_outranks_the_path_that_the_variants_share(sweep):
    Path("b.numbers").write_text("5 2 3")
    sweep("overrides: {data.path: a.numbers}", "--data=b.numbers")
    assert list(results()["test.x"]) == [5]


def test_check_lists_what_is_left_and_trains_nothing(sweep):
    sweep(PAIR, "--variant", "b", "--seed", "1")
    lines = sweep(PAIR, "--check").out.splitlines()
    assert (lines[0], lines[3]) == ("to train  a, seed 0", "finished  b, seed 1")
    assert len(epochs()) == 2


@pytest.mark.parametrize("swept_before", [False, True])
def test_no_file_of_the_users_is_replaced_without_overwrite(sweep, swept_before):
    sweep("") if swept_before else Path("out").mkdir()
    for name in (
        "sweep.json",
        "results.csv",
        "summary.csv",
        "table.md",
        "table.tex",
        "report.html",
    ):
        file = Path("out", name)
        earlier = file.read_bytes() if swept_before else b""
        file.write_text("# variant,seed,mine")
        done = sweep("")
        assert done.code == 2 and name in done.err and "--overwrite" in done.err
        assert file.read_text() == "# variant,seed,mine"
        file.write_bytes(earlier)
    file.write_text("mine")
    assert sweep("", "--overwrite").code == 0 and file.read_text("utf-8") != "mine"


def test_an_input_or_a_runs_report_is_never_replaced(sweep, cli):
    sweep("")
    shutil.copy("a.numbers", "out/results.csv")
    done = sweep("", "data.path=out/results.csv", "data.use=numbers", "--overwrite")
    assert done.code == 2 and "is an input" in done.err
    Path("out/runs/base/seed-0/report.html").write_text("the run's")
    done = cli(*COMMAND[:2], *COMMAND[4:], "--out", "out/runs/base/seed-0", "--overwrite")
    assert done.code == 2 and "a run's own" in done.err


def test_from_python_a_dict_gives_the_table_of_results_csv(capsys):
    study = {"recipe": Path("toy.yaml"), "seeds": range(2), "grid": {"model.level": np.arange(2)}}
    table = studies.sweep(
        study, {"model.wobble": 0.5}, data="a.numbers", out="out", plugins=[PLUGIN]
    )
    assert list(table["test.score"]) == [0, 1, 0.5, 1.5]
    pd.testing.assert_frame_equal(table, results())
    assert capsys.readouterr().out == ""
    with pytest.raises(frame.FrameError, match="study: seed: unknown key; did you mean 'seeds'"):
        studies.sweep({"recipe": "toy.yaml", "seed": [1]}, out="out")


def same_as_one_at_a_time():
    ours, columns = results(), list(results().columns.drop("seconds"))
    plain = studies.sweep("study.yaml", out="plain", plugins=[PLUGIN.name])
    assert plain["test.logit"].nunique() > 1
    pd.testing.assert_frame_equal(ours[columns], plain[columns])


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_two_jobs_give_the_same_results_and_a_killed_one_loses_only_its_trial(sweep):
    Path("kill b seed-1").touch()
    assert sweep(PAIR, "--jobs", "2").code == 1
    assert list(results()["status"]) == ["finished", "finished", "finished", "failed"]
    assert "status -9" in results()["error"][3]
    Path("kill b seed-1").unlink()
    assert sweep(PAIR, "--jobs", "2").code == 0
    assert len(epochs()) == 8
    same_as_one_at_a_time()


def test_shards_fill_one_folder_and_each_answers_for_its_own_failures(sweep):
    study = "seeds: [0, 1]\nvariants: {a: {}, b: {model.fail_on: 1}}"
    assert sweep(study, "--shard", "2/2").code == 1
    assert list(results()["variant"]) == ["b", "b"] and len(epochs()) == 2
    assert sweep(study, "--shard", "1/2").code == 0
    assert list(results()["status"]) == ["finished", "finished", "finished", "failed"]
    same_as_one_at_a_time()


def test_jobs_take_the_visible_gpus_in_turn_and_share_the_threads_unless_they_are_set():
    shares = environments(3, 2, 4, 12, {"CUDA_VISIBLE_DEVICES": "4,5,6,7"})
    assert [each["CUDA_VISIBLE_DEVICES"] for each in shares] == ["4,5", "6,7", "4,5"]
    assert {each["OMP_NUM_THREADS"] for each in shares} == {"2"}
    assert environments(2, 1, 2, 12, {})[1]["CUDA_VISIBLE_DEVICES"] == "1"
    on_cpu = environments(2, 1, 0, 3, {"OMP_NUM_THREADS": "3"})[1]
    assert on_cpu["OMP_NUM_THREADS"] == "3" and "CUDA_VISIBLE_DEVICES" not in on_cpu


def test_folds_share_a_row_whose_interval_is_over_them_and_not_over_their_seeds(sweep):
    Path("a.numbers").write_text("1 2 6")
    done = sweep("seeds: [0, 1]\ngrid: {data.fold: [0, 1, 2]}\nmetrics: [test.x]")
    low, high = stats.ttest_1samp([1, 2, 6], 0).confidence_interval()
    assert f"| base | 6 of 6 | 3.0000 ± 2.6458 [{low:.4f}, {high:.4f}] |" in done.out
    row = pd.read_csv("out/summary.csv").set_index("metric").loc["test.x"]
    assert list(row[["mean", "low", "high"]]) == pytest.approx([3, low, high])
    assert list(results()["data.fold"]) == [0, 1, 2] * 2


@pytest.mark.parametrize(
    ("scores", "metric", "words"),
    [
        ({"a": [1, 2, 3], "b": [2, 3.1, 4]}, "m", "'b'. Its lead is real"),
        ({"a": [1, 2, 3], "b": [2, 3.1, 4]}, "top_error", "'a'. Its lead is real"),
        # The runner-up is beaten on every seed, and the last one is not.
        (
            {"a": [1, 2, 3], "b": [2, 3.1, 4], "c": [5, 0, 0]},
            "m",
            "chance: against 'a', the runner",
        ),
        ({"a": [1, 2, 3], "b": [2, 3.1, 4], "c": [5, 0, 0]}, "m", "doubt is over 'c': +1.3667"),
        (
            {"a": [1, 2, 3], "b": [2, 3.1, 4], "c": [9, 0, 9]},
            "top_error",
            "against 'b', the runner-up, it is -1.0333",
        ),
        ({"a": [1], "b": [2]}, "m", "'b'. Whether its lead is real is unknown"),
        ({"a": [1, 2], "b": [2, 1]}, "m", "No variant leads"),
    ],
)
def test_the_conclusion_names_the_best_and_whether_its_lead_is_real(scores, metric, words):
    seeds = range(len(scores["a"]))
    study = read_study({"recipe": "toy.yaml", "seeds": seeds, "variants": dict.fromkeys(scores)})
    trials = plan(study, plugins=[PLUGIN])
    found = Results(
        study, [Outcome(t, "finished", {metric: scores[t.label][t.seed]}) for t in trials]
    )
    assert words in found.conclusion(found.tables[""])


def test_smoke_size_is_said_and_the_best_marked_in_every_form_and_plots_are_drawn(sweep):
    sweep("variants: {a: {}, b: {model.level: 0.6}}\nmetrics: [test.score]", "--profile", "smoke")
    marks = {"table.md": "**0.6000**", "table.tex": r"\textbf{0.6000}", "report.html": "<b>0.6000"}
    for name, mark in (marks | {"results.csv": "", "summary.csv": "True"}).items():
        text = Path("out", name).read_text("utf-8")
        assert "Smoke size" in text and mark in text and "Simulated" not in text
    assert "image/svg" in Path("out/report.html").read_text("utf-8")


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
    done = sweep("means: {both: 'test.[sx]*'}", "--data", "a.numbers", "--data", "b.numbers")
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
    axes = swept(Results(study, outcomes).tables[""], "model.level", "m").axes[0]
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
