"""Watching one step of training: a picture of its batch, and where a NaN in it began."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
