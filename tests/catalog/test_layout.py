"""What import-linter cannot see: where SQL stands, what is named, and what a command loads."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import frame
import frame_plugins
import frame_wildlife

LIBRARY = Path(frame_wildlife.__file__).parent
SQL = re.compile(r"\b(SELECT|INSERT|UPDATE|DELETE FROM|PRAGMA|BEGIN|(CREATE|ALTER|DROP) TABLE)\b")

LIGHT = """
import sys
from frame.cli import main
from frame_wildlife import review

serve = review.serve
review.serve = lambda opener, port, ready: serve(opener, port, lambda *addresses: sys.exit(0))
for command in sys.argv[1:]:
    try:
        main(command.split())
    except SystemExit as stop:
        assert not stop.code, command
assert not {"torch", "cv2"} & sys.modules.keys()
"""


def texts_in(file):
    """Its strings, without the docstrings."""
    nodes = list(ast.walk(ast.parse(file.read_text("utf-8"))))
    prose = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = (node for node in nodes if isinstance(node, ast.Constant) and node not in prose)
    return [node.value for node in constants if isinstance(node.value, str)]


def test_sql_stands_only_in_the_store_and_its_migrations():
    files = [*LIBRARY.rglob("*.py"), *Path(frame_plugins.__file__).parent.rglob("*.py")]
    with_sql = {file for file in files if any(map(SQL.search, texts_in(file)))}
    assert with_sql == {*LIBRARY.glob("catalog/store/*.py"), LIBRARY / "catalog/migrations.py"}


def test_the_search_and_the_catalogue_name_no_describer_or_clue():
    """Neither by its registered name, nor by its key in the default recipe."""
    registry, default = frame.Registry(), frame.resolve("identify")
    default = default.get("evaluator", {}).get("search", default)
    names = {entry.name for kind in ("describer", "clue") for entry in registry.entries(kind)}
    names |= {*default["describers"], *default["clues"]}
    assert {"sift", "blobs", "votes"} < names
    either = "|".join(map(re.escape, names))
    named = re.compile(rf"^({either})$|[`'\"]({either})\b|\w: ({either})\b")
    files = [*LIBRARY.glob("search/*.py"), *LIBRARY.glob("catalog/**/*.py")]
    found = [(file.name, text) for file in files for text in texts_in(file) if named.search(text)]
    assert [each for each in found if each[0] != "migrations.py"] == []


def test_the_commands_that_look_at_no_photo_load_neither_torch_nor_opencv(plant, tmp_path):
    catalog = plant(tmp_path / "c.db", [{"identity": n, "date": "2024-03-01"} for n in "AB"])
    commands = ["rename c.db A C", "merge c.db C B", "undo c.db", "sightings c.db --out s.csv"]
    commands += ["sightings c.db --history year --out h.inp", "review c.db --no-browser"]
    subprocess.run([sys.executable, "-c", LIGHT, *commands], cwd=tmp_path, check=True)
    assert catalog.sightings()["identity"].tolist() == ["C", "B"]
