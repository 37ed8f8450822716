import json
import os
import subprocess
import sys

import pytest

import frame

SELECTOR = """
    import torch, frame

    class First(torch.nn.Module):
        def forward(self, patches, attention):
            index = torch.arange(3, device=patches.device)
            return frame.Selection(index.expand(len(patches), -1))

    def frame_selectors():
        return {{"{name}": First}}
"""
BROKEN = {
    "raises": ("raise RuntimeError('no licence')", "RuntimeError: no licence"),
    "exits": ("import sys; sys.exit(3)", "SystemExit: 3"),
    "syntax": ("def frame_losses(:", "SyntaxError"),
    "misspelt": ("def frame_selecters(): return {}", "did you mean 'frame_selectors'?"),
    "unprefixed": (
        "import frame\n@frame.hookimpl\ndef selectors(): return {}",
        "did you mean 'frame_selectors'?",
    ),
    "later": ("FRAME_API = 2", "needs plugin API 2, and this frame has 1"),
    "arguments": ("def frame_losses(config): return {}", "config"),
    "listed": ("def frame_losses(): return ['a']", "must return a dict"),
    "fails": ("def frame_losses(): return 1 / 0", "ZeroDivisionError"),
    "kinds": ("def frame_kinds(): return {'tail': 3}", "frame_kinds must give a hook's name"),
}


def line_of(report, start):
    (line,) = [each for each in report.splitlines() if each.startswith(start)]
    return line


def test_broken_and_clashing_plugins_are_explained_and_stop_only_their_users(
    distribution, cli, quick, tmp_path
):
    for name, (source, _) in BROKEN.items():
        distribution(f"bad-{name}", source)
    distribution("rival", SELECTOR.format(name="random"))

    for recipe in ("adafreq", "dvit_daf_b"):
        assert cli("run", recipe, *quick, "--out", tmp_path / recipe).code == 0

    report = cli("plugins").out
    for name, (_, reason) in BROKEN.items():
        assert reason in line_of(report, f"bad-{name} 1.0: BROKEN")
    assert "frame-wildlife:random or rival:random" in line_of(report, "CLASH")
    assert "UNUSABLE" not in report

    refused = cli("run", "adafreq", *quick, "model.selector=random", "--out", tmp_path / "no")
    assert refused.code == 2 and "'frame-wildlife:random' or 'rival:random'" in refused.err
    settled = frame.resolve("adafreq", ["model.selector=rival:random"])
    assert settled["model"]["selector"] == {"use": "rival:random"}


def test_a_recipe_that_wants_a_broken_plugin_gets_its_reason(distribution, cli):
    distribution("bad", "raise RuntimeError('no licence')")
    result = cli("show", "adafreq", "model.selector=licensed")
    assert result.code == 2 and "plugin bad, which failed: RuntimeError: no licence" in result.err


def test_entries_that_cannot_be_used_are_named_and_their_neighbours_work(distribution, cli):
    source = """
        def odd(*, size: "Undefined" = 1): ...
        def fine(): "Works."
        def strange(when: "Undefined"): ...
        def frame_losses(): return {"gone": "partly:Gone", "odd": odd, "fine": fine}
        def frame_recipes(): return {"lost": "lost.yaml"}
        def frame_commands(): return {"strange": strange, "run": fine}
    """
    distribution("partly", source)
    report = cli("plugins").out
    for entry in ("loss 'partly:gone'", "loss 'partly:odd'", "recipe 'partly:lost'", "command"):
        line_of(report, f"  UNUSABLE: {entry}")
    assert "partly:fine" not in report
    assert "partly:run" in line_of(report, "CLASH")
    assert [cli(*words).code for words in (["--help"], ["partly:run"], ["strange"])] == [0, 0, 2]
    assert [cli("show", name).code for name in ("fine", "gone")] == [0, 2]
    assert json.loads(cli("schema").out)


@pytest.mark.parametrize("module", ["absent_wavelets", "its_import_name"])
def test_a_missing_extra_gives_the_install_command(distribution, cli, tmp_path, module):
    requires = [f"absent-wavelets>=1; extra == '{extra}'" for extra in ("dev", "waves")]
    distribution("wavy", "def frame_losses(): return {'wave': 'wavy_loss:Wave'}", "1.0", requires)
    (tmp_path / "site" / "wavy_loss.py").write_text(f"import {module}")
    assert "pip install 'wavy[waves]'" in cli("show", "adafreq", "losses.triplet.use=wave").err


def test_a_plugin_cannot_take_a_kind_away_from_another(distribution):
    source = """
        def frame_kinds(): return {"head": "frame_tops"}
        def frame_tops(): return {"flat": dict}
    """
    distribution("a-first", source)
    assert {"flat", "linear"} <= {entry.name for entry in frame.Registry().entries("head")}


def test_a_listener_that_fails_stops_no_run(distribution, cli, quick, tmp_path):
    distribution("nosy", "def frame_event(event): raise OSError(event.name)")
    result = cli("run", "adafreq", *quick, "--out", tmp_path / "run")
    assert result.code == 0 and "'nosy' failed, and the run goes on: OSError('epoch')" in result.err


def test_plugins_are_switched_off_by_any_spelling_of_their_names(distribution, monkeypatch):
    distribution("some-thing", "")
    monkeypatch.setenv("FRAME_DISABLE_PLUGINS", "Frame_Wildlife, some_thing")
    assert not {"frame-wildlife", "some-thing"} & {each.name for each in frame.Registry().plugins}


def test_listing_a_plugin_imports_none_of_its_components(distribution, tmp_path):
    distribution("heavy", "def frame_losses(): return {'weighty': 'torch.nn:MSELoss'}")
    command = [sys.executable, "-X", "importtime", "-m", "frame", "list", "losses"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert "weighty" in result.stdout
    assert "torch" not in {line.split("|")[-1].strip() for line in result.stderr.splitlines()}


def test_a_run_records_its_plugins_and_says_which_to_install(distribution, cli, quick, tmp_path):
    metadata = distribution("corner", SELECTOR.format(name="first"), version="2.5")
    run = tmp_path / "run"
    assert cli("run", "dvit_daf_b", *quick, "model.selector=first", "--out", run).code == 0
    recorded = json.loads((run / "model.json").read_text())["components"]
    assert {"kind": "selector", "name": "first", "plugin": "corner", "version": "2.5"} in recorded
    assert {each["plugin"] for each in recorded} == {"corner", "frame-wildlife"}

    distribution("newcomer", SELECTOR.format(name="first"))
    assert type(frame.load(run).model.branches["rgb"].selector).__module__ == "corner"

    (metadata / "entry_points.txt").unlink()
    result = cli("eval", run)
    assert result.code == 2 and "pip install corner==2.5" in result.err
