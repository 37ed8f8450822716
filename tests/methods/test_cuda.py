import pytest
import torch

import frame
from frame_plugins.augmentations.frequency import FFTMix

pytestmark = pytest.mark.cuda


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_the_fft_stays_on_the_device_and_matches_the_cpu_under_autocast(dtype):
    images = torch.rand(4, 3, 112, 112)
    torch.manual_seed(0)
    expected = FFTMix()({"rgb": images})["rgb_hf"]
    torch.manual_seed(0)
    with torch.autocast("cuda", dtype):
        result = FFTMix()({"rgb": images.cuda()})["rgb_hf"]
    assert result.is_cuda
    torch.testing.assert_close(result.cpu(), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("precision", ["auto", "fp16"])
@pytest.mark.parametrize("recipe", ["adafreq", "dvit_daf_b"])
def test_both_methods_train_on_cuda(recipe, precision, tmp_path):
    settings = ["train.device=cuda", f"train.precision={precision}", "train.epochs=10"]
    run = frame.run(recipe, settings, profile="smoke", out=tmp_path)
    assert next(run.model.parameters()).is_cuda
    assert frame.load(tmp_path).evaluate()["test"] == pytest.approx(run.metrics["test"], abs=0.02)
