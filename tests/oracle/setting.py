"""The weights and the batch that frame and AdaFreq's released code are both given.

Tensors have that code's names. Each is drawn from its name, so no file of weights is needed. Both
sides compute in doubles, since the gradients of biases are small differences of large sums.
"""

import zlib

import numpy as np
import torch
from scipy.ndimage import gaussian_filter

SIDE, WIDTH, HEADS, CLASSES = 256, 192, 3, 2
LABELS = torch.tensor([0, 0, 1, 1])
PROBES = 4


def drawn(name, *shape):
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    return torch.from_numpy(rng.standard_normal(shape, np.float32))


def weight(name, shape):
    is_scale = len(shape) == 1 and name.endswith("weight")
    spread = np.prod(shape[1:]) ** -0.5 if len(shape) in (2, 4) else 0.2
    return is_scale + float(spread) * drawn(name, *shape)


def photos():
    """[4, 3, SIDE, SIDE] from 0 to 1: patches with sharp edges, under some noise."""
    noise = drawn("photos", len(LABELS), 3, SIDE, SIDE).numpy()
    patches = gaussian_filter(noise, (0, 1, 5, 5)) > 0
    return torch.from_numpy((255 * (0.2 + 0.5 * patches + 0.05 * noise)).round().clip(0, 255) / 255)


def probed(name, tensor):
    """A tensor's length, and its products with a few random directions, which any change moves."""
    values = tensor.detach().double().flatten()
    directions = drawn(f"probe of {name}", PROBES, len(values)).double()
    return [float(values.norm()), *(directions @ values).tolist()]
