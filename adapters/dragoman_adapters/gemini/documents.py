"""Whole documents, both ways. A request is a REST body, or the SDK's keyword arguments."""

from collections.abc import Iterable
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Conversation,
    Message,
    ReadContext,
    SystemMessage,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import Fields, extras_for, without_nulls

from ..common import split_off
from ..common.batches import BatchLine
from ..common.fine_tuning import only_keys
from .blocks import Block, is_block
from .contents import TURNS, history_of, read_contents, write_contents
from .detect import ISSUER
from .objects import BODY_SETTINGS, CLIENT_SETTINGS
from .parts import is_verbatim, read_parts, write_parts
from .response import HISTORY, read_response, write_response
from .results import is_result
from .rules import texts_apart
from .settings import SETTINGS, binding_keys
from .spelling import Spelling, both, camel, in_camel_case
from .tools import read_tools, write_tools

# A request's other keys are a dataset's columns.
_SETTINGS = both("model", "generationConfig", "tools", *BODY_SETTINGS)
_BODY_KEYS = both("systemInstruction", "generationConfig", "tools")
_ANSWER_KEYS = both(
    *"candidates promptFeedback usageMetadata modelVersion responseId createTime".split(),
    *("sdkHttpResponse", "parsed", HISTORY),
)
# The job names the model.
_LINE = BatchLine("key", "request", _SETTINGS - {"model"} | _BODY_KEYS | {"contents"})
_RECORD_KEYS = both("systemInstruction", "contents", "tools")


def read_exchanges(data: Any, context: ReadContext) -> Iterable[Conversation]:
    return map(_read_exchange, context.each(data))


def read_history(data: Any, context: ReadContext) -> Conversation:
    """A request, a list of contents, or one content."""
    if type(data) is list:
        return Conversation(read_contents(data, context))
    (item,) = context.each(data)
    if data.get("role") is None and data.get("parts") is None:
        return _read_request(item)
    return Conversation(history_of([TURNS.read(item, ISSUER)], context.format))


def _read_request(request: Fields) -> Conversation:
    spelling, hints = Spelling(), dict[str, Any]()
    is_body = type(request.data.get("config")) is not dict or any(map(request.data.get, _BODY_KEYS))
    config = request if is_body else request.one("config")
    aside = {} if config is request else _set_aside(config)
    messages = _read_system(config, spelling.find(config, "systemInstruction"))
    tools = read_tools(config, hints)
    if config is not request:
        hints = {"tool_groups": hints.get("tool_groups")}
        request = Fields(request.rest() | _as_body(config.rest()), request)
    else:
        hints["snake"] = spelling.snake
    messages += _read_contents(request, hints)
    settings = SETTINGS.read(request)
    hints["binding"] = binding_keys(request.data, settings)
    is_cached = any(map(config.data.get, ("cachedContent", "cached_content")))
    hints["cached"] = hints["continued"] = is_cached
    metadata = request.columns(_SETTINGS)
    extras = request.extras(aside, **hints)
    return Conversation(messages, tools=tools, settings=settings, metadata=metadata, extras=extras)


def _read_exchange(record: Fields) -> Conversation:
    """A log of a request, with its response's keys beside its own."""
    given = split_off(record, [key for key in record.data if key in _ANSWER_KEYS])
    answer = Fields(in_camel_case(given.data), record)
    asked, later = _read_request(record), read_response(answer).messages
    if answer.data.get(HISTORY):  # The SDK's own record of its calls opens with the request.
        sent = [m.parts for m in asked.messages if not isinstance(m, SystemMessage)]
        if [message.parts for message in later[: len(sent)]] != sent:
            record.fail("this history doesn't go on from `contents`", HISTORY)
        later = later[len(sent) :]
    extras = extras_for(record.context.format, asked.extras, hints={"derived": True})
    return attrs.evolve(asked, messages=(*asked.messages, *later), extras=extras)


def _read_contents(request: Fields, hints: dict[str, Any]) -> list[Message]:
    given = request.need("contents", object)
    if type(given) not in (list, dict, str):
        request.fail("expected a list of contents", "contents")
    is_list = isinstance(given, list)
    hints["lone"], hints["bare"] = type(given) is dict, type(given) is str
    if isinstance(given, list) and not any(map(_is_part, given)):
        return read_contents(given, request.context, "contents")
    contents: list[Fields] = []
    loose: Fields | None = None
    for index, item in enumerate(given if isinstance(given, list) else [given]):
        place = index if is_list else None
        if not _is_part(item):
            contents.append(Fields(item, request, "contents", place))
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
    return history_of([TURNS.read(item, ISSUER) for item in contents], request.context.format)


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
    parts = read_parts(content)
    if ToolMessage in map(type, parts):
        content.fail("expected instructions, found a function's response", "parts")
    content.refuse_strays()
    return [SystemMessage(parts, extras=content.extras(lone=lone, bare=is_bare))]


def _set_aside(config: Fields) -> dict[str, Any]:
    """What is for the SDK alone, and has no place in a body. Python functions are among it."""
    aside = {key: config.take(key, object) for key in config.data if camel(key) in CLIENT_SETTINGS}
    tools = config.data.get("tools")
    if type(tools) is list and (functions := [tool for tool in tools if type(tool) is str]):
        aside["tools"] = functions
        config.data = {**config.data, "tools": [tool for tool in tools if type(tool) is not str]}
    return aside


def _as_body(config: dict[str, Any]) -> dict[str, Any]:
    """The SDK's `config`, with each key where the REST body has it."""
    body: dict[str, Any] = {}
    for key, value in without_nulls(config).items():
        is_outer = camel(key) in BODY_SETTINGS or key == "tools"
        (body if is_outer else body.setdefault("generationConfig", {}))[camel(key)] = value
    return body


def write(conversation: Conversation, context: WriteContext) -> Any:
    if context.shape == "response":
        (turn,) = texts_apart(conversation, context).messages
        assert isinstance(turn, AIMessage)
        return write_response(turn, context)
    system: list[Message] = []
    turns: list[Message] = []
    for message in conversation.messages:
        is_inline = context.checking and "role" in context.hints(message)
        (system if isinstance(message, SystemMessage) and not is_inline else turns).append(message)
    contents = write_contents(turns, context)
    if context.shape == "messages":
        return contents
    hints = context.hints(conversation)
    request: Block = {}
    if system:
        request[Spelling.key(hints, "systemInstruction")] = _instruction(system, context)
    request["contents"] = _listed(contents, hints.get("lone"), context)
    if hints.get("bare") and len(contents) == 1 and _keeps_shorthand(context):
        request["contents"] = _only_text(contents[0], role="user") or contents
    context.restore(conversation, request)
    SETTINGS.write(conversation, request, context)
    if tools := write_tools(conversation, request.get("tools"), context):
        request["tools"] = _listed(tools, hints.get("lone_tool"), context)
    if context.shape == "training":
        request["contents"] = [only_keys(each, ("role", "parts"), context) for each in contents]
        return only_keys(request, _RECORD_KEYS, context)
    return _LINE.write(conversation, request, context) if context.shape == "batch" else request


def _instruction(system: list[Message], context: WriteContext) -> Block | str:
    parts = [part for message in system for part in write_parts(message, context)]
    instruction = {"parts": _listed(parts, context.hints(system[0]).get("lone"), context)}
    for message in system:
        context.restore(message, instruction)
    for message in system[1:]:
        note = "there is one system instruction, so this message is joined to the one before"
        context.note("change", "turns-not-alternating", note, message.role, at=message)
    is_bare = _keeps_shorthand(context) and context.hints(system[0]).get("bare")
    return (is_bare and _only_text(instruction)) or instruction


def _keeps_shorthand(context: WriteContext) -> bool:
    """Only the SDK takes a string for a content, and it never sees a job's file."""
    return context.checking and context.shape not in ("batch", "training")


def _only_text(content: Block, **others: str) -> str | None:
    """The text of a content that holds nothing else."""
    parts = content.get("parts")
    text = (
        parts[0].get("text") if type(parts) is list and parts and type(parts[0]) is dict else None
    )
    return text if content == {**others, "parts": [{"text": text}]} else None


def _listed(items: list[Any], was_lone: bool | None, context: WriteContext) -> Any:
    return items[0] if was_lone and len(items) == 1 and is_verbatim(context) else items
