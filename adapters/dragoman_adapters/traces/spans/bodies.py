"""Reads a span's raw request and response, where they hold more than its messages."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import attrs

from dragoman import (
    Conversation,
    DragomanError,
    Media,
    Message,
    Notice,
    Reasoning,
    Refusal,
    ServerToolCall,
    SystemMessage,
    Text,
    ToolCall,
    ToolMessage,
)
from dragoman.toolkit import leftovers_of, merge_objects, to_text

from ..absent import unrecorded_calls, with_arguments
from ..observation import REDACTED
from ..turns import whole_turns
from .calls import Call, is_set, message_of

# Attributes that hold a request and its response as the application had them.
BODIES = (
    ("input.value", "output.value"),
    ("gen_ai.prompt", "gen_ai.completion"),
    ("gcp.vertex.agent.llm_request", "gcp.vertex.agent.llm_response"),
)
BODY_KEYS = tuple(key for pair in BODIES for key in pair)
# A quick sign of sources in a raw response, in any provider's spelling.
_CITES = re.compile(r'(?:itations|annotations|rounding_?[cC]hunks|itationSources)":\s*\[\s*[{"]')
# What a raw body may hold and a span's messages lack, by the block type or the key that shows it.
_SIGNS = {
    word: kind
    for kind, words in {
        "system": "system instructions system_instruction systemInstruction",
        "call": "tool_use function_call custom_tool_call computer_call shell_call local_shell_call "
        "apply_patch_call tool_calls",
        "result": "tool_result function_call_output function_response functionResponse toolResult",
        "server": "server_tool_use mcp_tool_use mcp_call web_search_call file_search_call "
        "code_interpreter_call executable_code executableCode",
        "media": "image image_url input_image input_file input_audio document file inline_data "
        "inlineData audio image_generation_call",
        "reasoning": "thinking reasoning reasoning_content",
        "refusal": "refusal",
    }.items()
    for word in words.split()
}
_SIGN = re.compile(
    r'"(?:type": ?"(\w+)"'
    r'|(system\w*|instructions|refusal|reasoning(?:_content)?)": ?"[^"]'
    r"|(system\w*|tool_calls|toolResult|audio|(?:function|executable|inline)_?[A-Za-z]+)"
    r'": ?(?:\{|\[\s*\{))'
)
_PART_KINDS: dict[type, str] = {
    ToolCall: "call",
    ServerToolCall: "server",
    Media: "media",
    Reasoning: "reasoning",
    Refusal: "refusal",
}


def fall_back(call: Call, *, input: bool, output: bool) -> tuple[bool, bool]:
    """Read either side from the raw request or response. Says for each whether that worked."""
    keys = _body_keys(call)
    request = _body(call, keys[0], "user") if input else None
    if request and _size(request.messages) < _size(call.input):
        request = None
    if request:
        has_system = isinstance(request.messages[0], SystemMessage)
        system = call.input[:1] if call.input and call.input[0].role == "system" else []
        call.input = [*([] if has_system else system), *request.messages]
        call.tools = request.tools or call.tools
        call.notices += request.notices
        call.settings[keys[0]] = _settings(request)
        call.request_settings = request.settings
    response = _body(call, keys[1], "assistant") if output else None
    if response:
        call.output = list(response.messages)
        call.notices += response.notices
        call.settings[keys[1]] = _settings(response)
    return bool(request), bool(response)


def complete_from_bodies(call: Call) -> None:
    """Read a raw body in place of the span's messages, where it holds more than they do."""
    if call.span.attributes.data.keys().isdisjoint(BODY_KEYS):
        return
    request, response = _body_keys(call)
    call.input = _fuller(call, request, call.input, {"system", "result", "media", "call"})
    call.output = _fuller(call, response, call.output, {*_PART_KINDS.values()})


def _fuller(call: Call, key: str, messages: list[Message], kinds: set[str]) -> list[Message]:
    given = call.span.attributes.data.get(key)
    if not given or not messages or key in call.settings:
        return messages
    signs = Counter(_SIGNS.get("".join(match)) for match in _SIGN.findall(to_text(given)))
    held = _tally(messages)
    # A span never has all of a provider's own call: its result is missing.
    is_short = any(signs[kind] > (kind != "server" and held[kind]) for kind in kinds)
    if not (is_short or unrecorded_calls(messages)) or not (body := _body(call, key, "user")):
        return messages
    found = whole_turns(body.messages)
    has = _tally(found)
    is_fuller = any(has[kind] > (kind != "server" and held[kind]) for kind in kinds)
    is_whole = has["call"] + has["server"] >= held["call"] and has["user"] >= held["user"]
    if is_fuller and is_whole and not any(message.text == REDACTED for message in messages):
        reported = {notice.code for notice in call.notices}
        call.notices += [notice for notice in body.notices if notice.code not in reported]
        call.settings[key] = _settings(body)
        call.request_settings = call.request_settings or body.settings
        system = [] if has["system"] else [m for m in messages if isinstance(m, SystemMessage)]
        return [*system, *found]
    parts = [part for message in found for part in message.parts if isinstance(part, ToolCall)]
    counts = Counter((part.id, part.name) for part in parts)
    known = {(p.id, p.name): p.arguments for p in parts if counts[p.id, p.name] == 1}
    return with_arguments(messages, lambda part: known.get((part.id, part.name)))


def _tally(messages: Sequence[Message]) -> Counter[str | None]:
    kinds = [_PART_KINDS.get(type(part)) for message in messages for part in message.parts]
    for message in messages:
        if isinstance(message, SystemMessage | ToolMessage):
            kinds.append("system" if isinstance(message, SystemMessage) else "result")
        elif message.role == "user" and message.text:
            kinds.append("user")
    return Counter(kinds)


def _body_keys(call: Call) -> tuple[str, str]:
    data = call.span.attributes.data
    return next((pair for pair in BODIES if pair[0] in data or pair[1] in data), BODIES[0])


def _settings(body: Conversation) -> dict[str, Any]:
    left = [leftovers_of(body, format, aside=True) for format in body.extras]
    return merge_objects(body.metadata, *left)


def _size(messages: Sequence[Message]) -> int:
    return sum(message.role in ("user", "tool") for message in messages)


def _body(call: Call, key: str, role: str) -> Conversation | None:
    attributes = call.span.attributes
    given = attributes.data.get(key)
    if not given or given == REDACTED:
        return None
    if type(given) is str and given.lstrip()[:1] not in ("{", "["):
        return Conversation([message_of(role, [Text(given)])])
    try:
        found = attributes.context.read(given)
    except DragomanError:
        return None
    return found[0] if len(found) == 1 and found[0].messages else None


def add_citations(call: Call) -> None:
    """Neither convention has a place for a text's sources, which only the raw response holds."""
    data, reply = call.span.attributes.data, call.output[-1]
    key = next((key for _, key in BODIES if data.get(key)), None)
    if key is None or not _CITES.search(to_text(data[key])) or _cited(call.output):
        return
    response = _body(call, key, "assistant")
    if response is None:
        return
    parts, lost = list(reply.parts), []
    pieces = [p for message in response.messages for p in message.parts if type(p) is Text]
    own = [index for index, part in enumerate(parts) if type(part) is Text]
    if len(own) == 1 and reply.text == "".join([piece.text for piece in pieces]):
        parts[own[0] : own[0] + 1] = pieces
        call.output[-1] = attrs.evolve(reply, parts=parts)
        return
    for text in _cited(response.messages):
        for index, part in enumerate(parts):
            if isinstance(part, Text) and part.text == text.text and not part.citations:
                parts[index] = attrs.evolve(part, citations=text.citations)
                break
        else:
            lost += [attrs.asdict(citation, filter=is_set) for citation in text.citations]
    call.output[-1] = attrs.evolve(reply, parts=parts)
    if lost:
        problem = "the raw response cites sources for a text that the span words differently"
        call.notices.append(
            Notice("citations-dropped", kind="content", message=problem, value=lost)
        )


def _cited(messages: Sequence[Message]) -> list[Text]:
    return [p for message in messages for p in message.parts if isinstance(p, Text) and p.citations]
