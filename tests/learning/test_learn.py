"""`frame run marks` and `frame learn`, on simulated animals."""

import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from search.coats import photograph

import frame
from frame.training.pace import Timetable
from frame_plugins.describers.sift import Sift
from frame_wildlife import Catalog, learn
from frame_wildlife.catalog.store import open_store
from frame_wildlife.learning import adoption
from frame_wildlife.learning.judging import judge
from frame_wildlife.search import blur

ANIMALS, PHOTOS = 15, 4
SMALL = ["model.backbone.filters=6", "train.sampler={batch_size: 32, batches: 30}"]


class Dull(Sift):
    """It finds SIFT's points, and describes them poorly, so there is much to learn."""

    def describe(self, body):
        marks = super().describe(body)
        sums = marks.descriptors.reshape(-1, 4, 32).sum(axis=2)
        return marks._replace(descriptors=sums, pattern=blur(marks.pattern, 0.5))


PLUGINS = [{"describers": {"dull": Dull}}]
RECIPE = {
    "locator": "none",
    "describers": {"spots": {"use": "dull", "points": 50, "tilts": 0, "side": 80}},
    "clues": {"spots": {"use": "votes", "describer": "spots", "shortlist": 6}},
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, rng, rows = tmp_path_factory.mktemp("learning"), np.random.default_rng(0), []
    for number in range(ANIMALS * (PHOTOS + 1)):
        pose = rng.uniform(-25, 25), rng.uniform(1.7, 2.1)
        photo = photograph(animal := number % ANIMALS, number, "patches", *pose)[0]
        bush = photograph(500 + number, 0, scale=2)[0].crop((0, 0, 100, 320))
        photo.paste(bush, (int(rng.integers(0, 220)), 0))  # Or else it would be a near copy.
        photo.resize((160, 160), Image.Resampling.BOX).save(folder / f"{number}.jpg")
        rows.append((f"{number}.jpg", f"animal {animal}"))
    table = pd.DataFrame(rows, columns=["path", "identity"])
    table[:-ANIMALS].to_csv(folder / "known.csv", index=False)
    table[["path"]][-ANIMALS:].to_csv(folder / "later.csv", index=False)
    untrained = ["train.epochs=0", "observers=null"]
    model = frame.run("baselines/vit", untrained, profile="smoke", out=folder / "model")
    Catalog(folder / "c.db", model, recipe=RECIPE, plugins=PLUGINS).enroll(folder / "known.csv")
    return SimpleNamespace(folder=folder, known=table[:-ANIMALS], later=table[-ANIMALS:])


@pytest.fixture
def file(study, tmp_path):
    return shutil.copy(study.folder / "c.db", tmp_path / "c.db")


@pytest.fixture(autouse=True)
def four_epochs(monkeypatch):
    """In place of what the budget allows, which depends on the machine."""
    timetable = Timetable({"train": 4}, {"train": 1}, due=0, slack=float("inf"))
    monkeypatch.setattr("frame.runs.timekeeping.timetable_within", lambda *_: timetable)


def recipe_of(file):
    with open_store(file) as store:
        return store.setting("recipe")


def rank1(study, file):
    found = Catalog(file, plugins=PLUGINS).identify(study.folder / "later.csv", top=1)
    return (found["identity"].to_numpy() == study.later["identity"].to_numpy()).mean()


def test_a_better_describer_is_adopted_after_a_stop_kept_whole_and_undone(
    study, file, tmp_path, monkeypatch, capsys
):
    before, was = rank1(study, file), recipe_of(file)

    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(adoption, "judge", stop)
        learn(file, SMALL, plugins=PLUGINS)
    assert recipe_of(file) == was
    Catalog(file).rename("animal 0", "animal zero")  # The catalogue is in use meanwhile.
    Catalog(file).rename("animal zero", "animal 0")
    with monkeypatch.context() as patch:
        patch.setattr(frame, "run", stop)  # It has trained already.
        found = learn(file, SMALL, plugins=PLUGINS)
    assert (
        found.better and found.after > found.before and (found.photos, found.individuals) == (20, 5)
    )
    assert [each.name for each in tmp_path.iterdir()] == ["c.db"]

    moved, _ = shutil.move(file, tmp_path / "moved.db"), capsys.readouterr()
    assert rank1(study, moved) > before + 0.2
    said = capsys.readouterr().err
    assert "on 20 photos of 5 individuals" in said and "The 40 photos that a describer" in said
    assert Catalog(moved, plugins=PLUGINS).assess().summary["individuals"].item() == 5

    learnt = recipe_of(moved)
    assert Catalog(moved).undo().summary == "learn"
    assert recipe_of(moved) == was and rank1(study, moved) == before
    assert Catalog(moved).redo().summary == "learn" and recipe_of(moved) == learnt


def test_a_short_budget_aligns_only_the_photos_that_it_has_time_for(file, monkeypatch, capsys):
    monkeypatch.setattr(adoption, "FEWEST_PHOTOS", 40)
    learn(file, SMALL, budget="10s", plugins=PLUGINS)
    assert "align, among 40 photos" in capsys.readouterr().err


def test_with_shuffled_names_it_declines(study, file):
    names = np.random.default_rng(0).permutation(study.known["identity"])
    Catalog(file).confirm(study.known.assign(identity=names), as_written=True)
    was = recipe_of(file)
    found = learn(file, SMALL, plugins=PLUGINS)
    assert not found.better and "check the names" in found.explanation
    assert recipe_of(file) == was and Catalog(file).undo().summary != "learn"


def test_a_gain_by_luck_or_with_a_lower_rank1_or_more_to_review_is_declined():
    rng, names = np.random.default_rng(0), np.arange(15).repeat(6)

    def tried(right, surprise, known=40):
        noise = rng.normal(0, 0.4, 15)[names] + rng.normal(0, 0.5, 90)  # Animals err together.
        table = {"photo": range(90), "identity": names, "right": np.arange(90) < right}
        return pd.DataFrame(table).assign(surprise=surprise + noise, known=np.arange(90) < known)

    lucky = [judge(tried(60, 2), tried(60, 2), 45).better for _ in range(200)]
    assert 0 < np.mean(lucky) < 0.09
    assert judge(tried(60, 2), tried(60, 1), 45).better
    assert not judge(tried(60, 2), tried(59, 1), 45).better
    assert judge(tried(60, 2), tried(63, 1, known=37), 45).better
    more_work = judge(tried(60, 2), tried(63, 1, known=31), 45)
    assert not more_work.better and "10.0% more of the photos for review" in more_work.explanation


def test_too_few_names_or_a_foreign_folder_are_refused_and_leave_nothing(study, file):
    (work := file.with_name("c.db.learning")).mkdir()
    (work / "notes.txt").write_text("mine")
    with pytest.raises(frame.FrameError, match="other files"):
        learn(file, plugins=PLUGINS)
    (work / "notes.txt").unlink()
    Catalog(file).confirm(study.known[20:].assign(identity="unknown"))
    with pytest.raises(frame.FrameError, match="too few names"):
        learn(file, plugins=PLUGINS)
    assert not work.exists()


def test_photos_with_no_names_teach_a_describer_that_a_recipe_can_use(study, tmp_path):
    (table := tmp_path / "unnamed.csv").write_text(
        "path\n" + "\n".join(str(study.folder / each) for each in study.known["path"][:20])
    )
    settings = [*SMALL, "data.describer.tilts=0", "train.epochs=4"]
    run = frame.run("marks", settings, data=table, profile="smoke", out=tmp_path / "run")
    none = frame.run(
        "marks", [*settings, "train.epochs=0"], data=table, profile="smoke", out=tmp_path / "none"
    )
    scores = []
    for each in (none, run):
        recipe = RECIPE | {"describers": {"spots": {"use": "learnt", "run": each.folder}}}
        file = tmp_path / f"{each.folder.name}.db"
        Catalog(file, study.folder / "model", recipe=recipe).enroll(study.folder / "known.csv")
        shutil.rmtree(each.folder)  # The catalogue has its own copy.
        with Catalog(file).searching() as searching:  # The 15 later photos alone can tie.
            answers = searching.identifier().cross_check()
        scores.append(np.mean([a.candidates[0].identity == a.sighting.identity for a in answers]))
    assert scores[1] > scores[0], scores
