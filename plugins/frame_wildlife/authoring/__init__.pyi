from .checks import check_head, check_locator, check_matcher
from .new_plugin import write_plugin
from .search_checks import check_clue, check_describer

__all__ = [
    "check_clue",
    "check_describer",
    "check_head",
    "check_locator",
    "check_matcher",
    "write_plugin",
]
