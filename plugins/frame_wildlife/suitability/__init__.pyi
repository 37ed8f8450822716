from .fitting import Fitted as Fitted
from .fitting import require_background as require_background
from .measures import MEASURES as MEASURES
from .summary import write_summary as write_summary
