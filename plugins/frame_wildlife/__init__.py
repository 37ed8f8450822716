"""The field's library: base datasets, protocols and whole jobs. It registers nothing.

A name is public if it is in the `__init__.pyi` of this package or of one directly below it.
docs/library.md describes each.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
