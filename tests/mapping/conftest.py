import pytest
import torch
from safetensors.torch import load_file, save_file

import frame
from frame_plugins.datasets.simulated.species import write_landscape


@pytest.fixture(scope="session")
def train(tmp_path_factory):
    """A tiny run with shaken weights: a barely trained model answers nearly the same everywhere."""

    def run(recipe, *overrides, data=None):
        folder = tmp_path_factory.mktemp("run")
        small = ["observers.report=null", "train.epochs=1", "model.backbone.blocks=1"]
        frame.run(recipe, [*small, *overrides], profile="smoke", data=data, out=folder)
        weights, generator = load_file(folder / "model.safetensors"), torch.Generator()
        for name, value in weights.items():
            if name.endswith("weight") and value.ndim == 2:
                weights[name] = value + 0.05 * torch.randn(value.shape, generator=generator)
        save_file({k: v.clone() for k, v in weights.items()}, folder / "model.safetensors")
        return folder

    return run


@pytest.fixture(scope="session")
def landscape(tmp_path_factory):
    """544 m square at 1 m in EPSG:32631, with rasters of temperature and rainfall at 8 m."""
    folder = tmp_path_factory.mktemp("landscape")
    write_landscape(folder, 200)
    return folder


@pytest.fixture(scope="session")
def species_run(train, landscape):
    return train("dvit_daf_b", data=landscape)
