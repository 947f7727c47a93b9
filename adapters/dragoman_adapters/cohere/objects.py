"""The SDK's keyword arguments."""

from typing import Any

from dragoman import WriteContext

from ..common import only_known
from .settings import KEYWORDS


def build(data: Any, context: WriteContext) -> Any:
    return only_known(data, KEYWORDS, context) if context.shape == "request" else data
