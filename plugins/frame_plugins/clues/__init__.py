"""Clues propose photos that may show a query's animal, or score those that others proposed."""

CLUES = {
    "cosine": "frame_plugins.clues.cosine:Cosine",
    "overlay": "frame_plugins.clues.overlay:Overlay",
    "pairwise": "frame_plugins.clues.pairwise:Pairwise",
    "votes": "frame_plugins.clues.votes:Votes",
}
