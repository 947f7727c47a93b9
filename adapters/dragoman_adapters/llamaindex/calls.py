"""Calls, both ways. A model's plugin may keep them in `additional_kwargs` too, or only there."""

from typing import Any, NamedTuple

import attrs

from dragoman import Part, ToolCall, WriteContext
from dragoman.toolkit import Fields, extras_for, from_text, tool_call

# The plugins keep each provider's own spelling.
_ID_KEYS = ("id", "tool_id", "toolUseId")
_NAME_KEYS = ("name", "tool_name")
_ARGUMENT_KEYS = ("arguments", "input", "args", "tool_kwargs")


class _Copy(NamedTuple):
    call: ToolCall  # Its extras are those of the item in `additional_kwargs`.
    layout: dict[str, Any]


def read_call(block: Fields) -> ToolCall:
    name, id = block.need("tool_name", str), block.take("tool_call_id", str)
    arguments = block.take("tool_kwargs", object)
    if arguments is not None and type(arguments) not in (str, dict):
        block.fail("expected an object or JSON text", "tool_kwargs")
    block.absent(tool_call_id=None, tool_kwargs={})
    if type(arguments) is str:
        return tool_call(name, id, arguments, extras=block.extras(text=True))
    extras = block.extras(no_id=not id, null=block.data.get("tool_kwargs", "") is None)
    return tool_call(name, id, arguments, extras=extras)


def add_copies(parts: list[Part], kwargs: Fields) -> None:
    """Join the calls in `additional_kwargs` to their blocks, or add them if there are no blocks."""
    key = "tool_calls" if kwargs.data.get("tool_calls") else "function_call"
    if not (given := kwargs.data.get(key)):
        return
    items = kwargs.each(key) if key == "tool_calls" else [kwargs.one(key)]
    blocks = {index: part for index, part in enumerate(parts) if isinstance(part, ToolCall)}
    ids = {call.id for call in blocks.values()}
    copies = [_read_copy(item, key, ids) for item in items]
    format = kwargs.context.format
    if not blocks:
        for item, copy in zip(items, copies, strict=True):
            if copy is None:
                item.fail("expected a tool call with a name and arguments")
            hints = {"copy": copy.layout, "no_block": True}
            extras = extras_for(format, inner={"copy": copy.call.extras}, hints=hints)
            parts.append(attrs.evolve(copy.call, extras=extras))
    elif len(blocks) == len(copies) and all(map(_agree, blocks.values(), copies)):
        for (index, call), copy in zip(blocks.items(), filter(None, copies), strict=True):
            inner, hints = {"copy": copy.call.extras}, {"copy": copy.layout}
            parts[index] = attrs.evolve(
                call,
                raw_arguments=call.raw_arguments or copy.call.raw_arguments,
                extras=extras_for(format, call.extras, inner=inner, hints=hints),
            )
    else:
        kwargs.leave(key, given)
        problem = f"additional_kwargs.{key} disagrees with the blocks, which were read"
        kwargs.context.note("content", "copy-dropped", problem, given)


def _agree(call: ToolCall, copy: _Copy | None) -> bool:
    if copy is None or call.name != copy.call.name or copy.call.id not in (None, call.id):
        return False
    if call.raw_arguments is not None and copy.call.raw_arguments is not None:
        return call.raw_arguments == copy.call.raw_arguments
    return call.arguments == copy.call.arguments


def _read_copy(item: Fields, under: str, block_ids: set[str | None]) -> _Copy | None:
    """An id that no block has is the copy's own, and stays among its extras."""
    is_wrapped = type(item.data.get("function")) is dict
    function = item.child("function") if is_wrapped else item
    id_key, name_key = _key(item, _ID_KEYS), _key(function, _NAME_KEYS)
    if not name_key or not (arguments_key := _key(function, _ARGUMENT_KEYS)):
        return None
    item.spelling("type", "index")
    if id_key and block_ids and all(block_ids) and str(item.data[id_key]) not in block_ids:
        id_key = None
    name, id = function.need(name_key, str), item.take(id_key, str) if id_key else None
    arguments = function.need(arguments_key, object)
    layout = {"under": under, "wrapped": is_wrapped, "text": type(arguments) is str}
    layout |= {"id": id_key, "name": name_key, "arguments": arguments_key}
    return _Copy(tool_call(name, id, arguments, extras=item.extras()), layout)


def _key(fields: Fields, keys: tuple[str, ...]) -> str | None:
    return next((key for key in keys if fields.data.get(key) is not None), None)


def write_call(call: ToolCall, context: WriteContext) -> dict[str, Any]:
    """The block, and under `copy` what goes to `additional_kwargs`."""
    hints = context.hints(call)
    arguments: Any = call.arguments
    if hints.get("text") or arguments is None:
        arguments = context.arguments_text(call)
    elif hints.get("null") and not arguments:
        arguments = None
    block = {"block_type": "tool_call", "tool_call_id": call.id, "tool_name": call.name}
    block["tool_kwargs"] = arguments
    return block | ({"copy": _write_copy(call, hints["copy"], context)} if "copy" in hints else {})


def _write_copy(call: ToolCall, layout: dict[str, Any], context: WriteContext) -> Any:
    text = context.arguments_text(call)
    arguments = text if layout["text"] else from_text(text, text)
    function = {layout["name"]: call.name, layout["arguments"]: arguments}
    id = {layout["id"]: call.id} if layout["id"] else {}
    return id | ({"function": function} if layout["wrapped"] else function)
