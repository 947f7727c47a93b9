"""Reads requests and their messages."""

from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Citation,
    Conversation,
    HumanMessage,
    Media,
    Message,
    Part,
    Refusal,
    SystemMessage,
    Text,
    ToolMessage,
)
from dragoman.toolkit import Fields, to_text

from . import reasoning
from .blocks import read_block
from .calls import read_call, read_function, read_tool

_ROLES = frozenset({"system", "developer", "user", "assistant", "tool", "function"})
_RARE_KEYS = reasoning.KEYS | {"refusal", "annotations", "audio", "function_call"}

# A request's other keys are a dataset's columns, or a vendor's settings that we can't tell apart
# from them.
_SETTINGS = frozenset(
    """audio frequency_penalty function_call logit_bias logprobs max_completion_tokens max_tokens
    metadata modalities model moderation n parallel_tool_calls prediction presence_penalty
    prompt_cache_key prompt_cache_options prompt_cache_retention reasoning_effort response_format
    safety_identifier seed service_tier stop store stream stream_options temperature tool_choice
    top_logprobs top_p user verbosity web_search_options""".split()
)


def read_request(request: Fields, messages: list[Message]) -> Conversation:
    """The conversation of a request whose `messages` have been read."""
    tools, others, places = [], [], []
    for place, item in enumerate(request.each("tools")):
        if tool := read_tool(item):
            tools.append(tool)
        else:
            others.append(item.data)
            places.append(place)
    tools += filter(None, (read_tool(item, legacy=True) for item in request.each("functions")))
    metadata = request.columns(_SETTINGS)
    if others:  # Tools that are no functions wait among the settings.
        request.leave("tools", others)
    extras = request.extras(tool_places=places or None)
    return Conversation(messages, tools=tools, metadata=metadata, extras=extras)


def read_message(message: Fields, *, name_key: str = "name") -> Message:
    """The canonical message for one of Chat Completions'. A dialect may name speakers otherwise."""
    role = message.word("role", _ROLES)
    name = message.take(name_key, str)
    hints: dict[str, Any] = {}
    if role == "assistant":
        parts = read_assistant(message, hints)
        message.refuse_strays()
        return AIMessage(parts, name=name, extras=message.extras(**hints))
    is_result = role in ("tool", "function")
    parts = _read_content(message, hints, is_result)
    message.absent(content="")
    if is_result:
        id = message.take("tool_call_id", str)
        if role == "function":
            hints["legacy"] = True
        elif name and name_key == "name":
            hints["named"] = True
        elif not id:
            hints["no_id"] = True
        message.refuse_strays()
        return ToolMessage(parts, name=name, tool_call_id=id, extras=message.extras(**hints))
    message.refuse_strays()
    if role == "user":
        return HumanMessage(parts, name=name, extras=message.extras(**hints))
    cls = SystemMessage if role in _ROLES else Message
    return cls(parts, role=role, name=name, extras=message.extras(**hints))


def _read_content(message: Fields, hints: dict[str, Any], is_result: bool = False) -> list[Part]:
    content = message.take("content", object)
    if type(content) is str:
        return [Text(content)] if content else []
    if content is None or content == []:
        return []
    if type(content) is list and not (is_result and not all(map(_is_block, content))):
        hints["list"] = True
        return [read_block(Fields(item, message, "content", i)) for i, item in enumerate(content)]
    if not is_result:
        message.fail("expected a string or a list of blocks", "content")
    hints["parsed"] = True
    return [Text(to_text(content))]


def _is_block(item: Any) -> bool:
    return type(item) is dict and type(item.get("type")) is str


def read_assistant(message: Fields, hints: dict[str, Any]) -> list[Part]:
    is_rich = not _RARE_KEYS.isdisjoint(message.data)
    parts = reasoning.read_reasoning(message, hints) if is_rich else []
    if message.data.get("content", "") is None and message.data.get("tool_calls"):
        message.ignore("content")  # The writer's own spelling, and the commonest.
    else:
        parts += _read_content(message, hints)
        if "content" not in message.data:
            hints["no_content"] = True
        if not message.data.get("content") and message.data.get("content") != "":
            hints["null"] = True
    if is_rich:
        _add_citations(message, parts)
        if refusal := message.take("refusal", str):
            parts.append(Refusal(refusal))
        parts += _read_audio(message)
        if type(call := message.data.get("function_call")) is dict and call.get("name"):
            function = message.one("function_call")
            parts.append(read_function(function, function, legacy=True))
        elif not call or (type(call) is dict and not any(call.values())):
            message.spelling("function_call")
    if "tool_calls" in message.data:
        parts += map(read_call, message.each("tool_calls"))
        if message.data["tool_calls"] == []:
            hints["empty_calls"] = True
    return parts


def _add_citations(message: Fields, parts: list[Part]) -> None:
    given = message.data.get("annotations")
    index = next((i for i, part in enumerate(parts) if isinstance(part, Text)), None)
    if index is None or type(given) is not list:
        return
    if all(type(item) is dict and item.get("type") == "url_citation" for item in given):
        citations = [_read_citation(item) for item in message.each("annotations")]
        parts[index] = attrs.evolve(parts[index], citations=citations)  # type: ignore[call-arg]


def _read_citation(item: Fields) -> Citation:
    item.spelling("type")
    cited = item.child("url_citation")
    return Citation(
        cited.take("url", str),
        title=cited.take("title", str),
        text=cited.take("content", str),
        start=cited.take("start_index", int),
        end=cited.take("end_index", int),
        extras=item.extras(),
    )


def _read_audio(message: Fields) -> list[Part]:
    """A spoken answer. Its id stays in the extras, since a later request refers to it by that."""
    if type(message.data.get("audio")) is not dict:
        return []
    audio, parts = message.child("audio"), list[Part]()
    hinted = {message.context.format: {"hints": {"key": "audio"}}}
    if transcript := audio.take("transcript", str):
        parts.append(Text(transcript, extras=hinted))
    if data := audio.take("data", str):
        parts.append(Media("audio", data=data, extras=hinted))
    return parts
