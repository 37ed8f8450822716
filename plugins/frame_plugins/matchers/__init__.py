"""Matchers compare a pair of photos by the local features that they share."""

MATCHERS = {
    "none": "frame_plugins.matchers.none:NoMatcher",
    "sift": "frame_plugins.matchers.sift:SiftMatcher",
}
