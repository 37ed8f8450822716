import pandas as pd
import pytest

from frame_plugins.describers.lines import Lines
from frame_plugins.describers.sift import Sift
from frame_wildlife.catalog import Catalog
from frame_wildlife.catalog.store import open_store


def best(folder):
    return pd.read_csv(folder / "matches.csv", dtype=str).query("rank == '1'").set_index("path")


def test_returning_animals_rank_first_and_no_stranger_is_known(identified_once, animals):
    matches = pd.read_csv(identified_once / "matches.csv")
    assert list(matches)[:5] == ["path", "rank", "identity", "score", "verdict"]
    for _, ranked in matches.groupby("path"):
        assert ranked["rank"].tolist() == [1, 2, 3, 4, 5]
        assert ranked["identity"].is_unique and ranked["score"].is_monotonic_decreasing

    first = best(identified_once)
    actual = first.index.map(animals.truth)
    returning = actual.isin(animals.enrolled.values())
    assert first["identity"][returning].tolist() == actual[returning].tolist()
    assert (first["verdict"][returning] == "known").sum() >= 4
    assert "known" not in first["verdict"][~returning].tolist()


def test_strangers_are_grouped_by_animal(identified_once, animals):
    strangers = best(identified_once).loc["simulated-005":]
    groups = strangers.groupby("group").groups.values()
    assert sorted([animals.truth[path] for path in paths] for paths in groups) == [
        ["simulated-005"] * 2,
        ["simulated-006"] * 2,
    ]


def test_identifying_names_nothing(asked_catalog, animals, names_in):
    assert names_in(asked_catalog) == animals.enrolled


def test_a_second_search_gives_the_same_from_stored_features(
    cli, asked_catalog, identified_once, animals, tmp_path, monkeypatch
):
    monkeypatch.delattr(Lines, "describe")
    monkeypatch.delattr(Sift, "describe")
    cli("identify", asked_catalog, animals.rest, "--out", tmp_path)
    assert (tmp_path / "matches.csv").read_text() == (identified_once / "matches.csv").read_text()


def test_too_few_photos_for_the_error_rate_means_review(cli, asked_catalog, animals, tmp_path):
    result = cli("identify", asked_catalog, animals.rest, "--out", tmp_path, "--error-rate", 0.01)
    assert "Too few named photos" in result.err and "takes 99 photos" in result.err
    assert set(best(tmp_path)["verdict"]) == {"review"}


def test_a_matcher_from_a_plugin_takes_options_and_extra_columns_are_carried(
    cli, asked_catalog, animals, tmp_path
):
    (tmp_path / "fixed.py").write_text(
        "import numpy as np\n"
        "class Fixed:\n"
        "    def __init__(self, *, count: int): self.count, self.signature = count, f'x{count}'\n"
        "    def describe(self, photo): return {}\n"
        "    def match(self, first, second): return np.zeros((self.count, 4))\n"
        "def frame_matchers(): return {'fixed': Fixed}\n"
    )
    (tmp_path / "t.csv").write_text(f"path,sex,rank\n{animals.folder}/simulated-000/04.jpg,F,alpha")
    options = ["--plugin", tmp_path / "fixed.py", "--matcher", "{use: fixed, count: 77}"]
    cli("identify", asked_catalog, tmp_path / "t.csv", "--out", tmp_path, *options)
    assert best(tmp_path)[["points", "sex", "given_rank"]].values.tolist() == [["77", "F", "alpha"]]


@pytest.mark.parametrize(
    ("option", "reason"),
    [
        ("--matcher=sfit", "did you mean 'sift'"),
        ("--error-rate=5", "such as 0.05"),
        ("seed=1", "data.KEY=VALUE"),
    ],
)
def test_a_wrong_option_is_explained(cli, catalog, animals, tmp_path, option, reason):
    result = cli("identify", catalog, animals.rest, "--out", tmp_path, option)
    assert result.code == 2 and reason in result.err


def test_real_zebras_are_told_apart_with_no_training(cli, real_data, tmp_path):
    table = pd.read_csv(real_data / "zebras/metadata.csv").query("split == 'train'")
    table = table[table["identity"].isin(table["identity"].unique()[:4])]
    table["path"] = [str(real_data / "zebras" / path) for path in table["path"]]
    table.groupby("identity").nth([0, 2]).to_csv(tmp_path / "known.csv", index=False)
    asked = table.groupby("identity").nth(3)
    asked[["path"]].to_csv(tmp_path / "asked.csv", index=False)
    cli("enroll", tmp_path / "c.db", tmp_path / "known.csv")
    cli("identify", tmp_path / "c.db", tmp_path / "asked.csv", "--out", tmp_path)
    assert best(tmp_path)["identity"].tolist() == asked["identity"].tolist()


def test_a_query_is_embedded_only_when_a_clue_reads_its_embedding(quick, animals, monkeypatch):
    monkeypatch.setattr(type(quick._embedder(animals.known)), "pretrained", True)
    blobs = {"describers": {"b": "sift"}, "clues": {"b": {"use": "votes", "describer": "b"}}}
    catalog = Catalog(quick.file, recipe=blobs, locator="none")
    catalog.enroll(animals.known)
    asked = set(catalog.identify(animals.rest, error_rate=0.01)["photo"])
    with open_store(catalog.file) as store:
        assert set(store.unembedded(named=False)) == asked
    found = catalog.identify(animals.rest, matcher="none", error_rate=0.01)
    with open_store(catalog.file) as store:
        own = store.embeddings([found["photo"][0]])[0]
        others = store.embeddings(store.photos_of(found["identity"][0]))
    assert found["look"][0] == pytest.approx((others @ own).max(), abs=1e-3)
