import re
import shutil
from pathlib import Path

import frame
import frame_wildlife
from frame_plugins.datasets.simulated.animals import write_animals

GUIDE = Path(__file__).parents[2] / "docs" / "python.md"


def test_the_guide_names_a_returning_animal_and_leaves_a_stranger_unnamed(home):
    shutil.rmtree("photos")
    write_animals(Path("photos"), individuals=7, photos=5)
    Path("new").mkdir()
    Path("photos/simulated-003/04.jpg").rename("new/returning.jpg")
    Path("photos/simulated-006/00.jpg").rename("new/stranger.jpg")
    shutil.rmtree("photos/simulated-006")
    rows = [
        f"{file.parent.name}/{file.name},{file.parent.name},202{file.stem[1]}-05-01"
        for file in sorted(Path("photos").glob("*/*.jpg"))
    ]
    Path("photos/metadata.csv").write_text("\n".join(["path,identity,date", *rows]))

    blocks = re.findall(r"```python\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.DOTALL)
    (block,) = [each for each in blocks if "catalog.confirm(" in each]
    names = {"frame_wildlife": frame_wildlife, "run": frame.load("reid")}
    # What follows the sightings changes no name, and the guide's own test runs it.
    exec(block.partition("    groups =")[0], names)

    first = names["matches"].query("rank == 1").set_index("path")
    assert first.loc["stranger.jpg", "identity"].startswith("simulated-")  # It has a candidate too.
    named = names["sightings"].set_index("path")["identity"]
    assert named["returning.jpg"] == "simulated-003"
    assert "stranger.jpg" not in named and len(named) == len(rows) + 1
