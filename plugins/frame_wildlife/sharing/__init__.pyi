from .hub import fetch as fetch
from .publishing import publish as publish
from .secrets import without_secrets as without_secrets
