"""Reads model messages, in the forms of versions 4 to 7, and a call's settings around them."""

from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Message,
    Part,
    Reasoning,
    ServerToolCall,
    ServerToolResult,
    Signature,
    SystemMessage,
    Text,
    ToolMessage,
)
from dragoman.toolkit import Fields, join_pieces, read_role

from .blocks import ENCLOSING, read_call, read_signature, read_value, read_words
from .media import SOURCE_KEYS, read_media
from .read_ui import is_ui_message, read_ui_message

_CLASSES: dict[str, type[Message]] = {
    "system": SystemMessage,
    "user": HumanMessage,
    "assistant": AIMessage,
    "tool": ToolMessage,
}
_FAILURES = ("error-text", "error-json", "execution-denied")
_STORED_HISTORY = ("previousResponseId", "previousInteractionId", "conversation")
# Other keys are a dataset's columns.
_SETTINGS = frozenset(
    """activeTools allowSystemInMessages frequencyPenalty headers maxOutputTokens maxRetries
    maxTokens messageId model presencePenalty providerOptions seed stopSequences temperature
    toolChoice tools topK topP trigger""".split()
)


def read_request(request: Fields) -> Conversation:
    """The arguments of `generateText`, or the body that `useChat` posts."""
    messages: list[Message] = []
    for key in ("instructions", "system"):
        if type(request.data.get(key)) is str:
            if text := request.need(key, str):
                messages.append(SystemMessage(text, extras=Fields({}, request).extras(key=key)))
        elif request.data.get(key):
            given = request.each(key) if type(request.data[key]) is list else [request.one(key)]
            messages += read_messages(given)[0]
    is_prompt = request.data.get("messages") is None and request.data.get("prompt") is not None
    key, is_ui = "prompt" if is_prompt else "messages", False
    if is_prompt and type(request.data[key]) is str:
        messages.append(HumanMessage(request.need(key, str)))
    else:
        request.need(key, list)
        history, is_ui = read_messages(request.each(key))
        messages += history
    continued = _is_continued(request.data.get("providerOptions"))
    metadata = request.columns(_SETTINGS)
    extras = request.extras(derived=is_ui, prompt=is_prompt, request=True, continued=continued)
    return Conversation(messages, metadata=metadata, extras=extras)


def _is_continued(options: Any) -> bool:
    """Whether `providerOptions` name earlier turns that only the provider has."""
    owns = options.values() if type(options) is dict else ()
    return any(own.get(key) for own in owns if type(own) is dict for key in _STORED_HISTORY)


def read_messages(items: list[Fields]) -> tuple[list[Message], bool]:
    """The messages, and whether any was a UI message."""
    messages: list[Message] = []
    later: dict[int, list[Part]] = {}
    is_ui = False
    for item in items:
        role = read_role(item, _CLASSES)
        if is_ui_message(item.data):
            messages += read_ui_message(item, role)
            is_ui = True
        elif role == "assistant" and messages and _only_asks_approval(item):
            later.setdefault(len(messages) - 1, []).append(item.unknown(beside="next"))
        elif role != "tool":
            messages.append(_read_message(item, role))
        elif results := _read_results(item):
            messages += results
        else:  # It only answers requests for approval.
            if not messages:
                messages.append(AIMessage(extras=Fields({}, item).extras(no_message=True)))
            later.setdefault(len(messages) - 1, []).append(item.unknown(beside="next"))
    for index, parts in later.items():
        messages[index] = attrs.evolve(messages[index], parts=(*messages[index].parts, *parts))
    return messages, is_ui


def _only_asks_approval(message: Fields) -> bool:
    content = message.data.get("content")
    if type(content) is not list or not content:
        return False
    return all(type(p) is dict and p.get("type") == "tool-approval-request" for p in content)


def _read_message(message: Fields, role: str) -> Message:
    content = message.need("content", object)
    if type(content) is str:
        parts: list[Part] = [Text(content)] if content else []
    elif type(content) is list:
        parts = [_read_part(Fields(item, message, "content", i)) for i, item in enumerate(content)]
    else:
        message.fail("expected a string or a list of parts", "content")
    if role == "assistant":
        parts = join_pieces(parts, message.context.format, lambda text: True)
    message.refuse_strays()
    extras = message.extras(list=type(content) is list)
    return _CLASSES.get(role, Message)(parts, role=role, extras=extras)


def _read_part(part: Fields) -> Part:
    kind = part.take("type", str)
    hints: dict[str, Any] = {}
    if kind in ("text", "reasoning"):
        signature = read_signature(part, "providerOptions", hints)
        if kind == "reasoning" and not signature and (value := part.take("signature", str)):
            signature, hints["old_key"] = Signature("anthropic", value=value), "signature"
        return read_words(part, signature, hints)
    if kind == "redacted-reasoning":
        signature = Signature("anthropic", value=part.need("data", str))
        return Reasoning(redacted=True, signature=signature, extras=part.extras(old_key="data"))
    if kind in SOURCE_KEYS:
        return read_media(part, kind, SOURCE_KEYS[kind])
    if kind == "tool-call":
        return _read_call(part)
    if kind == "tool-result":
        return _read_server_result(part)
    return part.unknown()


def _read_call(part: Fields) -> Part:
    name = part.need("toolName", str)
    key = (
        "args" if part.data.get("input") is None and part.data.get("args") is not None else "input"
    )
    if not part.take("providerExecuted", bool):
        return read_call(part, name, key, "providerOptions", {})
    id, arguments = part.need("toolCallId", str), part.take("input", object)
    return ServerToolCall(name, id=id, arguments=arguments, extras=part.extras(own=True))


def _read_server_result(part: Fields) -> Part:
    name, id = part.need("toolName", str), part.need("toolCallId", str)
    output = part.child("output")
    kind = output.need("type", str)
    return ServerToolResult(
        output.take("reason" if kind == "execution-denied" else "value", object),
        name=name,
        tool_call_id=id,
        is_error=kind in _FAILURES,
        extras=part.extras(output=kind),
    )


def _read_results(message: Fields) -> list[Message]:
    message.need("content", list)
    results: list[Fields] = []
    others: list[list[Fields]] = [[]]  # The parts before each result, and those after the last.
    for part in message.each("content"):
        if part.data.get("type") == "tool-result":
            results.append(part)
            others.append([])
        else:
            others[-1].append(part)
    message.refuse_strays()
    if not results:
        for part in others[0]:
            if part.unknown().data.get("type") != "tool-approval-response":
                part.fail("expected a 'tool-result' or a 'tool-approval-response'", "type")
        return []
    results[0].leave(ENCLOSING, message.rest())
    return [
        _read_result(result, others[index], others[-1] if result is results[-1] else [])
        for index, result in enumerate(results)
    ]


def _read_result(part: Fields, before: list[Fields], after: list[Fields]) -> Message:
    part.ignore("type")
    hints: dict[str, Any] = {}
    name, id = part.need("toolName", str), part.need("toolCallId", str)
    if part.data.get("output") is None and "result" in part.data:  # Version 4.
        parts, hints["old"] = read_value(part.take("result", object), hints), True
        is_error = bool(part.take("isError", bool))
    else:
        part.need("output", dict)
        parts = _read_output(part.child("output"), hints)
        is_error = part.data["output"]["type"] in _FAILURES
    parts = [
        *[other.unknown(beside="before") for other in before],
        *parts,
        *[other.unknown(beside="after") for other in after],
    ]
    extras = part.extras(**hints)
    return ToolMessage(parts, name=name, tool_call_id=id or None, is_error=is_error, extras=extras)


def _read_output(output: Fields, hints: dict[str, Any]) -> list[Part]:
    kind = output.need("type", str)
    if kind in ("text", "error-text"):
        return read_value(output.need("value", str), hints)
    hints["output"] = kind
    if kind == "content":
        output.need("value", list)
        return [_read_part(item) for item in output.each("value")]
    if kind == "execution-denied":
        return read_value(output.take("reason", str) or "", hints)
    if kind not in ("json", "error-json") or "value" not in output.data:
        output.fail("expected text, json, content or an error, with a value", "type")
    return read_value(output.take("value", object), hints)
