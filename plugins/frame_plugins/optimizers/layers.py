"""How far below its top each parameter of a backbone lies."""

import re
from collections.abc import Iterable

_IN_BACKBONE = re.compile(r"((?:.*\.)?backbone\.)(.+)")
# The first numbered part, such as `blocks.3` or `layer2.0`, or a block within a numbered stage.
_BLOCK = re.compile(r".*?\.\d+(?:\.blocks\.\d+)?(?=\.)")


def depths(names: Iterable[str]) -> dict[str, int]:
    """The last block is at 1, and what precedes the first is one below that block.

    `names` are in the model's own order. What follows the last block is at 0, as a head is.
    """
    backbones: dict[str, list[str]] = {}
    for found in filter(None, map(_IN_BACKBONE.fullmatch, names)):
        backbones.setdefault(found[1], []).append(found[2])
    result = {}
    for backbone, own in backbones.items():
        blocks = [(match := _BLOCK.match(f".{name}")) and match[0] for name in own]
        order = list(dict.fromkeys(filter(None, blocks)))
        last = max((at for at, block in enumerate(blocks) if block), default=-1)
        depth = len(order) + 1
        for at, (name, block) in enumerate(zip(own, blocks, strict=True)):
            depth = len(order) - order.index(block) if block else depth
            result[backbone + name] = depth if at <= last else 0
    return result
