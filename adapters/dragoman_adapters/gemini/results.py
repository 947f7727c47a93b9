"""Function responses, both ways.

A response is always an object, so a plain result stands under a conventional key. That key is
spelling: the canonical result is what is under it.
"""

import json
from collections.abc import Mapping
from typing import Any

from dragoman import Media, Part, Text, ToolMessage, Unknown, WriteContext
from dragoman.toolkit import Fields, from_text, to_text

from .blocks import Block, read_block, write_block
from .spelling import Spelling

# Google's documented keys, and the one that its SDK and ADK use.
_WRAPPERS = ("output", "result", "error")
_SPELLERS = [
    json.JSONEncoder(ensure_ascii=escaped, allow_nan=False, check_circular=False).encode
    for escaped in (False, True)
]


def is_result(data: dict[str, Any]) -> bool:
    """Whether this part is a function's response."""
    return data.get("functionResponse") is not None or data.get("function_response") is not None


def read_result(block: Fields) -> ToolMessage:
    """The canonical result for a part with a function's response."""
    spelling = Spelling()
    result = block.child(spelling.find(block, "functionResponse"))
    name, id = result.take("name", str), result.take("id", str)
    response = result.take("response", dict) or {}
    if not response:
        result.absent(response={})
    wrapper = wrapper_of(response)
    value = response[wrapper] if wrapper else response or ""
    parts: list[Part] = [Text(to_text(value))] if value != "" else []
    if "parts" in result.data:
        parts += map(read_block, result.each("parts"))
    extras = block.extras(
        snake=spelling.snake,
        wrapper=wrapper or "",
        parsed=type(value) is not str,
        no_name=not name,
        no_id=not id,
    )
    return ToolMessage(
        parts,
        name=name or None,
        tool_call_id=id or None,
        is_error=wrapper == "error" or bool(response.get("error")),
        extras=extras,
    )


def wrapper_of(response: dict[str, Any]) -> str | None:
    if len(response) != 1:
        return None
    ((key, value),) = response.items()
    return key if key in _WRAPPERS and (key != "error" or value or value == "") else None


def write_result(message: ToolMessage, context: WriteContext, *, wrapper: str = "output") -> Block:
    """The part for a result, with its extras restored. Plain text goes under `wrapper`."""
    return context.restore(message, result_part(message, message.name, context, wrapper))


def result_part(
    message: ToolMessage, name: str | None, context: WriteContext, wrapper: str
) -> Block:
    hints = context.hints(message)
    body: Block = {"name": name} if name else {}
    body["response"] = response_of(message, hints, context, wrapper)
    if name == message.name:
        context.take(message, "name")
    if message.tool_call_id and context.options.get("call_ids", True):
        body["id"] = message.tool_call_id
    else:
        context.omit(message, "tool_call_id")
    for part in message.parts:
        if isinstance(part, (Media, Unknown)) and (block := write_block(part, context)) is not None:
            body.setdefault("parts", []).append(block)
    return {Spelling.key(hints, "functionResponse"): body}


def response_of(
    message: ToolMessage, hints: Mapping[str, Any], context: WriteContext, wrapper: str
) -> dict[str, Any]:
    """The object that stands for a result. `hints` are the result's own."""
    text, had, was_parsed = context.text(message), hints.get("wrapper"), hints.get("parsed")
    value = from_text(text, text) if was_parsed else text
    if had and (had == "error") == message.is_error:
        return {had: value}
    if had == "" and not text and not message.is_error:
        return {}
    whole = value if was_parsed else _as_object(text)
    if type(whole) is dict and whole and not wrapper_of(whole):
        # Gemini takes `output`, where there is one, for all that the tool returned, and a
        # `$ref` key for a pointer to media.
        is_plain = had == "" or not ("output" in whole or '"$ref"' in text)
        if is_plain and bool(whole.get("error")) == message.is_error:
            return whole
    key = "error" if message.is_error else wrapper
    note = f"a function's response is an object, so this result is under {key!r}"
    context.note("change", "result-wrapped", note, key, at=message)
    return {key: text}


def _as_object(text: str) -> Any:
    """The object that `text` spells, unless parsing loses something: a repeated key, digits."""
    if text.lstrip()[:1] != "{" or (value := from_text(text)) is None:
        return None
    if "NaN" not in text and "Infinity" not in text and to_text(value) == text:
        return value
    try:
        for spell in _SPELLERS:
            spelt = spell(value)
            if spelt == text or "".join(spelt.split()) == "".join(text.split()):
                return value
    except ValueError:
        pass
    return None
