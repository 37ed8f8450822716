from .fitting import Fitted as Fitted
from .fitting import require_background as require_background
from .intervals import Intervals as Intervals
from .measures import MEASURES as MEASURES
from .position import PositionModel as PositionModel
from .summary import write_summary as write_summary
from .verdicts import Standard as Standard
