"""The SDK's objects, and its keyword arguments."""

from typing import Any

from dragoman import WriteContext
from dragoman.toolkit import attributes

from ..common import only_known
from .spelling import KEYWORDS


def unpack(value: Any) -> Any:
    if not hasattr(value, "model_fields_set"):
        return NotImplemented
    fields = attributes(value, by_alias=True)
    if fields.get("is_unknown"):
        return fields.get("raw")
    if list(fields) == ["data"]:  # An event of a stream, around its chunk.
        return fields["data"]
    # These classes give the tags `role` and `type` as defaults, so they are never "set".
    given = {"role", "type", *attributes(value, only_set=True, by_alias=True)}
    return {
        key: item for key, item in fields.items() if key in given and type(item).__name__ != "Unset"
    }


def build(data: Any, context: WriteContext) -> Any:
    return only_known(data, KEYWORDS, context) if context.shape == "request" else data
