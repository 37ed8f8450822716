from .attention import draw_attention as draw_attention
from .comparison import compare as compare
from .contracts import Attending as Attending
from .contracts import Breakdown as Breakdown
from .contracts import Explaining as Explaining
from .contracts import Pretrained as Pretrained
from .page import write_report as write_report
