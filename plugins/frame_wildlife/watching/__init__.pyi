from .preview import draw_preview as draw_preview
from .tracing import trace_not_finite as trace_not_finite
