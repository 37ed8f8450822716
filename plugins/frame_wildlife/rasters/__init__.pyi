from .imagery import resized as resized
