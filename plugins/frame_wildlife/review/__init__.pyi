from .desk import open_desk
from .offline import ReviewPage
from .server import serve

__all__ = ["ReviewPage", "open_desk", "serve"]
