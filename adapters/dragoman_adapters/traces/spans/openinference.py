"""Reads one span of the OpenInference convention, whose messages are flattened into keys."""

import re
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    HumanMessage,
    Media,
    Message,
    Part,
    Reasoning,
    Refusal,
    Signature,
    Text,
    ToolCall,
    ToolMessage,
    Unknown,
)
from dragoman.toolkit import (
    Fields,
    first_value,
    from_text,
    media_from_url,
    parse_if_text,
    to_text,
    tool_call,
)

from ...common import issuer_of
from ..absent import UNRECORDED, key_of_arguments
from ..observation import REDACTED, Kind
from ..turns import is_same_call
from .bodies import fall_back
from .calls import (
    FINISH_REASONS,
    NO_ROLE,
    ROLES,
    Call,
    Memory,
    definition,
    fingerprint,
    first_choice,
    indexed,
    message_of,
    numbered,
    take_first,
)
from .detect import INFERENCE_KEYS
from .export import Span
from .finishing import finish

_KIND = "openinference.span.kind"
_KINDS: dict[str, Kind] = {"LLM": "model", "TOOL": "tool", "AGENT": "agent"}
_SPEAKERS = ("system", "user", "assistant")
_INPUT, _OUTPUT = "llm.input_messages", "llm.output_messages"
_FIRST_CALL = [
    f"message.tool_calls.0.tool_call.{key}" for key in ("function.name", "id", "function.arguments")
]
_TEXT_KEYS = {"message.role", "message.content"}
_RESULT_KEYS = {*_TEXT_KEYS, "message.tool_call_id"}
_CALL_KEYS = {"message.role", *_FIRST_CALL}
_DEFAULT_LIMIT = 128  # The SDK's `to_json()` doesn't say that it dropped attributes.
_RESPONSE_ID = re.compile(r'\{\s*"id":\s*"([^"]+)"')
_SIGNATURES = tuple(f"message_content.{key}" for key in ("signature", "encrypted_content", "data"))


def owns(span: Span) -> bool:
    data = span.attributes.data
    return first_value(data, *INFERENCE_KEYS) is not None


def kind_of(span: Span) -> Kind:
    return _KINDS.get(str(span.attributes.data.get(_KIND) or "LLM").upper(), "other")


def passages(span: Span) -> list[str] | None:
    """What a retriever returned, and None for any other span."""
    if str(span.attributes.data.get(_KIND)).upper() != "RETRIEVER":
        return None
    documents = indexed(span.attributes, "retrieval.documents")
    return [to_text(text) for _, item in documents if (text := item.data.get("document.content"))]


def read_call(call: Call, memory: Memory) -> None:
    span, attributes = call.span, call.span.attributes
    model = take_first(
        attributes, "llm.response.model_name", "llm.model_name", "llm.request.model_name"
    )
    maker = attributes.data.get("llm.system") or attributes.data.get("llm.provider")
    issuer = issuer_of(model, issuer_of(maker, "unknown"))
    asked, remnant = numbered(attributes, _INPUT), None
    if asked and asked[0][1].get("message.role") is None and _is_cut(span):
        remnant = asked.pop(0)[1]
    for number, item in asked:
        if (known := memory.get(key := fingerprint((issuer, item)))) is None:
            known = memory[key] = [
                _plain_message(item)
                or _read_message(Fields(item, attributes, f"{_INPUT}.{number}"), "user", issuer)
            ]
        call.input += known
        if not item.get("message.role") and len(asked) > 1 and known[0].role == "user":
            call.lacks(NO_ROLE)
    call.output = [
        _plain_message(item)
        or _read_message(Fields(item, attributes, f"{_OUTPUT}.{number}"), "assistant", issuer)
        for number, item in numbered(attributes, _OUTPUT)
    ]
    schemas = [item.data.get("tool.json_schema") for _, item in indexed(attributes, "llm.tools")]
    call.tools = [tool for schema in schemas if (tool := definition(schema, attributes))]
    if not call.has_content:
        _read_completion(call)
    _read_function_call(call)
    _complete(call, [number for number, _ in asked], remnant)
    may_hide = REDACTED in attributes.data.values() or call.settings
    if may_hide and any(message.text == REDACTED for message in (*call.input, *call.output)):
        call.lacks("the instrumentation was set to hide what was said")
    _read_bodies(call)
    attributes.ignore(_KIND)
    reason = take_first(attributes, "llm.finish_reason")
    reason = reason and FINISH_REASONS.get(reason.lower(), "other")
    finish(call, {"id": call.response_id, "model": model, "finish_reason": reason})


def _read_function_call(call: Call) -> None:
    """Early instrumentations record the reply's call beside its messages."""
    attributes = call.span.attributes
    given = parse_if_text(attributes.data.get("llm.function_call"))
    if type(given) is not dict or type(name := given.get("name")) is not str:
        if text := attributes.data.get("llm.function_call"):
            call.lacks("llm.function_call holds no readable call", text)
        return
    attributes.ignore("llm.function_call")
    if any(type(p) is ToolCall and p.name == name for m in call.output for p in m.parts):
        return
    arguments = given.get(key_of_arguments(given))
    made = tool_call(name, None, UNRECORDED if arguments is None else arguments)
    reply = call.output[0] if call.output else AIMessage([])
    call.output[:1] = [attrs.evolve(reply, parts=[*reply.parts, made])]


def _is_cut(span: Span) -> bool:
    return bool(span.dropped) or len(span.attributes.data) == _DEFAULT_LIMIT


def _complete(call: Call, numbers: list[int], remnant: dict[str, Any] | None) -> None:
    """Where the flattened messages are or may be cut, read the raw request and response.

    The limit takes either the last keys, with the reply's, or the first, with the raw bodies.
    """
    span, is_cut = call.span, _is_cut(call.span)
    is_unanswered = not call.output and span.error is None
    is_silent = not any(message.parts for message in call.output)
    is_headless = bool(numbers) and numbers[0] > 0
    has_gaps = bool(numbers) and numbers[-1] - numbers[0] >= len(numbers)
    in_doubt = is_cut or is_headless or has_gaps or is_unanswered or not call.input
    if not (in_doubt or is_silent):
        return
    is_whole, _ = fall_back(call, input=in_doubt, output=is_cut or is_silent)
    request = span.attributes.data.get("input.value")
    if is_whole:
        return
    if has_gaps or (call.input and is_cut and (is_unanswered or request)):
        call.lacks("messages are missing from a span, and its input.value can't stand in", request)
    call.remnant = (remnant or {}) if is_headless else None


def _read_completion(call: Call) -> None:
    """A call of a model that takes and gives bare text."""
    attributes = call.span.attributes
    prompts = take_first(attributes, "llm.prompts", kind=list) or [
        item.data.get("prompt.text", item.data.get(""))
        for _, item in indexed(attributes, "llm.prompts")
    ]
    call.input = [HumanMessage(to_text(prompt)) for prompt in prompts if prompt]
    choices = [item.take("completion.text", str) for _, item in indexed(attributes, "llm.choices")]
    call.output = [message_of("assistant", [Text(text)]) for text in choices if text]
    first_choice(call)


def _read_bodies(call: Call) -> None:
    """What only the raw bodies tell: the ids of responses, and whether replies are alternatives."""
    data = call.span.attributes.data
    response, settings = data.get("output.value"), data.get("llm.invocation_parameters")
    if type(response) is str:
        call.response_id = match[1] if (match := _RESPONSE_ID.match(response)) else None
        body = from_text(response) if len(call.output) > 1 else None
        choices = body.get("choices") or body.get("candidates") if type(body) is dict else None
        if type(choices) is list and len(choices) == len(call.output):
            first_choice(call)
    if type(settings) is str and "previous_response_id" in settings:
        match from_text(settings):
            case {"previous_response_id": str(id)}:
                call.previous_response_id = id


def _plain_message(item: dict[str, Any]) -> Message | None:
    """Fast path for one text, call or result in the usual spelling, which need no extras."""
    for value in item.values():
        if not value or type(value) is not str:
            return None
    role, keys = item.get("message.role"), item.keys()
    if keys == _TEXT_KEYS and role in _SPEAKERS:
        return message_of(role, [Text(item["message.content"])])
    if keys == _RESULT_KEYS and role == "tool":
        return ToolMessage(item["message.content"], tool_call_id=item["message.tool_call_id"])
    if keys == _CALL_KEYS and role == "assistant":
        name, id, arguments = [item[key] for key in _FIRST_CALL]
        return AIMessage([ToolCall(name, id=id, raw_arguments=arguments)])
    return None


def _read_message(item: Fields, default: str, issuer: str) -> Message:
    spelt = (item.take("message.role", str) or "").strip().lower().removeprefix("messagerole.")
    parts = [_read_block(block, issuer) for _, block in indexed(item, "message.contents")]
    texts = [item.take("message.content", object)]
    texts += [piece.data.get("") for _, piece in indexed(item, "message.content")]
    said = [to_text(text) for text in texts if text is not None and text != ""]
    blocks = [part.text for part in parts if type(part) is Text]
    if said not in (["".join(blocks)], ["\n".join(blocks)]):  # Some record the text both ways.
        parts += [Text(text) for text in said if text not in blocks]
    if reasoning := take_first(item, "message.reasoning_content", "message.reasoning"):
        parts.insert(0, Reasoning(reasoning))
    if refusal := take_first(item, "message.refusal"):
        parts.append(Refusal(refusal))
    if entries := indexed(item, "message.tool_calls"):
        _add_calls(parts, [_read_tool_call(entry, issuer) for _, entry in entries])
    if name := item.take("message.function_call_name", str):
        arguments = item.take("message.function_call_arguments_json", object)
        _add_calls(parts, [tool_call(name, None, UNRECORDED if arguments is None else arguments)])
    name, id = item.take("message.name", str), item.take("message.tool_call_id", str)
    extras = item.extras(item.rest())
    has_calls = any(type(part) is ToolCall for part in parts)
    spelt = spelt or ("assistant" if has_calls else default)
    if ROLES.get(spelt) == "tool" or (id and not has_calls):
        return ToolMessage(parts, name=name, tool_call_id=id, extras=extras)
    return message_of(spelt, parts, name=name, extras=extras)


def _add_calls(parts: list[Part], calls: list[Part]) -> None:
    """Add those `calls` that another spelling in the same message hasn't put in `parts` already."""
    placed = [part for part in parts if type(part) is ToolCall]
    for call in calls:
        copies = (p for p in placed if type(call) is ToolCall and _is_copy(p, call))
        if copy := next(copies, None):
            placed.remove(copy)
        else:
            parts.append(call)


def _is_copy(one: ToolCall, other: ToolCall) -> bool:
    has_same_id = bool(one.id) and (one.id, one.name) == (other.id, other.name)
    return has_same_id or is_same_call(one, other)


def _read_tool_call(entry: Fields, issuer: str) -> Part:
    if not (name := entry.take("tool_call.function.name", str)):
        return Unknown("openinference", data=entry.data)
    id, arguments = (
        entry.take("tool_call.id", str),
        entry.take("tool_call.function.arguments", object),
    )
    arguments = UNRECORDED if arguments is None else arguments
    signature = _signature(entry, issuer, "tool_call.reasoning_signature")
    return tool_call(name, id, arguments, signature=signature, extras=entry.extras(entry.rest()))


def _signature(block: Fields, issuer: str, *keys: str) -> Signature | None:
    value = take_first(block, *keys)
    return Signature(issuer, value=value) if value else None


def _read_block(block: Fields, issuer: str) -> Part:
    kind, text = block.take("message_content.type", str), block.take("message_content.text", str)
    if kind == "tool_use":
        return _read_tool_call(block, issuer)
    if kind == "reasoning" or (text is not None and kind != "document"):
        signature = _signature(block, issuer, *_SIGNATURES)
        known: dict[str, Any] = {"signature": signature, "extras": block.extras(block.rest())}
        if kind != "reasoning":
            return Text(text or "", **known)
        return Reasoning(text or "", redacted="message_content.data" in block.data, **known)
    for medium in ("image", "audio", "video", "document"):
        if media := _read_media(block, medium):
            return media
    return Unknown("openinference", data=block.data)


def _read_media(block: Fields, kind: Any) -> Media | None:
    lead = f"message_content.{kind}.{kind}."
    url, file_id = take_first(block, lead + "url"), take_first(block, lead + "id")
    content = take_first(block, lead + "content")
    if url == REDACTED or not (url or file_id or content):
        return None
    fields: dict[str, Any] = {"media_type": take_first(block, lead + "mime_type")}
    fields |= {"filename": take_first(block, lead + "name"), "extras": block.extras(block.rest())}
    if url:
        return media_from_url(url, kind, **fields)
    if content:
        fields["media_type"] = fields["media_type"] or "text/plain"
        return Media(kind, data=content.encode(errors="replace"), **fields)
    return Media(kind, file_id=file_id, **fields)


def read_tool_run(run: Call) -> None:
    span = run.span
    attributes = span.attributes
    name = take_first(attributes, "tool.name", "gen_ai.tool.name")
    if not name and (not span.name or span.name.startswith("handoff")):
        return
    id = take_first(attributes, "tool.id", "tool_call.id", "gen_ai.tool.call.id")
    result = attributes.data.get("output.value")
    match from_text(result) if type(result) is str and '"tool_call_id"' in result else None:
        # LangChain records its whole message.
        case {"data": {"tool_call_id": str(id), "content": result}}:
            pass
        case {"tool_call_id": str(id), "content": result}:
            pass
    arguments = attributes.data.get("input.value")
    run.call = tool_call(name or span.name, id, UNRECORDED if arguments is None else arguments)
    run.result = None if result in (None, REDACTED) else to_text(result)
