"""Images of the package `PIL`, which as data are data URLs.

Each format whose live form holds them claims the package, so that none depends on another.
"""

import base64
import io
from typing import Any

from dragoman.toolkit import class_names

PIL_PACKAGE = "PIL"

_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")


def unpack_image(value: Any) -> Any:
    classes = class_names(value)
    if "Image" not in classes or not hasattr(value, "tobytes"):
        return NotImplemented
    image = value.to_raw() if "AgentImage" in classes else value  # smolagents' stand-in for one.
    buffer = io.BytesIO()
    (image if image.mode in _PNG_MODES else image.convert("RGB")).save(buffer, "PNG")
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"
