from .cards import write_cards
from .coats import SIDE, draw_coat, smooth_noise

__all__ = ["SIDE", "draw_coat", "smooth_noise", "write_cards"]
