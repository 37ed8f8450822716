"""Describers find points on an animal's body, and describe each."""

DESCRIBERS = {
    "lines": "frame_plugins.describers.lines:Lines",
    "sift": "frame_plugins.describers.sift:Sift",
}
