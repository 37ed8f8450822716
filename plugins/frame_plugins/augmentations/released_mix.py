"""AdaFreq's view, as the authors' released code computes it."""

import torch
from pydantic import PositiveFloat
from torch import Tensor

import frame
from frame_plugins.augmentations.frequency import LUMA, Share


class ReleasedMix:
    """The view `rgb_hf` of AdaFreq's released code, where that departs from its paper.

    The high pass of width `sigma` is stretched to bytes, and a box of the photo's own spectrum, at
    the scale of −1..1, replaces part of its spectrum. The box has a share of the `area` and any
    centre, and is cut off at the border. The result runs from 0.5 to 1, since that code does not
    normalise its view and a backbone here does.
    """

    def __init__(
        self, *, sigma: PositiveFloat = 70.0, area: tuple[Share, Share] = (0.5, 1.0)
    ) -> None:
        self.sigma, self.area = sigma, area

    def __call__(self, batch: frame.Batch) -> frame.Batch:
        photo = batch["rgb"]
        shares = torch.empty(len(photo), 1).uniform_(*self.area)
        centres = (torch.rand(len(photo), 2) * torch.tensor(photo.shape[2:])).floor()
        return batch | {"rgb_hf": self.view(photo, shares, centres)}

    def view(self, photo: Tensor, shares: Tensor, centres: Tensor) -> Tensor:
        """With each box's share of the area [B, 1], and its centre in the spectrum [B, 2]."""
        # Bytes are cut twice, so any rounding moves whole levels. Apple's GPUs have no doubles.
        exact = photo.to(torch.float32 if photo.is_mps else torch.float64)
        grey = torch.einsum("bchw,c->bhw", 2 * exact - 1, exact.new_tensor(LUMA))
        rows, columns = (torch.arange(side).to(exact) for side in grey.shape[1:])
        # At an even size, its filter lies one bin off the centre.
        down, across = (bins - (len(bins) - 1) // 2 for bins in (rows, columns))
        gain = 1 - torch.exp(-(down[:, None] ** 2 + across**2) / (2 * self.sigma**2))
        spectrum = _spectrum(grey)
        edges = _bytes(spectrum * gain, lift=1e-5)

        reach = (shares.sqrt() * torch.tensor(grey.shape[1:])).floor() // 2
        start, end = (centres - reach).to(exact), (centres + reach).to(exact)
        tall, wide = (
            (bins >= start[:, axis, None]) & (bins < end[:, axis, None])
            for axis, bins in enumerate((rows, columns))
        )
        mixed = _bytes(torch.where(tall[:, :, None] & wide[:, None], spectrum, _spectrum(edges)))
        return (0.5 + mixed / 510).to(photo.dtype)[:, None].expand_as(photo)


def _spectrum(image: Tensor) -> Tensor:
    return torch.fft.fftshift(torch.fft.fft2(image), (1, 2))


def _bytes(spectrum: Tensor, lift: float = 0) -> Tensor:
    """The magnitude of the image, stretched to whole numbers from 0 to 255."""
    image = torch.fft.ifft2(torch.fft.ifftshift(spectrum, (1, 2))).abs()
    image = image - image.amin((1, 2), keepdim=True) + lift
    return (image / image.amax((1, 2), keepdim=True).clamp_min(1e-9) * 255).floor()
