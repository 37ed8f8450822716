"""Protocols score a ranking of photos by the rules of a benchmark."""

PROTOCOLS = {
    "atrw": "frame_plugins.protocols.atrw:ATRWProtocol",
    "animalclef": "frame_plugins.protocols.animalclef:AnimalCLEF",
}
