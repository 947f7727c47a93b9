"""Calls of the tools that the API itself defines, both ways.

The application runs some, such as `apply_patch`, and those are ordinary calls. OpenAI runs the
others, and often puts the call and its outcome in one item.
"""

from typing import Any

from dragoman import Media, Part, ServerToolCall, ServerToolResult, ToolCall, WriteContext
from dragoman.toolkit import Fields, extras_for, media_types, parse_if_text

from ..common.server_arguments import read_arguments, write_arguments
from .kinds import BUILTIN_CALLS, BUILTIN_RESULTS, Item, Layout, is_local

_BOOKKEEPING = frozenset(
    """type id call_id name status execution caller created_by container_id environment fingerprint
    index pending_safety_checks provider_data server_label approval_request_id""".split()
)


def approvals_without_call(items: list[Item]) -> set[int]:
    """The indexes of the requests for approval that no call follows, so that they are the call."""
    waiting: dict[int, Item] = {}
    for index, item in enumerate(items):
        if item.get("type") == "mcp_approval_request":
            waiting[index] = item
        elif waiting and item.get("type") == "mcp_call":
            asked = (i for i, request in waiting.items() if _was_asked(item, request))
            waiting.pop(next(asked, -1), None)
    return set(waiting)


def _was_asked(call: Item, request: Item) -> bool:
    if call.get("approval_request_id"):
        return bool(call["approval_request_id"] == request.get("id"))
    is_same_tool = call.get("name") == request.get("name")
    return is_same_tool and parse_if_text(call.get("arguments")) == parse_if_text(
        request.get("arguments")
    )


def read_builtin(item: Fields, *, split: bool = True) -> list[Part]:
    """The call, and then its outcome. Without `split` that stays in the call's extras."""
    kind = item.need("type", str)
    layout = BUILTIN_CALLS[kind]
    is_own = is_local(item.data, kind)
    id_key = "call_id" if is_own or item.data.get("call_id") else "id"
    id, given_name = item.take(id_key, str) or None, item.take("name", str)
    name = given_name or kind.removesuffix("_call")
    if item.data.get("status") == "completed":
        item.spelling("status")
    outcomes = [key for key in layout.outcomes if item.data.get(key)]
    if split and not outcomes and item.data.get("status") in (None, "completed"):
        # A search that found nothing has a result too.
        empty = [key for key in layout.outcomes if item.data.get(key) in ("", [])]
        outcomes = [key for key in empty if key not in ("error", "result")]
    hints: dict[str, Any] = {"type": kind, "id": id_key, "named": bool(given_name)}
    results = [_outcome(item, key, id, name) for key in outcomes] if split else []
    arguments = _arguments(item, layout, hints, is_own)
    is_search = split and kind == "web_search_call" and "key" in hints and type(arguments) is dict
    if is_search and (sources := arguments.get("sources")):  # What it found, beside the query.
        arguments = {key: value for key, value in arguments.items() if key != "sources"}
        if results:
            item.child("action").ignore(*arguments)
        else:
            extras = extras_for(item.context.format, hints={"outcome": "sources"})
            results = [ServerToolResult(sources, tool_call_id=id, name=name, extras=extras)]
    cls = ToolCall if is_own else ServerToolCall
    return [cls(name, id=id, arguments=arguments, extras=item.extras(**hints)), *results]


def _arguments(item: Fields, layout: Layout, hints: Item, needs_object: bool) -> Any:
    value = item.data.get(layout.nested) if layout.nested else None
    is_text = type(value) is str and layout.nested == "arguments" and not needs_object
    if layout.nested and (type(value) is dict or is_text or (value and not needs_object)):
        item.ignore(layout.nested)
        hints["key"] = layout.nested
        return read_arguments(value, hints)
    skipped = _BOOKKEEPING.union(layout.outcomes)
    keys = [key for key, value in item.data.items() if value is not None and key not in skipped]
    item.ignore(*keys)
    return {key: item.data[key] for key in keys}


def _outcome(item: Fields, key: str, id: str | None, name: str) -> Part:
    value = item.data[key]
    item.ignore(key)
    extras = extras_for(item.context.format, hints={"outcome": key})
    if key == "result" and type(value) is str:
        format = str(item.data.get("output_format") or "png")
        media_type = media_types("image", format)[format]
        return Media("image", data=value, media_type=media_type, extras=extras)
    failed = key == "error" or item.data.get("status") == "failed"
    return ServerToolResult(value, tool_call_id=id, name=name, is_error=failed, extras=extras)


def write_builtin(call: ToolCall | ServerToolCall, context: WriteContext) -> Item | None:
    hints = context.hints(call)
    if "type" not in hints:
        return None
    arguments = context.arguments(call) if isinstance(call, ToolCall) else call.arguments
    item: Item = {"type": hints["type"]}
    if "key" in hints:
        if "text" in hints:  # As version 1 of the stored format has the layout.
            hints = {**hints, "arguments": {"layout": {"compact": hints["text"] == "compact"}}}
        item[hints["key"]] = write_arguments(arguments, hints)
    elif type(arguments) is dict:
        item = {**arguments, **item}
    if call.id:
        item[hints["id"]] = call.id
    if hints.get("named"):
        item["name"] = call.name
    elif call.name != hints["type"].removesuffix("_call"):
        message = f"a {hints['type']} has no name but its type"
        context.note("detail", "name-dropped", message, call.name, at=call)
    return context.restore(call, item)


def add_outcome(part: Part, call: Item, context: WriteContext) -> None:
    """Put an outcome back in the item of its call, unless that item is gone."""
    key = context.hints(part)["outcome"]
    layout = BUILTIN_CALLS.get(str(call.get("type")))
    if key == "sources" and type(call.get("action")) is dict and isinstance(part, ServerToolResult):
        call["action"] = {**call["action"], key: part.output}
        context.take(part)
    elif layout and key in layout.outcomes and not call.get(key):
        if isinstance(part, Media) and part.data is not None:
            call[key] = part.data
            context.take(part)
        elif isinstance(part, ServerToolResult):
            call[key] = part.output
            context.take(part)


def read_server_result(item: Fields, issuer: str) -> ServerToolResult:
    """An item of its own that answers a call which OpenAI ran."""
    kind = item.need("type", str)
    call_type, key = BUILTIN_RESULTS[kind]
    if item.data.get("status") == "completed":
        item.spelling("status")
    return ServerToolResult(
        item.take(key, object),
        tool_call_id=item.take("call_id", str) or None,
        name=call_type.removesuffix("_call"),
        is_error=item.data.get("status") == "failed",
        extras=item.extras(type=kind),
    )


def write_server_result(result: ServerToolResult, context: WriteContext) -> Item | None:
    kind = context.hints(result).get("type")
    if kind not in BUILTIN_RESULTS:
        return None
    fields = {"call_id": result.tool_call_id, BUILTIN_RESULTS[kind][1]: result.output}
    return context.restore(
        result, {"type": kind} | {key: value for key, value in fields.items() if value is not None}
    )
