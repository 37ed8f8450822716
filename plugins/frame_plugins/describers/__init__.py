"""Describers find points on an animal's body, and describe each."""

DESCRIBERS = {
    "lines": "frame_plugins.describers.lines:Lines",
    "aliked": "frame_plugins.describers.aliked:Aliked",
    "sift": "frame_plugins.describers.sift:Sift",
    "learnt": "frame_plugins.describers.learnt:Learnt",
}
