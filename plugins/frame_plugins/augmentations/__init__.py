"""Augmentations, by name."""

AUGMENTATIONS = {
    "albumentations": "frame_plugins.augmentations.per_sample:Albumentations",
    "released_mix": "frame_plugins.augmentations.released_mix:ReleasedMix",
    "kornia": "frame_plugins.augmentations.per_batch:Kornia",
    "fft_highpass": "frame_plugins.augmentations.frequency:FFTHighPass",
    "fft_mix": "frame_plugins.augmentations.frequency:FFTMix",
    "haar_quantise": "frame_plugins.augmentations.haar:HaarQuantise",
    "vary_pairs": "frame_plugins.augmentations.patch_pairs:VaryPairs",
}
