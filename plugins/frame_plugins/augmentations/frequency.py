"""AdaFreq's augmentations in the frequency domain, batched on the image's device."""

from typing import Annotated, Any

import torch
from kornia.augmentation import IntensityAugmentationBase2D
from pydantic import Field, PositiveFloat
from torch import Tensor

from frame import FrameError, suggest

Share = Annotated[float, Field(ge=0, le=1)]
LUMA = (0.299, 0.587, 0.114)
CACHED_PIXELS = 2**19  # A CPU transforms twice as fast what fits its cache.


class FFTHighPass(IntensityAugmentationBase2D):
    """The grey image through the high-pass 1 - exp(-d² / 2σ²), stretched to 0..1 in each image.

    `sigma` is in frequency bins at 256 px, and scales with the size. `magnitude` takes the absolute
    value of the result in place of its real part. Given a batch, it reads `source` and writes
    `target`. Given a tensor, it is an ordinary kornia augmentation.
    """

    def __init__(
        self,
        *,
        sigma: PositiveFloat = 70.0,
        magnitude: bool = False,
        source: str = "rgb",
        target: str = "rgb_hf",
    ) -> None:
        super().__init__(p=1.0)
        self.sigma, self.magnitude, self.source, self.target = sigma, magnitude, source, target

    def forward(self, input: Any, params: Any = None, **kwargs: Any) -> Any:
        if not isinstance(input, dict):
            return super().forward(input, params, **kwargs)
        if self.source not in input:
            raise FrameError(f"source: no '{self.source}' to filter; {suggest(self.source, input)}")
        # Kornia's own route would copy and blend the result, which always applies here.
        image = input[self.source]
        filtered = self.apply_transform(image, self.generate_parameters(image.shape), self.flags)
        return {**input, self.target: filtered}

    def apply_transform(
        self, input: Tensor, params: dict[str, Tensor], flags: Any, transform: Any = None
    ) -> Tensor:
        size = input.shape[2:]
        rows, columns = (torch.arange(side, device=input.device) for side in size)
        # A gain's real result is that of its symmetric part, which needs only half the spectrum.
        columns = columns if self.magnitude else columns[: size[1] // 2 + 1]
        count = max(1, CACHED_PIXELS // size.numel()) if input.is_cpu else len(input)
        filtered = torch.empty_like(input[:, :1])
        # torch.fft has no half precision on the CPU, nor for most sizes on CUDA.
        with torch.autocast(input.device.type, enabled=False):
            gain = self._gain(rows, columns, size, params, symmetric=not self.magnitude)
            gain = gain.expand(len(input), 1, -1, -1)
            for at in range(0, len(input), count):
                part = slice(at, at + count)
                filtered[part] = _stretched(self._filter(_grey(input[part].float()), gain[part]))
        return filtered.expand_as(input)

    def _filter(self, grey: Tensor, gain: Tensor) -> Tensor:
        if self.magnitude:
            return torch.fft.ifft2(torch.fft.fft2(grey).mul_(gain)).abs()
        return torch.fft.irfft2(torch.fft.rfft2(grey).mul_(gain), s=grey.shape[2:])

    def _gain(
        self, rows: Tensor, columns: Tensor, size: Any, params: Any, symmetric: bool = False
    ) -> Tensor:
        """The factor on each of these bins, which are numbered as the FFT leaves them."""
        down, across = (
            (_centred(bins, side) - side // 2) * 256 / side
            for bins, side in zip((rows, columns), size, strict=True)
        )
        return 1 - torch.exp(-(down[:, None] ** 2 + across**2) / (2 * self.sigma**2))


class FFTMix(FFTHighPass):
    """As `fft_highpass`, with the original spectrum kept inside a random square (AdaFreq, eq. 2).

    The square covers a share of the centred spectrum drawn uniformly from `area`. It mostly
    covers the low frequencies, which the filter took out, so the result is mostly the grey photo.
    With an `amplitude`, as in the authors' code, the high pass is first stretched to 0..1, and the
    photo is scaled by that factor before the two spectra are mixed. A small one leaves an edge map.
    """

    def __init__(
        self,
        *,
        area: tuple[Share, Share] = (0.0, 0.5),
        amplitude: PositiveFloat | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.area, self.amplitude = area, amplitude

    def generate_parameters(self, batch_shape: Any) -> dict[str, Tensor]:
        """`start` and `extent` [B, 2]: each square's rows and columns in the centred spectrum."""
        size, draws = torch.tensor(batch_shape[-2:]), torch.rand(batch_shape[0], 3)
        area = self.area[0] + draws[:, :1] * (self.area[1] - self.area[0])
        extent = (area.sqrt() * size).round()
        return {"start": (draws[:, 1:] * (size - extent + 1)).floor(), "extent": extent}

    def apply_transform(
        self, input: Tensor, params: dict[str, Tensor], flags: Any, transform: Any = None
    ) -> Tensor:
        if self.amplitude is None:
            return super().apply_transform(input, params, flags)
        size = input.shape[2:]
        rows, columns = (torch.arange(side, device=input.device) for side in size)
        with torch.autocast(input.device.type, enabled=False):
            photo = torch.fft.fft2(_grey(input.float()))
            edges = self._image(photo * super()._gain(rows, columns, size, params))
            inside = self._square(rows, columns, size, params)[:, None] > 0
            mixed = self._image(torch.where(inside, self.amplitude * photo, torch.fft.fft2(edges)))
        return mixed.to(input.dtype).expand_as(input)

    def _image(self, spectrum: Tensor) -> Tensor:
        image = torch.fft.ifft2(spectrum)
        return _stretched(image.abs() if self.magnitude else image.real.contiguous())

    def _gain(
        self, rows: Tensor, columns: Tensor, size: Any, params: Any, symmetric: bool = False
    ) -> Tensor:
        high = super()._gain(rows, columns, size, params)
        return (
            self._square(rows, columns, size, params, symmetric).mul_(1 - high).add_(high)[:, None]
        )

    def _square(
        self, rows: Tensor, columns: Tensor, size: Any, params: Any, symmetric: bool = False
    ) -> Tensor:
        """[B, rows, columns]: 1 inside each image's square."""
        start, extent = (params[k].to(rows.device, non_blocking=True) for k in ("start", "extent"))
        signs = torch.tensor([[1], [-1]] if symmetric else [[1]], device=rows.device)
        inside = []  # [B, sign, bin] along each axis.
        for axis, bins in enumerate((rows, columns)):
            offset = _centred(signs * bins, size[axis]) - start[:, axis, None, None]
            inside.append(((offset >= 0) & (offset < extent[:, axis, None, None])).float())
        return inside[0].mT @ (inside[1] / len(signs))


def _grey(image: Tensor) -> Tensor:
    """In place on one new image: on a CPU, fresh memory costs more than the sums."""
    if image.shape[1] < 3:
        return image[:, :1]
    red, green, blue = image[:, :3].split(1, dim=1)
    return (red * LUMA[0]).add_(green, alpha=LUMA[1]).add_(blue, alpha=LUMA[2])


def _stretched(image: Tensor) -> Tensor:
    low, high = image.amin((2, 3), keepdim=True), image.amax((2, 3), keepdim=True)
    # The floor keeps a flat image from becoming amplified rounding error.
    return image.sub_(low).div_((high - low).clamp_min(1e-3))


def _centred(bins: Tensor, side: int) -> Tensor:
    """Where `fftshift` puts these bins."""
    return (bins + side // 2) % side
