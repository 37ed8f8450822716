import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest
from plugins.smallest_layouts import photos

import frame
import frame_wildlife
from frame import testing
from frame.contracts import hookspecs

DOCS = Path(__file__).parents[2] / "docs"
TUTORIAL = (DOCS / "plugins.md").read_text(encoding="utf-8")


def blocks(text):
    return re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def test_the_tutorial_works_as_written(cli, pip_install, on_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(program, *arguments):
        if program == "cd":
            monkeypatch.chdir(*arguments)
        elif program == "pip":
            pip_install(tmp_path / "site", arguments[-1])
            on_path(tmp_path / "site")
        elif program == "pytest":
            assert pytest.main([*arguments, "-q", f"--basetemp={tmp_path / 'pytest'}"]) == 0
        else:
            assert program == "frame"
            quiet = ["observers.report=null"] if arguments[0] == "run" else []
            result = cli(*arguments, *quiet)
            assert result.code == 0, result.err

    for language, code in blocks(TUTORIAL):
        if language == "python":
            Path(code.split()[1]).write_text(code)  # The first line is a comment with its name.
        elif language == "sh":
            for line in code.splitlines():
                run(*shlex.split(line))
        elif language == "yaml":
            Path("mine.yaml").write_text(code)
            assert frame.resolve("mine.yaml")["model"]["selector"]["use"] == "stripes"
    assert frame.load(tmp_path / "first", plugins=[tmp_path / "middle.py"]).metrics["test"]


def test_the_check_finds_the_tutorials_mistake(tmp_path):
    first = dict(reversed(blocks(TUTORIAL)))
    (tmp_path / "middle.py").write_text(
        first["python"].replace('self.register_buffer("prior", ', "self.prior = (")
    )
    with pytest.raises(testing.BrokenPromise, match=r"'devices'.*register it as a buffer"):
        testing.assert_conforms("selector", "middle", plugins=[tmp_path / "middle.py"])


def test_the_tutorials_dataset_reads_its_layout(tmp_path):
    (code,) = [code for _, code in blocks(TUTORIAL) if code.startswith("# herd.py")]
    (tmp_path / "herd.py").write_text(code)
    photos(tmp_path / "photos", "{name}@{number}.jpg")
    herd = frame.open_data(tmp_path / "photos", purpose="train", plugins=[tmp_path / "herd.py"])
    assert herd.table["identity"].tolist() == list("112233445566")
    assert set(herd.splits()) == {"train", "test"}


def test_the_component_list_is_current(cli, monkeypatch):
    others = [each.name for each in frame.Registry().plugins if each.name != "frame-wildlife"]
    monkeypatch.setenv("FRAME_DISABLE_PLUGINS", ",".join(others))
    current = cli("list", "--markdown").out == (DOCS / "components.md").read_text(encoding="utf-8")
    assert current, "run: frame list --markdown > docs/components.md"


def test_the_reference_names_every_hook_and_public_name():
    hooks = [hook for hook in vars(hookspecs) if hook.startswith("frame_")]
    hooks += [hook for plugin in frame.Registry().plugins for hook in plugin.hooks]
    reference = (DOCS / "reference.md").read_text(encoding="utf-8")
    public = reference.partition("## What is public")[2]
    assert [hook for hook in hooks if f"`{hook}`" not in reference] == []
    assert [name for name in frame.__all__ if f"`{name}`" not in public] == []


def test_the_library_exports_the_names_in_its_page_and_no_others():
    sections = (DOCS / "library.md").read_text(encoding="utf-8").split("\n## `")[1:]
    listed = {
        each.partition("`")[0]: sorted(re.findall(r"^\| `(\w+)` \| .+\. \|$", each, re.MULTILINE))
        for each in sections
    }
    folders = Path(frame_wildlife.__file__).parent.glob("*/__init__.py")
    names = ["frame_wildlife", *(f"frame_wildlife.{file.parent.name}" for file in folders)]
    packages = [each for each in map(import_module, names) if hasattr(each, "__all__")]
    assert listed == {each.__name__: sorted(each.__all__) for each in packages}
    assert all(hasattr(each, name) for each in packages for name in each.__all__)
