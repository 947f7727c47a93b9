"""Reads requests: the REST body, and the keyword arguments of the SDK."""

import re
from typing import Any

import attrs

from dragoman import Conversation, Message, SystemMessage, ToolMessage
from dragoman.toolkit import Fields, extras_for

from ..common import split_off
from .blocks import is_block
from .contents import read_contents, read_parts
from .objects import BODY_SETTINGS, CLIENT_SETTINGS
from .response import HISTORY, read_response
from .results import is_result
from .spelling import Spelling, both, camel, in_camel_case
from .tools import read_tools
from .usual import read_usual

# A request's other keys are a dataset's columns.
_SETTINGS = both("model", "generationConfig", "tools", *BODY_SETTINGS)
_BODY_KEYS = both("systemInstruction", "generationConfig", "tools")
_ANSWER_KEYS = both(
    *"candidates promptFeedback usageMetadata modelVersion responseId createTime".split(),
    *("sdkHttpResponse", "parsed", HISTORY),
)
_GENERATION = re.compile(r"gemini-(\d{1,3})\b")


def read_request(request: Fields) -> Conversation:
    spelling, hints = Spelling(), dict[str, Any]()
    is_body = type(request.data.get("config")) is not dict or any(map(request.data.get, _BODY_KEYS))
    config = request if is_body else request.one("config")
    aside = {} if config is request else _set_aside(config)
    messages = _read_system(config, spelling.find(config, "systemInstruction"))
    tools = read_tools(config, hints)
    if config is not request:
        hints = {"tool_groups": hints.get("tool_groups")}
        _spread(config.rest(), request)
    else:
        hints["snake"] = spelling.snake
    messages += read_contents(_contents(request, hints), request.context.format)
    if type(model := request.data.get("model")) is str and (match := _GENERATION.search(model)):
        hints["generation"] = int(match[1])
    is_cached = any(map(config.data.get, ("cachedContent", "cached_content")))
    hints["cached"] = hints["continued"] = is_cached
    metadata = request.columns(_SETTINGS)
    extras = request.extras(aside, **hints)
    return Conversation(messages, tools=tools, metadata=metadata, extras=extras)


def read_exchange(record: Fields) -> Conversation:
    """A log of a request, with its response's keys beside its own."""
    given = split_off(record, [key for key in record.data if key in _ANSWER_KEYS])
    answer = Fields(in_camel_case(given.data), record)
    asked, later = read_request(record), read_response(answer).messages
    if answer.data.get(HISTORY):  # The SDK's own record of its calls opens with the request.
        sent = [m.parts for m in asked.messages if not isinstance(m, SystemMessage)]
        if [message.parts for message in later[: len(sent)]] != sent:
            record.fail("this history doesn't go on from `contents`", HISTORY)
        later = later[len(sent) :]
    extras = extras_for(record.context.format, asked.extras, hints={"derived": True})
    return attrs.evolve(asked, messages=(*asked.messages, *later), extras=extras)


def read_list(contents: list[Fields], format: str) -> list[Message]:
    """The messages in a bare list of contents."""
    return read_contents([read_usual(item.data, format) or item for item in contents], format)


def _contents(request: Fields, hints: dict[str, Any]) -> list[Fields | Message]:
    given = request.need("contents", object)
    if type(given) not in (list, dict, str):
        request.fail("expected a list of contents", "contents")
    is_list = isinstance(given, list)
    hints["lone"], hints["bare"] = type(given) is dict, type(given) is str
    contents: list[Fields | Message] = []
    loose: Fields | None = None
    for index, item in enumerate(given if isinstance(given, list) else [given]):
        place = index if is_list else None
        usual = read_usual(item, request.context.format)
        if usual or not _is_part(item):
            contents.append(usual or Fields(item, request, "contents", place))
            loose = None
            continue
        # The SDK gathers loose parts in a row into one content: calls the model's, all else the
        # user's.
        part: Any = {"text": item} if type(item) is str else item
        role = "model" if part.get("functionCall") or part.get("function_call") else "user"
        if loose is None or loose.data["role"] != role:
            loose = Fields({"role": role, "parts": []}, request, "contents", place)
            contents.append(loose)
        loose.data["parts"].append(part)
    return contents


def _is_part(item: Any) -> bool:
    if type(item) is not dict:
        return type(item) is str
    return "parts" not in item and "role" not in item and (is_block(item) or is_result(item))


def _read_system(owner: Fields, key: str) -> list[Message]:
    given = owner.take(key, object)
    if given is None or given in ("", [], {}):
        return []
    is_bare = type(given) is str
    if type(given) is list or _is_part(given):
        items = given if type(given) is list else [given]
        given = {"parts": [{"text": item} if type(item) is str else item for item in items]}
    content = Fields(given, owner, key)
    content.spelling("role")
    lone = type(content.data.get("parts")) in (dict, str)
    runs = read_parts(content)
    if any(isinstance(run, ToolMessage) for run in runs):
        content.fail("expected instructions, found a function's response", "parts")
    content.refuse_strays()
    parts = [part for run in runs if isinstance(run, list) for part in run]
    return [SystemMessage(parts, extras=content.extras(lone=lone, bare=is_bare))]


def _set_aside(config: Fields) -> dict[str, Any]:
    """What is for the SDK alone, and has no place in a body. Python functions are among it."""
    aside = {key: config.take(key, object) for key in config.data if camel(key) in CLIENT_SETTINGS}
    tools = config.data.get("tools")
    if type(tools) is list and (functions := [tool for tool in tools if type(tool) is str]):
        aside["tools"] = functions
        config.data = {**config.data, "tools": [tool for tool in tools if type(tool) is not str]}
    return aside


def _spread(settings: dict[str, Any], request: Fields) -> None:
    """Put the SDK's `config` where the REST body has it."""
    generation = {}
    for key, value in settings.items():
        if value is None:
            continue
        if camel(key) in BODY_SETTINGS or key == "tools":
            request.leave(camel(key), value)
        else:
            generation[camel(key)] = value
    if generation:
        request.leave("generationConfig", generation)
