"""The half that both drop-ins for ragas' converters share: a canonical message, one for one."""

import json
from typing import Any

from dragoman import AIMessage, Message, ToolCall
from dragoman.toolkit import require

ADVICE = 'dragoman.convert(messages, to="ragas", objects=True) has no such limit'
CLASS_OF_ROLE = {"user": "HumanMessage", "assistant": "AIMessage", "tool": "ToolMessage"}


def ragas_object(message: Message, *, strict: bool = True, metadata: Any = None) -> Any:
    """If `strict`, broken arguments raise `json`'s own error. If not, they go under `_raw`."""
    ragas = require("ragas.messages", "ragas")
    fields = {"content": message.text, "metadata": metadata}
    if isinstance(message, AIMessage):
        fields["tool_calls"] = [
            {"name": call.name, "args": _arguments(call, strict)} for call in message.tool_calls
        ]
    given = {key: value for key, value in fields.items() if value is not None}
    return getattr(ragas, CLASS_OF_ROLE[message.role])(**given)


def _arguments(call: ToolCall, strict: bool) -> Any:
    if strict and call.raw_arguments is not None:
        return json.loads(call.raw_arguments)
    return {"_raw": call.raw_arguments} if call.arguments is None else call.arguments
