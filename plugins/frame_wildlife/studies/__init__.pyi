from .running import Sweep as Sweep
from .running import sweep as sweep
from .searching import search as search
