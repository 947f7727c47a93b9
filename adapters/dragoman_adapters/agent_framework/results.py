"""Tools' results, both ways. One holds its output twice: as `items`, and their text as `result`."""

from typing import Any

from dragoman import Part, Text, ToolMessage, WriteContext
from dragoman.toolkit import Fields, from_text, to_text

from .blocks import RESULT_WRITERS, WRITERS, content, read_block

# What the framework saves in place of an exception's text.
_FAILED = "FunctionInvocationError"


def read_result(result: Fields) -> ToolMessage:
    result.ignore("type")
    result.absent(additional_properties={})
    id = result.take("call_id", str)
    exception = result.data.get("exception")
    if exception == _FAILED:
        result.ignore("exception")
    hints: dict[str, Any] = {"no_id": not id, "exception": exception not in (None, _FAILED)}
    parts: list[Part] = []
    if result.data["type"] == "computer_tool_result":
        hints["computer"] = True
        if result.data.get("screenshot"):
            parts.append(read_block(result.one("screenshot")))
    elif result.data.get("items"):
        parts = _read_items(result, hints)
    else:
        value = result.take("result", object)
        hints |= {"no_items": True, "parsed": value is not None and type(value) is not str}
        result.absent(result="")
        hints["null"] = value is None and "result" in result.data
        parts += [] if value in (None, "") else [Text(to_text(value))]
    extras = result.extras(**hints)
    return ToolMessage(parts, tool_call_id=id, is_error=exception is not None, extras=extras)


def _read_items(result: Fields, hints: dict[str, Any]) -> list[Part]:
    parts = [read_block(item) for item in result.each("items")]
    items, copy = result.data["items"], result.data.get("result")
    if copy == _text_of(items):
        result.ignore("result")
    else:
        hints["own_result"] = True
        if copy:
            problem = "this result's `result` disagrees with its `items`, which were read"
            result.context.note("content", "copy-dropped", problem, copy)
    return [] if items == [content("text", text="")] else parts


def _text_of(items: list[Any]) -> str:
    texts = [item.get("text") for item in items if item.get("type") == "text"]
    return "\n".join(filter(None, texts))


def write_result(
    result: ToolMessage, carrier: dict[str, Any], context: WriteContext
) -> dict[str, Any]:
    """The result's item. Its key `carrier` has the enclosing message, with its extras restored."""
    context.omit(result, "id")
    hints = context.hints(result)
    items = context.blocks(result, WRITERS if context.native else RESULT_WRITERS)
    fields: dict[str, Any] = {
        "result": _text_of(items),
        "items": items or [content("text", text="")],
    }
    kind = "function_result"
    if hints.get("computer") and len(items) < 2 and not fields["result"]:
        kind, fields = "computer_tool_result", {"screenshot": items[0] if items else None}
    elif hints.get("no_items") and all(item.get("type") == "text" for item in items):
        text = fields["result"]
        value = from_text(text, text) if hints.get("parsed") else text
        fields = {"result": None if hints.get("null") and not text else value}
    elif hints.get("own_result"):
        del fields["result"]
    if result.is_error and not hints.get("exception"):
        fields["exception"] = _FAILED
    out = content(kind, call_id=result.tool_call_id, **fields)
    out["carrier"] = carrier
    context.restore(result, out)
    if hints.get("exception") and not result.is_error:
        del out["exception"]
    return out
