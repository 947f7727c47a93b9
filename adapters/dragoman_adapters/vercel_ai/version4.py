"""Gives the parts of version 4's UI messages the form that they have had since."""

from typing import Any

from dragoman.toolkit import Fields, merge_objects, without_nulls

_STATES = {
    "partial-call": "input-streaming",
    "call": "input-available",
    "result": "output-available",
}


def upgraded(message: Fields) -> list[Fields]:
    """A UI message's parts. Version 4 repeats them in `content` and `toolInvocations`."""
    parts = message.each("parts")
    if not message.data.keys() & {"content", "toolInvocations", "experimental_attachments"} and all(
        part.data.get("type") != "tool-invocation" for part in parts
    ):
        return parts
    found = [_part(part) for part in parts]
    kinds = [part.data.get("type") for part in parts]
    if "reasoning" in kinds:
        message.ignore("reasoning")
    elif reasoning := message.take("reasoning", str):
        found.insert(0, Fields({"type": "reasoning", "text": reasoning}, message))
    invocations = message.each("toolInvocations")
    if "tool-invocation" not in kinds:
        found += _in_steps(invocations)
    if (text := message.take("content", str)) and "text" not in kinds:
        if invocations and not parts:
            found.append(Fields({"type": "step-start"}, message))
        found.append(Fields({"type": "text", "text": text}, message))
    return found + [_attachment(item) for item in message.each("experimental_attachments")]


def _in_steps(invocations: list[Fields]) -> list[Fields]:
    parts, last = [], None
    for invocation in invocations:
        if (step := invocation.data.get("step")) != last:
            parts.append(Fields({"type": "step-start"}, invocation))
        parts.append(_invocation(invocation, {}))
        last = step
    return parts


def _part(part: Fields) -> Fields:
    kind = part.data.get("type")
    if kind == "tool-invocation" and part.data.get("toolInvocation") is not None:
        part.ignore("type")
        return _invocation(part.one("toolInvocation"), part.rest())
    if kind == "reasoning" and part.data.get("text") is None:
        text, details = part.need("reasoning", str), part.data.get("details")
        own: dict[str, Any] = {"text": text}
        only = details[0] if type(details) is list and len(details) == 1 else None
        if (
            type(only) is dict
            and only.get("text") == text
            and not part.data.get("providerMetadata")
        ):
            part.ignore("details")
            if only.get("signature"):
                own["providerMetadata"] = {"anthropic": {"signature": only["signature"]}}
        return Fields(part.rest() | own, part)
    if kind == "file" and part.data.get("url") is None:
        media_type, data = part.need("mimeType", str), part.need("data", str)
        own = {"mediaType": media_type, "url": f"data:{media_type};base64,{data}"}
        return Fields(part.rest() | own, part)
    return part


def _invocation(call: Fields, outer: dict[str, Any]) -> Fields:
    state = _STATES.get(call.take("state", str) or ("result" if "result" in call.data else "call"))
    if state is None:
        call.fail("expected 'partial-call', 'call' or 'result'", "state")
    own = {"type": f"tool-{call.need('toolName', str)}", "state": state}
    values = {"input": call.take("args", object), "output": call.take("result", object)}
    call.ignore("step")
    return Fields(merge_objects(outer, call.rest()) | own | without_nulls(values), call)


def _attachment(item: Fields) -> Fields:
    own = {"mediaType": item.take("contentType", str), "filename": item.take("name", str)}
    known = {key: value for key, value in own.items() if value}
    return Fields(
        {"mediaType": "application/octet-stream", **item.rest(), **known, "type": "file"}, item
    )
