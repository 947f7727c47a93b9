"""Where gateways keep the signatures that Chat Completions has no field for, both ways."""

from collections.abc import Iterable, Sequence
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Message,
    Part,
    Reasoning,
    Text,
    ToolCall,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import extras_for, hints_of, leftovers_of

from ..common import PACKED, issuer_of, unpacked

_FORMATS = {
    "anthropic": "anthropic-claude-v1",
    "google": "google-gemini-v1",
    "openai": "openai-responses-v1",
}
_OTHER_FORMAT = "-signature-v1"
_CONTENT = "content"


def with_ids_unpacked(messages: list[Message], format: str) -> list[Message]:
    """Each call and result with such an id gets a hint, by which it is packed again."""
    bare_ids: dict[str | None, str | None] = {}

    def unpack(part: Part, turn: Message) -> Part:
        if type(part) is not ToolCall:
            return part
        id, signature = unpacked(part.id)
        if signature is None or part.signature not in (None, signature):
            return part
        ids = [call.id for call in turn.parts if type(call) is ToolCall]
        if sum(unpacked(other)[0] == id for other in ids) > 1:  # Only the signatures differ.
            return attrs.evolve(part, signature=signature)
        bare_ids[part.id] = id
        extras = extras_for(format, part.extras, hints={"packed": True})
        return attrs.evolve(part, id=id, signature=signature, extras=extras)

    for index, message in enumerate(messages):
        if type(message) is AIMessage:
            for part in message.parts:
                if type(part) is ToolCall and part.id and PACKED in part.id:
                    parts = [unpack(part, message) for part in message.parts]
                    messages[index] = attrs.evolve(message, parts=parts)
                    break
        elif bare_ids and type(message) is ToolMessage and message.tool_call_id in bare_ids:
            extras = extras_for(format, message.extras, hints={"packed": True})
            id = bare_ids[message.tool_call_id]
            messages[index] = attrs.evolve(message, tool_call_id=id, extras=extras)
    return messages


def packed_id(call: ToolCall, context: WriteContext) -> str | None:
    """The id as it came, if the call's signature was packed into it."""
    if call.signature and call.id and context.hints(call).get("packed"):
        return f"{call.id}{PACKED}{call.signature.value}"
    return None


def pack_results(
    messages: Sequence[Message], written: list[dict[str, Any]], context: WriteContext
) -> None:
    """Give each result that came with a packed id the one that its call was written with."""
    ids: dict[str | None, str] = {}
    for message, out in zip(messages, written, strict=True):
        for call in out.get("tool_calls") or ():
            if type(id := call.get("id")) is str:
                ids[id.partition(PACKED)[0]] = id
        if type(message) is ToolMessage and context.hints(message).get("packed"):
            out["tool_call_id"] = ids.get(message.tool_call_id, message.tool_call_id)


def issuer_named(format: Any) -> str:
    """The issuer that the `format` of an item of `reasoning_details` stands for."""
    if type(format) is str and format.endswith(_OTHER_FORMAT):
        return format.removesuffix(_OTHER_FORMAT)
    return issuer_of(format, format if type(format) is str and format.isalpha() else "unknown")


def is_in_call(part: Part) -> bool:
    """Google's own endpoint gives a call's signature in the call, as `extra_content`."""
    return type(part) is ToolCall and bool(part.signature and part.signature.issuer == "google")


def signed_beside(parts: Iterable[Part]) -> list[Part]:
    """The texts and calls whose signatures need an item of `reasoning_details`."""
    return [
        part
        for part in parts
        if part.signature and isinstance(part, Text | ToolCall) and not is_in_call(part)
    ]


def detail_of(part: Part, index: int, context: WriteContext) -> dict[str, Any]:
    """An item of `reasoning_details`, in OpenRouter's form. `signs` is our own addition."""
    item: dict[str, Any] = {"type": "reasoning.encrypted", "data": context.signature(part)}
    if not isinstance(part, Reasoning):
        item["signs"] = part.id if isinstance(part, ToolCall) else _CONTENT
    elif part.text or not (part.redacted and part.signature):
        item = {"type": "reasoning.text", "text": part.text, "signature": item["data"]}
    context.take(part)
    if part.signature:
        issuer = part.signature.issuer
        item["format"] = _FORMATS.get(issuer, issuer + _OTHER_FORMAT)
    return {key: value for key, value in item.items() if value is not None} | {"index": index}


def signed_by(part: Part, format: str) -> Any:
    """The call's id or `"content"`, if this part is only the signature of that."""
    return part.signature and leftovers_of(part, format).get("signs")


def with_signatures_in_place(parts: list[Part], format: str) -> list[Part]:
    """The closing items of `reasoning_details` give their signatures to the parts they sign."""
    details = [part for part in parts if hints_of(part, format).get("key") == "reasoning_details"]
    for number, detail in reversed(list(enumerate(details))):
        signs = signed_by(detail, format)
        places = [index for index, part in enumerate(parts) if _is_called(part, signs)]
        if not (signs and places) or (signed := parts[places[-1]]).signature:
            break
        item = {**detail.extras[format].get("blank", {}), **leftovers_of(detail, format)}
        extras = extras_for(format, signed.extras, hints={"detail": [number, item]})
        parts[places[-1]] = attrs.evolve(signed, signature=detail.signature, extras=extras)
        parts = [part for part in parts if part is not detail]
    return parts


def _is_called(part: Part, name: Any) -> bool:
    return part.id == name if type(part) is ToolCall else type(part) is Text and name == _CONTENT


def details_as_they_came(parts: Iterable[Part], context: WriteContext) -> list[dict[str, Any]]:
    """The reverse of `with_signatures_in_place`."""
    items = {}
    for part in parts:
        if part.signature and (hint := context.hints(part).get("detail")):
            signs = part.id if isinstance(part, ToolCall) else _CONTENT
            items[hint[0]] = {**hint[1], "data": context.signature(part), "signs": signs}
    return [items[number] for number in sorted(items)]
