"""What data sets' formats share: their columns, the parts that they take, and one system turn."""

from collections.abc import Collection
from typing import Any

from dragoman import (
    Adapter,
    Conversation,
    Media,
    Message,
    Part,
    Reasoning,
    SystemMessage,
    Tool,
    ToolCall,
    WriteContext,
)
from dragoman.toolkit import (
    Fields,
    dump_json,
    json_layout,
    key_order,
    order_keys,
    parse_if_text,
    write_definition,
)

__all__ = ["accepts", "one_system_turn", "read_tools", "takes_media", "with_columns", "write_tools"]

_TOOL_KEYS = ("name", "description", "parameters")


def read_tools(record: Fields, hints: dict[str, Any]) -> list[Tool]:
    """The column `tools`: JSON text or a list. Anything else stays an ordinary column."""
    given = record.data.get("tools")
    items = parse_if_text(given)
    if not items and given in ("", "[]", []):
        record.spelling("tools")
    if not items or type(items) is not list or not all(map(_is_function, items)):
        return []
    record.ignore("tools")
    hints["tools_layout"] = json_layout(given, items) if type(given) is str else None
    hints["tools_list"], hints["tools_text"] = type(given) is list, type(given) is str
    return [_read_tool(Fields(item, record, "tools", i)) for i, item in enumerate(items)]


def _is_function(item: Any) -> bool:
    function = item.get("function") or item if type(item) is dict else None
    return type(function) is dict and type(function.get("name")) is str


def _read_tool(tool: Fields) -> Tool:
    is_wrapped = bool(tool.data.get("function"))
    function = tool.child("function") if is_wrapped else tool
    tool.spelling("type")
    return Tool(
        function.need("name", str),
        description=function.take("description", str),
        parameters=function.take("parameters", dict),
        strict=function.take("strict", bool) if type(function.data.get("strict")) is bool else None,
        extras=tool.extras(
            order=key_order(function.data, _TOOL_KEYS),
            wrapper=list(tool.data) if is_wrapped else None,
            bare=not is_wrapped,
        ),
    )


def write_tools(conversation: Conversation, context: WriteContext, *, as_list: bool = False) -> Any:
    """The column as it came. Otherwise it is JSON text, or `as_list` a list as in a request."""
    hints = context.hints(conversation)
    tools = [_write_tool(tool, context, as_list) for tool in conversation.tools]
    if hints.get("tools_list") or (as_list and not (context.checking and hints.get("tools_text"))):
        return tools
    return dump_json(tools, hints.get("tools_layout"))


def _write_tool(tool: Tool, context: WriteContext, wrap: bool) -> dict[str, Any]:
    hints = context.hints(tool)
    function = write_definition(tool)
    order = hints.get("order", _TOOL_KEYS)
    if tool.strict is not None and "strict" in order:  # Elsewhere it would change the prompt.
        function["strict"] = tool.strict
        context.take(tool, "strict")
    if "wrapper" not in hints and wrap and not (context.checking and hints.get("bare")):
        return {"type": "function", "function": context.restore(tool, function)}
    if "wrapper" not in hints:
        return order_keys(context.restore(tool, function), order)
    out = context.restore(tool, {"function": function})
    return order_keys({**out, "function": order_keys(out["function"], order)}, hints["wrapper"])


def with_columns(
    run: Conversation, out: dict[str, Any], reserved: Collection[str], context: WriteContext
) -> dict[str, Any]:
    """The record with its other columns. The `reserved` ones would be read back as turns."""
    left = [key for key in run.metadata if key in reserved or key in out]
    context.omit(run, *[f"metadata.{key}" for key in left])
    context.restore(run, out)
    return {key: value for key, value in run.metadata.items() if key not in left} | out


def one_system_turn(conversation: Conversation, context: WriteContext) -> Conversation:
    messages = conversation.messages
    count = next((i for i, m in enumerate(messages) if not isinstance(m, SystemMessage)), None)
    first, *later = messages[:count] or [SystemMessage()]
    problem, remedy = "there are several system turns", "join them"
    if not later or not context.fault("turns-not-alternating", problem, remedy, at=later[0]):
        return conversation
    for message in later:
        context.take(message)
    joined = context.evolve(first, parts=[part for m in (first, *later) for part in m.parts])
    return context.evolve(conversation, messages=(joined, *messages[len(later) + 1 :]))


def takes_media(media: Media) -> bool:
    return media.kind != "document" and (media.url is not None or media.data is not None)


def accepts(part: Part, message: Message, context: WriteContext) -> bool:
    if isinstance(part, Media):
        return takes_media(part)
    if isinstance(part, ToolCall | Reasoning):
        return message.role == "assistant"
    return Adapter.accepts(context.adapter, part, message, context)
