"""Small conversations that each try one thing that a format may or may not hold."""

import base64
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

import attrs

from .._contract.adapter import Adapter, ability_for
from .._model.messages import (
    AIMessage,
    Conversation,
    HumanMessage,
    Message,
    SystemMessage,
    Tool,
    ToolMessage,
    Usage,
)
from .._model.pairing import answered_calls
from .._model.parts import (
    Citation,
    Media,
    MediaKind,
    Part,
    Reasoning,
    Refusal,
    ServerToolCall,
    ServerToolResult,
    Signature,
    Text,
    ToolCall,
    Unknown,
)
from .._model.settings import Settings
from ._data import content, mentions

Test = Callable[[Conversation], bool]

MARK = "Zq7Marker"  # Nine letters and digits, and so legal as any id or name.
STRANGER = "a-stranger"


class Probe(NamedTuple):
    """`arrived` judges what is read back. Failing that, a notice must hold `value`.

    A probe without an `ability` may arrive or not, whatever `holds` says.
    """

    label: str
    ability: str | None
    conversation: Conversation
    arrived: Test
    value: Any = MARK
    required: bool = False
    """Every format must hold it, or every format that has the ability."""
    any_form: bool = False
    """It isn't lost as long as the value is read back somewhere."""


_SYSTEM = SystemMessage("Answer briefly.")
_ASK = HumanMessage("What is the weather in Zürich?")
_CALL = ToolCall("get_weather", id="call00001", arguments={"city": "Zürich"})
_OTHER_CALL = ToolCall("get_time", id="call00002", arguments={"zone": "CET"})
_RESULT = ToolMessage("Sunny, 21 °C", name="get_weather", tool_call_id="call00001")
_OTHER_RESULT = ToolMessage("Nearly noon", name="get_time", tool_call_id="call00002")
_ANSWER = AIMessage("It is sunny.")
_SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
_TOOL = Tool("get_weather", description="The weather now.", parameters=_SCHEMA)
_CALLS = AIMessage(["Let me look.", _CALL, _OTHER_CALL])

RUNS = {
    "a run with one call": Conversation([_ASK, AIMessage(_CALL), _RESULT, _ANSWER]),
    "a run with a system message, tools and two calls": Conversation(
        [_SYSTEM, _ASK, _CALLS, _RESULT, _OTHER_RESULT, _ANSWER], tools=[_TOOL]
    ),
}

_MEDIA: dict[MediaKind, tuple[str, str, bytes]] = {
    "image": ("image/png", "png", b"\x89PNG\r\n\x1a\n"),
    "audio": ("audio/wav", "wav", b"RIFF\x00\x00\x00\x00WAVE"),
    "video": ("video/mp4", "mp4", b"\x00\x00\x00\x18ftypmp42"),
    "document": ("application/pdf", "pdf", b"%PDF-1.7\n\xe2\xe3"),
}
_ROLES = ("system", "user", "assistant", "tool")


def probes_for(adapter: Adapter) -> list[Probe]:
    issuer = adapter.issuer(Conversation([_ASK, _ANSWER])) or STRANGER
    return [
        *_text(),
        *_fields(),
        *_tools(),
        *_broken_runs(),
        *_reasoning(issuer),
        *_media(),
        *_foreign(),
    ]


def _chat(role: str, *parts: str | Part, **fields: Any) -> Conversation:
    """An ordinary conversation in which the message of `role` has these parts and fields."""
    messages: list[Message] = {
        "system": [_SYSTEM, _ASK, _ANSWER],
        "tool": [_ASK, AIMessage(_CALL), _RESULT, _ANSWER],
    }.get(role, [_ASK, _ANSWER])
    return Conversation(
        attrs.evolve(message, parts=parts or message.parts, **fields)
        if message.role == role
        else message
        for message in messages
    )


def _says(role: str | None, text: str = MARK) -> Test:
    return lambda back: any(role in (None, m.role) and text in m.text for m in back.messages)


def _field(name: str, value: Any) -> Test:
    return lambda back: any(getattr(message, name, None) == value for message in back.messages)


def _counted(name: str, value: Any) -> Test:
    return lambda back: any(
        getattr(getattr(message, "usage", None), name, None) == value for message in back.messages
    )


def _part(kind: type[Part], field: str, value: Any = MARK) -> Test:
    return lambda back: any(
        isinstance(part, kind) and mentions(content(getattr(part, field)), value)
        for message in back.messages
        for part in message.parts
    )


def _text() -> Iterator[Probe]:
    odd = f'{MARK} "naïve" 日本語 \\ <b>\n\tand a second line'
    for role in _ROLES:
        ability = {"system": "system", "tool": "tool-calls"}.get(role)
        label, chat = f"text in the {role} message", _chat(role, odd)
        yield Probe(label, ability, chat, _says(role, odd), required=True)
        yield Probe(f"a second {label}", None, _chat(role, "First.", MARK), _says(role))
    for label, messages in {
        "a second system message": [_SYSTEM, SystemMessage(MARK), _ASK, _ANSWER],
        "a system message in mid-conversation": [_ASK, _ANSWER, SystemMessage(MARK), _ASK, _ANSWER],
        "a second user turn in a row": [_ASK, HumanMessage(MARK), _ANSWER],
        "a second assistant turn in a row": [_ASK, _ANSWER, AIMessage(MARK)],
        "an assistant turn that comes first": [AIMessage(MARK), _ASK, _ANSWER],
        "a user turn that comes last": [_ASK, _ANSWER, HumanMessage(MARK)],
        "text after an empty turn": [_ASK, AIMessage(), HumanMessage(MARK), _ANSWER],
        "text before a call": [_ASK, AIMessage([MARK, _CALL]), _RESULT, _ANSWER],
        "text after a call": [_ASK, AIMessage([_CALL, MARK]), _RESULT, _ANSWER],
    }.items():
        role = next(message.role for message in messages if message.text == MARK)
        yield Probe(label, None, Conversation(messages), _says(role))
    for ability, role in (("developer", "developer"), ("custom-roles", "critic")):
        chat = Conversation([Message(MARK, role=role), _ASK, _ANSWER])
        yield Probe(f"the role {role!r}", ability, chat, _says(role), role)
        yield Probe(f"text under the role {role!r}", None, chat, _says(None))
    yield Probe("a refusal", "refusals", _chat("assistant", Refusal(MARK)), _part(Refusal, "text"))
    url = f"https://example.com/{MARK}"
    cited = Text("It is sunny.", citations=[Citation(url, title="Now", text="Sun", start=0, end=5)])
    yield Probe("a citation", "citations", _chat("assistant", cited), _part(Text, "citations"))


def _fields() -> Iterator[Probe]:
    for role in _ROLES:
        id = f"msg_{MARK}"
        yield Probe(f"the {role} message's id", "ids", _chat(role, id=id), _field("id", id))
        if role != "tool":
            chat = _chat(role, name=MARK)
            yield Probe(f"the {role} message's name", "names", chat, _field("name", MARK))
    for ability, field, value, mark in (
        ("model", "model", MARK, MARK),
        ("finish-reason", "finish_reason", "length", "length"),
    ):
        chat = attrs.evolve(_chat("user"), messages=[_ASK, attrs.evolve(_ANSWER, **{field: value})])  # type: ignore[arg-type]
        yield Probe(f"a turn's {field}", ability, chat, _field(field, value), mark)
    answer = attrs.evolve(_ANSWER, usage=Usage(73519, output_tokens=9173))
    yield Probe("a turn's usage", "usage", Conversation([_ASK, answer]), _is_counted, 73519)
    chat = attrs.evolve(_chat("user"), settings=Settings(max_tokens=73519))
    yield Probe("a setting", "settings", chat, _is_limited, 73519)
    for ability, field, count in (
        ("token-details", "cached_tokens", 6113),
        ("cost", "cost", 0.4375),
    ):
        usage = Usage(73519, output_tokens=9173, **{field: count})  # type: ignore[arg-type]
        chat = Conversation([_ASK, attrs.evolve(_ANSWER, usage=usage)])
        yield Probe(f"a turn's {field}", ability, chat, _counted(field, count), count)
    time = datetime(2031, 5, 17, tzinfo=UTC)
    chat = Conversation([_ASK, attrs.evolve(_ANSWER, time=time)])
    yield Probe("a turn's time", "time", chat, _field("time", time), "2031-05-17")
    chat = attrs.evolve(_chat("user"), metadata={"ticket": MARK})
    yield Probe("a column", "metadata", chat, lambda back: mentions(dict(back.metadata), MARK))


def _is_counted(back: Conversation) -> bool:
    """A format may require further counts, and give them as 0."""
    usages = [turn.usage for turn in back.messages if isinstance(turn, AIMessage) and turn.usage]
    return any((usage.input_tokens, usage.output_tokens) == (73519, 9173) for usage in usages)


def _is_limited(back: Conversation) -> bool:
    return back.settings is not None and back.settings.max_tokens == 73519


def _run(call: ToolCall) -> Conversation:
    result = attrs.evolve(_RESULT, name=call.name, tool_call_id=call.id)
    return Conversation([_ASK, AIMessage(call), result, _ANSWER])


def _is_paired(back: Conversation) -> bool:
    calls = answered_calls(back.messages)
    return any(MARK in back.messages[i].text and calls[i].name == _CALL.name for i in calls)


def _tools() -> Iterator[Probe]:
    for field, value in (("name", MARK), ("arguments", {"where": [{"city": MARK}]})):
        run = _run(attrs.evolve(_CALL, **{field: value}))  # type: ignore[arg-type]
        yield Probe(f"a call's {field}", "tool-calls", run, _part(ToolCall, field), required=True)
    yield Probe(
        "a call's id", "call-ids", _run(attrs.evolve(_CALL, id=MARK)), _part(ToolCall, "id")
    )
    run = _run(ToolCall.from_json(_CALL.name, f'{{"city": "{MARK}', id=_CALL.id))
    yield Probe("broken arguments", None, run, _part(ToolCall, "arguments"), any_form=True)
    run = _run(ToolCall(_CALL.name, arguments={"city": MARK}))
    yield Probe("a call without an id", None, run, _part(ToolCall, "arguments"))
    yield Probe("a structured result", None, _chat("tool", f'{{"sky": ["{MARK}"]}}'), _says("tool"))
    failed = _chat("tool", is_error=True)
    yield Probe(
        "the mark of a failed result", "tool-errors", failed, _field("is_error", True), True
    )
    marked = attrs.evolve(_RESULT, parts=[Text(MARK)])
    for order, results in (("in", [marked, _OTHER_RESULT]), ("out of", [_OTHER_RESULT, marked])):
        run = Conversation([_ASK, _CALLS, *results, _ANSWER])
        yield Probe(f"the link to its call of a result {order} order", None, run, _is_paired)
    for tool in (
        attrs.evolve(_TOOL, description=MARK),
        attrs.evolve(_TOOL, parameters={**_SCHEMA, "properties": {MARK: {"type": "string"}}}),
    ):
        label = f"a tool's {'description' if tool.description == MARK else 'parameters'}"
        chat = attrs.evolve(_chat("tool"), tools=[tool])
        yield Probe(label, "tools", chat, lambda back: mentions(content(back.tools), MARK))
    closed = _SCHEMA | {"required": ["city"], "additionalProperties": False}
    chat = attrs.evolve(_chat("tool"), tools=[attrs.evolve(_TOOL, parameters=closed, strict=True)])
    yield Probe(
        "a strict tool", "strict-tools", chat, lambda back: any(t.strict for t in back.tools), True
    )
    for kind, field, query, output in (
        (ServerToolCall, "arguments", MARK, "Sunny"),
        (ServerToolResult, "output", "weather", MARK),
    ):
        call = ServerToolCall("web_search", id="search001", arguments={"query": query})
        result = ServerToolResult({"found": output}, tool_call_id=call.id, name=call.name)
        chat = _chat("assistant", call, result, "It is sunny.")
        yield Probe(f"a provider's tool's {field}", "server-tools", chat, _part(kind, field))


def _broken_runs() -> Iterator[Probe]:
    call, result = attrs.evolve(_CALL, arguments={"city": MARK}), _RESULT.with_text(MARK)
    for label, messages in {
        "a call that ends the run": [_ASK, AIMessage(call)],
        "an unanswered call": [_ASK, AIMessage(call), _ASK, _ANSWER],
        "a result without a call": [_ASK, result, _ANSWER],
        "a late result": [_ASK, AIMessage(_CALL), _ASK, result, _ANSWER],
        "a call with a used id": [_ASK, AIMessage(_CALL), _RESULT, AIMessage(call), _RESULT],
    }.items():
        yield Probe(label, None, Conversation(messages), _says(None), any_form=True)


def _reasoning(issuer: str) -> Iterator[Probe]:
    token = base64.b64encode(b"a signature!").decode()
    signature, signed = Signature(issuer, value=token), _part(Part, "signature", token)
    for label, thought in {
        "reasoning": Reasoning(MARK),
        "signed reasoning": Reasoning(MARK, signature=signature),
    }.items():
        chat = _chat("assistant", thought, "It is sunny.")
        yield Probe(label, "reasoning", chat, _part(Reasoning, "text"))
    for label, chat in {
        "reasoning": _chat("assistant", Reasoning("Hm.", signature=signature), "Sunny."),
        "encrypted reasoning": _chat(
            "assistant", Reasoning(signature=signature, redacted=True), "Sunny."
        ),
        "text": _chat("assistant", Text("Sunny.", signature=signature)),
        "a call": _run(attrs.evolve(_CALL, signature=signature)),
    }.items():
        yield Probe(f"the signature of {label}", "signatures", chat, signed, token)


def _media() -> Iterator[Probe]:
    for kind, (media_type, suffix, head) in _MEDIA.items():
        data = base64.b64encode(head + MARK.encode()).decode()
        url = f"https://example.com/{MARK}.{suffix}"
        inline = Media(kind, media_type=media_type, data=data)
        for source, media, value in (
            ("data", inline, data),
            ("url", Media(kind, media_type=media_type, url=url), url),
            ("file_id", Media(kind, media_type=media_type, file_id=MARK), MARK),
        ):
            for role in _ROLES:
                label = f"{kind} by {source} in the {role} message"
                chat, arrived = _chat(role, "See this.", media), _is_media(kind, source, value)
                yield Probe(label, ability_for(media), chat, arrived, value, any_form=True)
        chat = _chat("user", "See this.", attrs.evolve(inline, filename=f"{MARK}.{suffix}"))
        yield Probe(f"the file name of {kind}", "filenames", chat, _part(Media, "filename"))


def _is_media(kind: MediaKind, source: str, value: str) -> Test:
    return lambda back: any(
        isinstance(part, Media) and part.kind == kind and getattr(part, source) == value
        for message in back.messages
        for part in message.parts
    )


def _foreign() -> Iterator[Probe]:
    def has_extras(back: Conversation) -> bool:
        return any(STRANGER in message.extras for message in back.messages)

    def has_block(back: Conversation) -> bool:
        return block in [part for message in back.messages for part in message.parts]

    block = Unknown(STRANGER, data={"type": "hologram", "beam": MARK})
    for role in _ROLES:
        chat = _chat(role, "See this.", block)
        yield Probe(f"another format's block in the {role} message", "extras", chat, has_block)
        chat = _chat(role, extras={STRANGER: {"fields": {"colour": MARK}}})
        yield Probe(f"another format's key on the {role} message", "extras", chat, has_extras)
