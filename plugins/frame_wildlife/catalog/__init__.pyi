from .catalog import Catalog
from .migrations import is_catalog
from .outputs import confirmed_photos

__all__ = ["Catalog", "confirmed_photos", "is_catalog"]
