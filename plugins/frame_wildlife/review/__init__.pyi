from .desk import open_desk
from .offline import ReviewPage
from .server import serve
from .studies import Studies

__all__ = ["ReviewPage", "Studies", "open_desk", "serve"]
