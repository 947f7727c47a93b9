"""Cache markers, from either service to the other.

Anthropic marks a block or a tool with `cache_control`. Converse puts a `cachePoint` behind it.
Readers leave both in the extras.
"""

from collections.abc import Mapping
from typing import Any

from dragoman import Conversation, Media, Text, ToolCall, ToolMessage, WriteContext
from dragoman.toolkit import extras_for, hints_of, leftovers_of

__all__ = ["AFTER", "BEFORE", "to_cache_controls", "to_cache_points"]

BEFORE, AFTER = "cachePoint before", "cachePoint after"
_CONTROL = "cache_control"
_CONVERSE = ("bedrock", "strands")


def to_cache_points(conversation: Conversation, context: WriteContext) -> Conversation:
    """A request's own marker stands for one on its last block."""
    marks: dict[int, Any] = {}
    blocks = _blocks(conversation)
    for node in (*conversation.tools, *blocks, conversation):
        # Converse has no cache point inside a result.
        for inner in (*node.parts, node) if type(node) is ToolMessage else (node,):
            control = inner.extras and leftovers_of(inner, "anthropic").get(_CONTROL)
            if type(control) is dict and (blocks or node is not conversation):
                marked = blocks[-1] if node is conversation else node
                marks.setdefault(id(marked), {"cachePoint": _marker("default", control)})
                context.take(inner, f"anthropic.{_CONTROL}")
    return _marked(conversation, AFTER, marks, context)


def to_cache_controls(conversation: Conversation, context: WriteContext) -> Conversation:
    marks = _tool_marks(conversation, context)
    before = conversation.tools[-1] if conversation.tools else None
    for node in _blocks(conversation):
        for format in _CONVERSE if node.extras else ():
            for key, marked in ((BEFORE, before), (AFTER, node)):
                if marked is not None and (point := _point(leftovers_of(node, format).get(key))):
                    marks[id(marked)] = _marker("ephemeral", point)
                    context.take(node, f"{format}.{key}")
        before = node
    return _marked(conversation, _CONTROL, marks, context)


def _tool_marks(conversation: Conversation, context: WriteContext) -> dict[int, Any]:
    config = leftovers_of(conversation, "bedrock", "toolConfig")
    places = hints_of(conversation, "bedrock").get("tool_places", ())
    marks = {}
    for number, (place, item) in enumerate(zip(places, config.get("tools", ()), strict=False)):
        if (point := _point(item)) and (earlier := conversation.tools[: place - number]):
            marks[id(earlier[-1])] = _marker("ephemeral", point)
    if marks and len(marks) == len(places) and len(config) == 1:
        context.take(conversation, "bedrock.toolConfig")
    return marks


def _blocks(conversation: Conversation) -> list[Any]:
    """The nodes that are written as blocks which both services can mark."""
    return [
        node
        for message in conversation.messages
        for node in ((message,) if type(message) is ToolMessage else message.parts)
        if type(node) in (Text, Media, ToolCall, ToolMessage)
    ]


def _point(block: Any) -> Any:
    point = block.get("cachePoint") if type(block) is dict else None
    return point if type(point) is dict else None


def _marker(kind: str, given: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": kind, "ttl": given["ttl"]} if given.get("ttl") else {"type": kind}


def _marked(
    conversation: Conversation, key: str, marks: Mapping[int, Any], context: WriteContext
) -> Conversation:
    if not marks:
        return conversation

    def marked(node: Any) -> Any:
        if id(node) not in marks:
            return node
        extras = extras_for(context.format, node.extras, leftovers={key: marks[id(node)]})
        return context.evolve(node, extras=extras)

    messages = [
        marked(message)
        if type(message) is ToolMessage
        else context.evolve(message, parts=list(map(marked, message.parts)))
        for message in conversation.messages
    ]
    return context.evolve(
        conversation, messages=messages, tools=tuple(map(marked, conversation.tools))
    )
