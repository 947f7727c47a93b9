"""A history of the SDK for JavaScript, which spells the items of the Responses API its own way."""

from typing import Any

from dragoman import Conversation, ReadContext
from dragoman.toolkit import derived_extras

from ..openai_responses import read_items

_NAMES = {"callId": "call_id", "providerData": "provider_data"}


def read_history(data: Any, context: ReadContext) -> Conversation:
    items = [_as_python(item.data) for item in context.each(data)]
    return Conversation(read_items(context.each(items)), extras=derived_extras(context))


def _as_python(given: dict[str, Any]) -> dict[str, Any]:
    item = {_NAMES.get(key, key): value for key, value in given.items()}
    if item.get("type") == "function_call_result":
        item.pop("name", None)  # Its call has it.
        item["type"] = "function_call_output"
        match item.get("output"):
            case {"type": "text", "text": str(text)}:
                item["output"] = text
    return item
