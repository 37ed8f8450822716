"""ALIKED's weights, with random ones standing in for the makers' file."""

from hashlib import sha256

import numpy as np
import pytest
import torch
from search.coats import photograph

import frame
from frame_plugins.describers import aliked
from frame_wildlife.search import body_of


@pytest.fixture
def published(tmp_path, monkeypatch):
    state = aliked.Aliked(weights="random").network.state_dict()
    state["desc_head.agg_weights"] = -state["desc_head.agg_weights"]
    torch.save(state, file := tmp_path / "published.pth")
    monkeypatch.setattr(aliked, "URL", file.as_uri())
    monkeypatch.setattr(aliked, "SHA256", sha256(file.read_bytes()).hexdigest())
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return file


def test_the_weights_are_fetched_once_and_also_load_from_a_file(published):
    body, options = body_of(*photograph(0, 0)[:2]), {"points": 30, "scales": [0.5]}
    expected = -aliked.Aliked(weights="random", **options).describe(body).descriptors
    fetched = aliked.Aliked(**options)
    moved = published.rename(published.with_name("moved.pth"))
    for each in (fetched, aliked.Aliked(**options), aliked.Aliked(file=moved, **options)):
        np.testing.assert_array_equal(each.describe(body).descriptors, expected)
    assert expected.any()


def test_any_other_file_is_refused_unread_and_is_not_kept(published, monkeypatch):
    monkeypatch.delattr(torch, "load")
    published.write_bytes(published.read_bytes() + b" ")
    with pytest.raises(frame.FrameError, match="is not the file of ALIKED's makers"):
        aliked.Aliked(file=published)
    with pytest.raises(frame.FrameError, match=r"cannot get ALIKED's weights .* save it as"):
        aliked.Aliked()
    assert not any(frame.cache_folder("weights").iterdir())
