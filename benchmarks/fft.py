"""The batched FFT high-pass and mix, against numpy on one image at a time."""

import numpy as np
import torch
from timing import compare, profile

import frame


def high_pass(size: int) -> np.ndarray:
    v, u = (np.ogrid[:size, :size][axis] - size // 2 for axis in (0, 1))
    return (1 - np.exp(-(v**2 + u**2) / (2 * (70 * size / 256) ** 2))).astype(np.float32)


def numpy_mix(image: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """[H, W, 3] float32 in 0..1 to [H, W]."""
    size = len(image)
    spectrum = np.fft.fftshift(np.fft.fft2(image @ np.float32([0.299, 0.587, 0.114])))
    mixed = spectrum * gain
    side = round(size * np.random.uniform(0, 0.5) ** 0.5)
    top, left = np.random.randint(size - side + 1, size=2)
    mixed[top : top + side, left : left + side] = spectrum[top : top + side, left : left + side]
    result = np.fft.ifft2(np.fft.ifftshift(mixed)).real
    return (result - result.min()) / np.ptp(result)


def ten_times(work):
    def repeated() -> None:
        for _ in range(10):
            work()

    return repeated


if __name__ == "__main__":
    mix, gain = frame.Registry().build("augmentation", "fft_mix"), high_pass(256)
    batch = {"rgb": torch.rand(32, 3, 256, 256)}
    images = batch["rgb"].permute(0, 2, 3, 1).contiguous().numpy()
    compare(
        "FFT mix of 10 batches of 32 images at 256 px",
        ten_times(lambda: mix(batch)),
        ten_times(lambda: np.stack([numpy_mix(image, gain) for image in images])),
        rounds=7,
    )
    profile("frame", ten_times(lambda: mix(batch)))
