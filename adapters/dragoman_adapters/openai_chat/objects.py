"""The SDKs' keyword arguments."""

from typing import Any

from dragoman import WriteContext

from ..common import with_extra_body
from .request import KEYWORDS


def build(data: Any, context: WriteContext) -> Any:
    return with_extra_body(data, KEYWORDS, context) if context.shape == "request" else data
