import re
import shutil
from pathlib import Path

import pytest
import rasterio

GUIDE = Path(__file__).parents[2] / "docs" / "python.md"


def test_the_guides_code_runs_and_gives_data(home):
    for made in ("reid", "sdm"):
        shutil.rmtree(made)
    Path("land").rename("survey")
    Path("new").mkdir()
    # The same picture in other bytes: its name is known, and it adds no sighting.
    Path("new/1.jpg").write_bytes(Path("photos/simulated-003/01.jpg").read_bytes() + b"\0")
    names = {}
    for block in re.findall(r"```python\n(.*?)```", GUIDE.read_text(), re.DOTALL):
        exec(block, names)

    from_file = names["run"].embed("new/1.jpg")["embedding"][0]
    assert names["vectors"].tolist() == [pytest.approx(from_file, abs=0.02)] * 2
    assert names["matches"]["identity"][0] == "simulated-003"
    assert len(names["sightings"]) == 15 and names["history"]["ch"].tolist() == ["111"] * 5
    whole = names["sdm"].predict("survey", top=2).head(6)
    assert names["predictions"]["species"].tolist() == whole["species"].tolist()
    assert names["predictions"]["probability"].tolist() == pytest.approx(whole["probability"])
    assert names["results"]["status"].tolist() == ["finished"]
    with rasterio.open("map.tif") as raster:
        assert raster.descriptions == (names["sdm"].facts["labels"][0],)
