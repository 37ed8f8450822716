"""Searching a file as its recipient could: its text, the pictures inside it, and its numbers."""

import base64
import html
import re
from io import BytesIO
from urllib.parse import unquote

import numpy as np
import onnx
from PIL import Image
from safetensors.numpy import load

DEGREES = 0.00501
"""Any rounding to two decimals or more lies this near, and two decimals are about a kilometre."""
_PICTURE = re.compile(rb"data:image/([\w+]+);base64,([\w+/=]+)")
_BARE_PICTURE = re.compile(rb"""["']((?:/9j/|iVBORw0KGgo)[\w+/=]+)""")


def leaks(file, words, position):
    """What the file gives away: any of `words`, or a coordinate of `position`."""
    content, found = file.read_bytes(), []
    raw, texts, arrays = [content], [], []
    if file.suffix == ".safetensors":
        texts.append(content[8 : 8 + int.from_bytes(content[:8], "little")])
        arrays += load(content).values()
    elif file.suffix == ".onnx":
        model = onnx.load_from_string(content)
        texts += [each.value.encode() for each in model.metadata_props]
        arrays += map(onnx.numpy_helper.to_array, model.graph.initializer)
    else:
        pictures = [("png", content)] if file.suffix == ".png" else []
        pictures += [(k.decode(), base64.b64decode(text)) for k, text in _PICTURE.findall(content)]
        pictures += [("", base64.b64decode(text)) for text in _BARE_PICTURE.findall(content)]
        if file.suffix != ".png":
            texts.append(_BARE_PICTURE.sub(b"", _PICTURE.sub(b"", content)))
        for kind, picture in pictures:
            raw.append(picture)
            if kind.startswith("svg"):  # Its other numbers are places on the page.
                texts += re.findall(rb"<!--.*?-->|>[^<]+<", picture)
            else:
                with Image.open(BytesIO(picture)) as opened:
                    found += ["EXIF"] * bool(opened.getexif())
                    texts += [v for v in opened.info.values() if isinstance(v, bytes)]
                    texts += [v.encode() for v in opened.info.values() if isinstance(v, str)]

    everything = unquote(html.unescape(b" ".join(raw).decode("latin-1"))).lower()
    found += [word for word in words if word.lower() in everything]
    numbers = re.findall(rb"(?<![\d.])\d+[.,]\d\d+", b" ".join(texts))
    written = np.array([float(each.replace(b",", b".")) for each in numbers])
    stored = np.concatenate([[], *(each.ravel() for each in arrays if each.dtype.kind == "f")])
    for degrees in np.abs(position):
        cut = np.floor(degrees * 100) / 100
        found += written[(abs(written - degrees) < DEGREES) | (written == cut)].tolist()
        found += stored[abs(abs(stored) - degrees) < 1e-3].tolist()
    return found
