"""Live objects of `erniebot_agent`, and the drop-ins, in and out."""

from typing import Any

from dragoman import WriteContext
from dragoman.toolkit import class_names, require

from ..common import only_known
from . import messages as drop_in
from .documents import KEYWORDS

_CLASSES = {
    "system": "SystemMessage",
    "user": "HumanMessage",
    "assistant": "AIMessage",
    "function": "FunctionMessage",
}


def unpack(value: Any) -> Any:
    if hasattr(value, "_to_dict_keys"):
        return _unpack_message(value)
    if hasattr(value, "chat_history") and hasattr(value, "steps"):
        # The steps repeat the history, but for the files that went in and out.
        files = [file.to_dict() for step in value.steps for file in getattr(step, "files", ())]
        response = {"text": value.text, "chat_history": value.chat_history, "status": value.status}
        return {**response, "files": files}
    manager = getattr(value, "msg_manager", value)
    if hasattr(manager, "retrieve_messages"):
        system = [manager.system_message] if manager.system_message else []
        return {"_memory": [*system, *manager.retrieve_messages()]}
    return NotImplemented


def _unpack_message(message: Any) -> dict[str, Any]:
    """As `vars()` has it."""
    data: dict[str, Any] = dict(message.to_dict())
    data["_role"], data["_content"] = data.pop("role"), data.pop("content")
    for key in ("_to_dict_keys", "_token_count", "query_tokens_count", "clarify"):
        if hasattr(message, key):
            data[key] = getattr(message, key)
    data["_drop_in"] = isinstance(message, drop_in.Message)
    data["_chunk"] = "AIMessageChunk" in class_names(message)
    return data


def build(data: Any, context: WriteContext) -> Any:
    if context.shape != "request":
        return _build_messages(data)
    known = (KEYWORDS - {"extra_data"}) | {"messages", "system", "functions"}
    return only_known(data, known, context)


def _build_messages(items: list[dict[str, Any]]) -> list[Any]:
    """One family of classes for the whole list: the drop-ins if any message asks for them."""
    classes: Any = drop_in
    asked = [item.pop("_drop_in") for item in items]
    if items and not any(asked):
        classes = require("erniebot_agent.memory.messages", "erniebot-agent")
    return [_build_message(item, classes) for item in items]


def _build_message(item: dict[str, Any], classes: Any) -> Any:
    role, count = item.pop("role"), item.pop("_token_count", None)
    item["content"] = item.get("content") or ""
    if role == "function":
        item["name"] = item.get("name") or ""
    if role in _CLASSES:
        message = getattr(classes, _CLASSES[role])(**item)
    else:
        message = classes.Message(role, **item)
    if count is not None:
        message._token_count = count  # The setter would warn where the class has set it.
    return message
