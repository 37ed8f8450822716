import torch
from pydantic import PositiveInt
from torch import Tensor, nn


class SmallCNN(nn.Module):
    """Four untrained convolutions for small patches, of `filters` filters at first.

    Its features keep their places, so it suits patches that are centred and turned alike.
    """

    def __init__(self, channels: int, size: tuple[int, int], *, filters: PositiveInt = 24) -> None:
        super().__init__()
        middle, last = filters * 4 // 3, filters * 8 // 3
        layers = [(channels, filters, 4, 2), (filters, middle, 3, 1)]
        layers += [(middle, last, 3, 2), (last, last, 3, 1)]
        self.layers = nn.Sequential(*(_layer(*each) for each in layers))
        self.width = last * ((size[0] // 2 + 1) // 2) * ((size[1] // 2 + 1) // 2)
        self.to(memory_format=torch.channels_last)  # It is a third quicker on a CPU.

    def forward(self, image: Tensor) -> Tensor:
        return self.layers(2 * image - 1).flatten(1)


def _layer(before: int, after: int, kernel: int, stride: int) -> nn.Module:
    convolution = nn.Conv2d(before, after, kernel, stride, padding=1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))
