from .checks import check_head as check_head
from .checks import check_locator as check_locator
from .checks import check_matcher as check_matcher
from .new_plugin import write_plugin as write_plugin
from .search_checks import check_clue as check_clue
from .search_checks import check_describer as check_describer
