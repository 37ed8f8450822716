"""Images [C, H, W] in 0..1, with what a model made of them drawn on top, and their panels."""

from dataclasses import dataclass, field
from io import BytesIO

import torch
from matplotlib import colormaps
from PIL import Image
from torch import Tensor
from torch.nn import functional as F

import frame
from frame_wildlife.photos import Photos
from frame_wildlife.reports.pages import data_uri

LONGEST = 224
HATCH = torch.tensor([0.85, 0.1, 0.65])[:, None, None]
OUTLINE = torch.tensor([0.0, 0.95, 1.0])[:, None, None]


@dataclass
class Tile:
    caption: str
    image: str | None
    right: bool | None = None
    detail: str = ""


@dataclass
class Example:
    title: str
    tiles: list[Tile]
    ranking: list[tuple[str, float, bool]] = field(default_factory=list)
    """Each class's name, its probability, and whether it is the recorded one."""


@dataclass
class Panel:
    title: str
    legend: list[str]
    examples: list[Example]


def picture_of(dataset: frame.Dataset, row: int) -> str | None:
    """The sample's photo, or else its first image, if it has one."""
    if isinstance(dataset, Photos):
        return _jpeg(dataset.photo(row, LONGEST))
    image = next((value for value in dataset[row].values() if value.ndim == 3), None)
    return None if image is None else encode(image / 255 if image.dtype == torch.uint8 else image)


def encode(image: Tensor) -> str:
    """The image as text for a page."""
    return _jpeg(as_picture(image))


def as_picture(image: Tensor) -> Image.Image:
    pixels = (_colour(image).clamp(0, 1) * 255).round().byte().permute(1, 2, 0)
    return Image.fromarray(pixels.numpy())


def with_kept(
    image: Tensor, kept: Tensor, grid: frame.Grid, animal: Tensor | None = None
) -> Tensor:
    """Hatch all but the patches `kept` [K], as no shadow or gap looks, and outline `animal`."""
    scale = LONGEST / max(image.shape[1:])
    image = F.interpolate(_colour(image)[None], scale_factor=scale, mode="bilinear")[0]
    mask = _spread(torch.zeros(grid.size).index_fill(0, kept, 1).view(grid), image) > 0
    stripes = (torch.arange(image.shape[1])[:, None] + torch.arange(image.shape[2])) % 8 < 2
    image = torch.where(mask, image, torch.where(stripes, HATCH, 0.55 + 0.45 * image.mean(0)))
    if animal is None:
        return image
    inside = _spread(animal, image)[None]
    return torch.where(F.max_pool2d(inside, 5, 1, 2) > inside, OUTLINE, image)


def with_attention(image: Tensor, attention: Tensor, grid: frame.Grid) -> Tensor:
    """Colour the patches by `attention` [N], from black for none to yellow for the most."""
    share = _spread((attention / attention.max()).view(grid), image)
    heat = torch.from_numpy(colormaps["inferno"](share.numpy())[..., :3]).permute(2, 0, 1)
    return 0.35 * _colour(image).mean(0) + 0.65 * heat.float()


def is_image(value: Tensor) -> bool:
    """Of a batch."""
    return value.ndim == 4 and value.is_floating_point()


def _jpeg(picture: Image.Image) -> str:
    picture, file = picture.copy(), BytesIO()
    picture.info.clear()  # Pillow would copy the photo's comment, which may say where it was taken.
    picture.thumbnail((LONGEST, LONGEST))
    picture.save(file, "JPEG", quality=85, subsampling=0)
    return data_uri(file.getvalue(), "jpeg")


def _spread(values: Tensor, image: Tensor) -> Tensor:
    """[rows, columns] gives [H, W]."""
    return F.interpolate(values.float()[None, None], image.shape[1:], mode="nearest-exact")[0, 0]


def _colour(image: Tensor) -> Tensor:
    return image[:3].float() if len(image) >= 3 else image[:1].float().expand(3, -1, -1)
