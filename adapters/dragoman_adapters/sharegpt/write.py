"""Writes a conversation as a record."""

from typing import Any

from dragoman import AIMessage, Conversation, Message, ToolMessage, WriteContext
from dragoman.toolkit import answered_calls, laid_out

from .markup import BETWEEN_RESULTS, write_reply, write_tool
from .media import MEDIA_KEYS, MediaWriter
from .read import role_of

_TAGS = {"user": "human", "assistant": "gpt", "tool": "observation", "developer": "system"}
# Under these names, another format's column would be read back as a part of the conversation.
_RESERVED = frozenset({"conversations", "system", "tools", "chosen", *MEDIA_KEYS})


def write_record(conversation: Conversation, context: WriteContext) -> dict[str, Any]:
    hints, media = context.hints(conversation), MediaWriter(context)
    keys = ("role", "content") if hints.get("roles") else ("from", "value")
    messages = conversation.messages
    turns: list[dict[str, Any]] = []
    out: dict[str, Any] = {"messages" if hints.get("messages") else "conversations": turns}
    if messages and context.hints(messages[0]).get("column"):
        out["system"], messages = media.text(messages[0]), messages[1:]
    answered = answered_calls(messages)
    for index, message in enumerate(messages):
        value = media.text(message)
        if isinstance(message, AIMessage):
            value = write_reply(message, value, context)
        elif isinstance(message, ToolMessage):
            _check_result(message, value, context)
            is_own_turn = context.checking and context.hints(message).get("own_turn")
            is_apart = is_own_turn or index not in answered  # Joined, it would be another's.
            if index and messages[index - 1].role == "tool" and not is_apart:
                turns[-1][keys[1]] += BETWEEN_RESULTS + value
                continue
        turn = {keys[0]: _tag(message, keys[0] == "role", context), keys[1]: value}
        if isinstance(message, ToolMessage):
            turn |= _labels(message, context)
        turns.append(context.restore(message, turn))
    if messages and (form := context.hints(messages[-1]).get("chosen")):
        out["chosen"] = turns.pop() if form == "turn" else turns.pop()[keys[1]]
    if tools := [write_tool(tool, context) for tool in conversation.tools]:
        as_list = hints.get("tools_list")
        out["tools"] = tools if as_list else laid_out(tools, hints.get("tools_layout"))
    for kind, items in media.lists().items():
        is_single = kind in hints.get("single", ()) and len(items) == 1
        out[hints.get("media_keys", {}).get(kind, f"{kind}s")] = items[0] if is_single else items
    return _with_columns(conversation, out, context)


def _tag(message: Message, as_roles: bool, context: WriteContext) -> str:
    if isinstance(message, AIMessage) and message.tool_calls:
        return "function_call"
    tag: str | None = context.hints(message).get("tag")
    if tag and role_of(tag) == message.role:
        return tag
    if as_roles and message.role in ("user", "assistant"):
        return message.role
    return _TAGS.get(message.role, message.role)


def _labels(result: ToolMessage, context: WriteContext) -> dict[str, Any]:
    """The name and the id, where the record had them."""
    labels, hints = {}, context.hints(result)
    for hint, key in (("named", "name"), ("with_id", "tool_call_id")):
        if hints.get(hint) and (value := getattr(result, key)):
            labels[key] = value
            context.take(result, key)
    return labels


def _check_result(result: ToolMessage, value: str, context: WriteContext) -> None:
    if BETWEEN_RESULTS in value and not context.checking:
        text = "this result holds the tags that stand between results"
        context.note("problem", "markup-in-text", text, value, at=result)


def _with_columns(run: Conversation, out: dict[str, Any], context: WriteContext) -> dict[str, Any]:
    context.omit(
        run, *[f"metadata.{key}" for key in run.metadata if key in _RESERVED or key in out]
    )
    context.restore(run, out)
    columns = {key: value for key, value in run.metadata.items() if key not in _RESERVED}
    return columns | out
