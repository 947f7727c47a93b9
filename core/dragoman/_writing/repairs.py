"""What `repair` mends for every target: arguments that were encoded twice, and lone surrogates."""

import re
from typing import Any

import attrs

from .._contract.write_context import WriteContext
from .._model.json_text import from_text
from .._model.messages import Conversation, Message, Tool
from .._model.node import Node
from .._model.parts import Part, ToolCall

_SURROGATE = re.compile("[\ud800-\udfff]").search


def repaired(conversation: Conversation, context: WriteContext) -> Conversation:
    mended: Conversation = _mended(conversation, None, context)
    return mended


def _mended(value: Any, at: Node | None, context: WriteContext) -> Any:
    """The value itself where nothing in it needs mending. `at` is the node that notices name."""
    if type(value) is str:
        return value if value.isascii() or not _SURROGATE(value) else _whole(value, at, context)
    if type(value) in (list, tuple):
        items = [_mended(item, at, context) for item in value]
        is_same = all(new is old for new, old in zip(items, value, strict=True))
        return value if is_same else type(value)(items)
    if isinstance(value, dict):
        pairs = list(value.items())
        mended = _mended(pairs, at, context)
        return value if mended is pairs else dict(mended)
    if not isinstance(value, Node):
        return value
    if type(value) is ToolCall and value.arguments is None:
        value = _decoded(value, context)
    at = value if isinstance(value, Message | Part | Tool) else at
    changes: dict[str, Any] = {}
    for name in attrs.fields_dict(type(value)):
        if name == "raw_arguments" and "arguments" in changes:
            changes[name] = None
        elif (old := getattr(value, name)) and (new := _mended(old, at, context)) is not old:
            changes[name] = new
    return context.evolve(value, **changes) if changes else value


def _whole(text: str, at: Node | None, context: WriteContext) -> str:
    """Halves that stand side by side become their character again."""
    problem, remedy = "this text has half a character, which UTF-8 can't hold", "replace it"
    context.fault("text-illegal", problem, remedy, text, at=at, invasive=True)
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def _decoded(call: ToolCall, context: WriteContext) -> ToolCall:
    inner: Any = call.raw_arguments
    text = None
    while isinstance(inner, str):
        text, inner = inner, from_text(inner, None)
    if type(inner) is not dict or text is call.raw_arguments:
        return call
    problem = f"the arguments of {call.name!r} were encoded as JSON twice"
    context.fault("arguments-illegal", problem, "decode them", call.raw_arguments, at=call)
    return context.evolve(call, arguments=inner, raw_arguments=text)
