"""Images [C, H, W] in 0..1, with what a model made of them drawn on top."""

from base64 import b64encode
from io import BytesIO

import torch
from matplotlib import colormaps
from PIL import Image
from torch import Tensor
from torch.nn import functional as F

from frame import Grid

LONGEST = 256


def data_uri(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{b64encode(content).decode()}"


def encode(image: Tensor) -> str:
    """The image as text for a page."""
    pixels = (_colour(image).clamp(0, 1) * 255).round().byte().permute(1, 2, 0)
    picture, file = Image.fromarray(pixels.numpy()), BytesIO()
    picture.thumbnail((LONGEST, LONGEST))
    picture.save(file, "JPEG", quality=90, subsampling=0)
    return data_uri(file.getvalue(), "jpeg")


def with_kept(image: Tensor, kept: Tensor, grid: Grid) -> Tensor:
    """Darken all but the patches `kept` [K]."""
    mask = torch.zeros(grid.size).index_fill(0, kept, 1)
    return _colour(image) * (0.12 + 0.88 * _spread(mask, grid, image))


def with_attention(image: Tensor, attention: Tensor, grid: Grid) -> Tensor:
    """Colour the patches by `attention` [N], from black for none to yellow for the most."""
    share = _spread(attention / attention.max(), grid, image)
    heat = torch.from_numpy(colormaps["inferno"](share.numpy())[..., :3]).permute(2, 0, 1)
    return 0.35 * _colour(image).mean(0) + 0.65 * heat.float()


def _spread(values: Tensor, grid: Grid, image: Tensor) -> Tensor:
    """[N] for the patches gives [H, W] for the pixels."""
    return F.interpolate(values.float().view(1, 1, *grid), image.shape[1:], mode="nearest")[0, 0]


def _colour(image: Tensor) -> Tensor:
    return image[:3].float() if len(image) >= 3 else image[:1].float().expand(3, -1, -1)
