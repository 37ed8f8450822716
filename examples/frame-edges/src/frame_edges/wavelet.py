from pydantic import PositiveInt
from torch.nn import functional as F

import frame


class WaveletHighPass:
    """The finest `levels` of the Haar wavelet details of `source`, around mid-grey, in `target`."""

    def __init__(
        self, *, levels: PositiveInt = 2, source: str = "rgb", target: str = "rgb_hf"
    ) -> None:
        self.block, self.source, self.target = 2**levels, source, target

    def __call__(self, batch: frame.Batch) -> frame.Batch:
        if self.source not in batch:
            hint = frame.suggest(self.source, batch)
            raise frame.FrameError(f"source: no '{self.source}' to filter; {hint}")
        image = batch[self.source]
        height, width = image.shape[2:]
        # Haar's approximation is the mean of each block, and the details are what it leaves.
        means = F.avg_pool2d(image, self.block, ceil_mode=True)
        coarse = F.interpolate(means, scale_factor=self.block)[..., :height, :width]
        return batch | {self.target: (1 + image - coarse) / 2}
