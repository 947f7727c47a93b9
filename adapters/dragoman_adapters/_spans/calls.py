"""What a span is read into, and the moves that both conventions make on the way."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import attrs

from dragoman import (
    AIMessage,
    Conversation,
    DragomanError,
    Media,
    Message,
    Notice,
    Part,
    Reasoning,
    Refusal,
    ServerToolCall,
    SystemMessage,
    Text,
    Tool,
    ToolCall,
    ToolMessage,
)
from dragoman.toolkit import Fields, extras_for, leftovers_of, message_class, to_text, usual_role

from .._values import merged, parsed
from .absent import HOLLOW, settle, unrecorded_calls, with_arguments
from .container import Span, as_data
from .turns import whole_turns
from .usage import read_usage

ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "model", "ai", "tool-call"), "assistant"),
    **dict.fromkeys(("tool", "function", "tool-response"), "tool"),
    "system": "system",
    "developer": "developer",
}
FINISH_REASONS: dict[str, Any] = {
    **dict.fromkeys(("stop", "end_turn", "stop_sequence", "completed"), "stop"),
    **dict.fromkeys(("length", "max_tokens"), "length"),
    **dict.fromkeys(("tool_call", "tool_calls", "tool_use", "function_call"), "tool_calls"),
    "content_filter": "content_filter",
    "error": "error",
}
# Attributes that hold a request and its response as the application had them.
_BODIES = (
    ("input.value", "output.value"),
    ("gen_ai.prompt", "gen_ai.completion"),
    ("gcp.vertex.agent.llm_request", "gcp.vertex.agent.llm_response"),
)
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
REDACTED = "__REDACTED__"


class Place(NamedTuple):
    """Where in an export a span stands. `agent` is the id of the nearest agent's span."""

    trace: str = ""
    agent: str = ""
    agent_name: str = ""
    session: str = ""


NOWHERE = Place()


@attrs.define(eq=False)
class Call:
    """One call of a model, or an agent's own record of its whole run."""

    span: Span
    input: list[Message] = attrs.Factory(list)
    output: list[Message] = attrs.Factory(list)
    tools: Sequence[Tool] = ()
    notices: list[Notice] = attrs.Factory(list)
    response_id: str | None = None
    previous_response_id: str | None = None
    # Where a limit removed the first messages of the request, what it left of the last of them.
    remnant: dict[str, Any] | None = None
    # For each raw body that was read as messages, by its attribute, what else it held.
    settings: dict[str, dict[str, Any]] = attrs.Factory(dict)
    # The values of messages' keys that have no canonical home, in order.
    unread: dict[str, list[Any]] = attrs.Factory(dict)
    place: Place = NOWHERE

    @property
    def has_content(self) -> bool:
        return self.has_request or bool(self.output)

    @property
    def has_request(self) -> bool:
        return any(not isinstance(message, SystemMessage) for message in self.input)

    def adopt(self, other: "Call") -> None:
        """Take the tools and token counts that only another record of the same call has."""
        self.tools = self.tools or other.tools
        match self.output[-1:], other.output[-1:]:
            case [AIMessage(usage=None) as reply], [AIMessage(usage=usage)] if usage:
                self.output[-1] = attrs.evolve(reply, usage=usage)

    def lacks(self, what: str, value: Any = None) -> None:
        value = self.span.label if value is None else {**self.span.label, "value": value}
        self.notices.append(Notice("content-missing", kind="problem", message=what, value=value))


@attrs.define(eq=False)
class ToolRun:
    """One run of a tool. `result` is None where the span doesn't hold it."""

    span: Span
    call: ToolCall
    result: str | None
    is_doubtful: bool = False  # It may as well belong to another call than its match.
    place: Place = NOWHERE


# Each call repeats the history, which is read only once: the messages for each item's repr.
Memory = dict[str, list[Message]]


NO_ROLE = "a message was recorded without its role, and was read as the user's"


def role_of(word: str) -> str:
    """The canonical role that `word` stands for, or else `word` itself."""
    return ROLES.get(word) or usual_role(word) or word


def message_of(role: str, parts: Sequence[Part], **fields: Any) -> Message:
    role = role_of(role)
    return message_class(role)(parts, role=role, **fields)


def indexed(fields: Fields, prefix: str) -> list[tuple[int, Fields]]:
    """Take the keys `<prefix>.<number>.<rest>`: for each number, in order, an object of rests."""
    groups: dict[int, dict[str, Any]] = {}
    start, lead = len(prefix) + 1, prefix + "."
    keys = [key for key in fields.data if type(key) is str and key.startswith(lead)]
    for key in keys:
        number, _, rest = key[start:].partition(".")
        if number.isdecimal() and len(number) < 10:
            groups.setdefault(int(number), {})[rest] = fields.data[key]
            fields.ignore(key)
    return [(n, Fields(groups[n], fields, f"{prefix}.{n}")) for n in sorted(groups)]


def label(fields: Fields, *keys: str, kind: type = str) -> Any:
    """Take the first of `keys` that holds a `kind`. Bookkeeping of another type is no error."""
    for key in keys:
        if type(value := fields.data.get(key)) is kind:
            fields.ignore(key)
            return value
    return None


def definition(data: Any, owner: Fields) -> Tool | None:
    """A tool's definition, in whichever provider's spelling the instrumentation passed on."""
    data = parsed(data)
    if type(data) is not dict:
        return None
    function = Fields(data["function"] if type(data.get("function")) is dict else data, owner)
    if not (name := label(function, "name")):
        return None
    function.ignore("type")
    return Tool(
        name,
        description=label(function, "description"),
        parameters=label(function, "parameters", "input_schema", "inputSchema", kind=dict),
        extras=function.extras(function.rest()),
    )


def first_choice(call: Call) -> None:
    if others := call.output[1:]:
        value = [[attrs.asdict(part, filter=_is_set) for part in other.parts] for other in others]
        text = "only the first choice was read"
        call.notices.append(Notice("choices-dropped", kind="content", message=text, value=value))
        del call.output[1:]


def _is_set(field: "attrs.Attribute[Any]", value: Any) -> bool:
    return field.name != "extras" and value not in (None, ())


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
    response = _body(call, keys[1], "assistant") if output else None
    if response:
        call.output = list(response.messages)
        call.notices += response.notices
        call.settings[keys[1]] = _settings(response)
    return bool(request), bool(response)


def _complete_from_bodies(call: Call) -> None:
    """Read a raw body in place of the span's messages, where it holds more than they do."""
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
    return next((pair for pair in _BODIES if pair[0] in data or pair[1] in data), _BODIES[0])


def _settings(body: Conversation) -> dict[str, Any]:
    left = [leftovers_of(body, format, aside=True) for format in body.extras]
    return merged(body.metadata, *left)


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


def finish(call: Call, known: Mapping[str, Any]) -> Call:
    """Put what the span says about the reply on its last turn, and report what it lacks."""
    attributes = call.span.attributes
    for key, values in call.unread.items():
        attributes.leave(key, values[0] if len(values) == 1 else values)
    bodies = [key for pair in _BODIES for key in pair]
    unread = {key: attributes.data[key] for key in bodies if attributes.data.get(key)}
    attributes.ignore(*bodies, "input.mime_type", "output.mime_type")
    call.input, call.output = whole_turns(call.input), whole_turns(call.output, is_reply=True)
    _complete_from_bodies(call)
    _settle(call)
    recorded = {"input": call.has_request, "output": call.output or call.span.error is not None}
    if sides := [side for side, is_there in recorded.items() if not is_there]:
        text = f"a span has no readable {' or '.join(sides)} messages; is content capture on?"
        call.lacks(text, as_data(unread) or None)
    if call.output and isinstance(reply := call.output[-1], AIMessage):
        given = {key: value for key, value in known.items() if value and not getattr(reply, key)}
        if usage := read_usage(attributes):
            given["usage"] = usage
        extras = extras_for(
            attributes.context.format, reply.extras, aside=as_data(attributes.rest())
        )
        call.output[-1] = attrs.evolve(reply, **given, extras=extras)
        _add_citations(call)
    else:
        unread |= {key: value for key, value in known.items() if value}
    for key, value in (unread | call.settings).items():
        if value:
            attributes.leave(key, value)
    return call


def _settle(call: Call) -> None:
    said = [notice.message for notice in call.notices if notice.code == "content-missing"]
    messages, is_missing = settle([*call.input, *call.output], is_hollow=bool(said))
    call.input, call.output = messages[: len(call.input)], messages[len(call.input) :]
    if is_missing and not said:
        call.lacks(HOLLOW)


def _add_citations(call: Call) -> None:
    """Neither convention has a place for a text's sources, which only the raw response holds."""
    data, reply = call.span.attributes.data, call.output[-1]
    key = next((key for _, key in _BODIES if data.get(key)), None)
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
            lost += [attrs.asdict(citation, filter=_is_set) for citation in text.citations]
    call.output[-1] = attrs.evolve(reply, parts=parts)
    if lost:
        problem = "the raw response cites sources for a text that the span words differently"
        call.notices.append(
            Notice("citations-dropped", kind="content", message=problem, value=lost)
        )


def _cited(messages: Sequence[Message]) -> list[Text]:
    return [p for message in messages for p in message.parts if isinstance(p, Text) and p.citations]
