"""Locators find the animals in a photo. By name."""

LOCATORS = {
    "detector": "frame_plugins.locators.detector:DetectorLocator",
    "none": "frame_plugins.locators.none:WholePhoto",
    "salient": "frame_plugins.locators.salient:SalientLocator",
    "selected": "frame_plugins.locators.selected:SelectedLocator",
}
