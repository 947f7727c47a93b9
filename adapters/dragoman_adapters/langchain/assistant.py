"""The model's turn, both ways: its content, its calls, and what `additional_kwargs` adds."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Media,
    Message,
    Part,
    Reasoning,
    Refusal,
    Signature,
    Text,
    ToolCall,
    WriteContext,
)
from dragoman.toolkit import Fields, extras_for, hints_of

from .. import openai_chat
from . import providers
from .blocks import read_block, read_item, take_content
from .calls import Call, write_copies, write_lists
from .copies import Calls
from .detect import CHUNK_TYPES
from .forms import USUAL_TYPES, Entry
from .keys import copied, first_text, hinted, put, take_text, value_at
from .metadata import issuer_for, provider_of, read_metadata
from .pieces import join_pieces
from .server_tools import with_providers_name
from .write_blocks import add_block, write_block, write_blocks

Answers = Mapping[int, ToolCall] | None

# Chat Completions' vendors' fields, which their integrations pass on.
_VENDORS_KEYS = {"reasoning_details": list, "reasoning_content": str, "reasoning": str}


def read_assistant(
    entry: Entry, hints: dict[str, Any], answered: Callable[[], Collection[str]]
) -> AIMessage:
    """`answered` gives the ids of the calls that have a result.

    The turn has no table row, since its calls are put together from several keys and later results.
    """
    body, data = entry.body, entry.body.data
    if entry.wrapped:
        hints["wrapped"] = True
        body.spelling("type")
    else:
        body.ignore("type")
    if entry.type not in USUAL_TYPES:
        hints["type"] = entry.type
    if "chunk_position" in data or "example" in data:
        body.spelling("chunk_position", *(() if data.get("example") else ("example",)))
    name = body.take("name", str) if "name" in data else None
    id = body.take("id", str) if "id" in data else None
    made = read_metadata(body, hints)
    calls = Calls(body, answered)
    parts = _read_turn(calls, made.get("model"), hints)
    body.refuse_strays()
    message = AIMessage(parts, name=name, id=id, **made, extras=body.extras(**hints))
    for copy in calls.unread:
        why = "this copy of a call disagrees with the message's `tool_calls`, which were read"
        body.context.note("content", "copy-dropped", why, copy, at=message)
    return message


def _read_turn(calls: Calls, model: str | None, hints: dict[str, Any]) -> list[Part]:
    body = calls.body
    kwargs = body.child("additional_kwargs")
    items = _read_content(calls, hints)
    if kwargs.data and any(kwargs.data.values()):
        items = [*read_before(kwargs, items, hints), *items, *read_after(kwargs)]
    calls.finish(kwargs)
    if calls.all:
        items += [call for call in calls.all if "block" not in call.copies]
        hints["orders"] = calls.orders(items)
    for index, item in enumerate(items):
        part = items[index] = item.part(kwargs) if type(item) is Call else item
        if part.signature:
            provider = value_at(body.data, "response_metadata.model_provider")
            issuer = issuer_for(provider, model, part.signature.issuer)
            signature = Signature(issuer, value=part.signature.value)
            items[index] = attrs.evolve(part, signature=signature)
    return items


def _read_content(calls: Calls, hints: dict[str, Any]) -> list[Any]:
    """The parts, among which a call stands as the `Call` that is still being collected."""
    body = calls.body
    if not (content := take_content(body)):
        return []
    if isinstance(content, str):
        return [Text(content)]
    hints["list"] = True
    provider = str(value_at(body.data, "response_metadata.model_provider"))
    # Gemini's reply is its parts with nothing between them, also where it wasn't streamed.
    is_streamed = hints.get("type") in CHUNK_TYPES or provider.startswith("google")
    parts: list[Any] = []
    for index, item, pieces in join_pieces(content, is_streamed):
        if type(item) is dict:
            block = Fields(item, body, "content", index)
            if hosted := providers.read_hosted(block):
                parts += hosted
                continue
            if call := calls.block(block):
                parts.append(call)
                continue
        part = with_providers_name(read_item(item, body, index), provider, body.context.format)
        parts.append(hinted(part, body.context.format, pieces=pieces) if pieces else part)
    return parts


def read_before(kwargs: Fields, content: list[Part], hints: dict[str, Any]) -> list[Part]:
    """Reasoning, and the provider's own tools, which came before the content."""
    format, data = kwargs.context.format, kwargs.data
    parts: list[Part] = []
    given = {k: data[k] for k, kind in _VENDORS_KEYS.items() if type(data.get(k)) is kind}
    given = {key: value for key, value in given.items() if value}
    kwargs.ignore(*given)
    if given.get("reasoning_content") == _thoughts(content):
        hints["reasoning_repeated"] = bool(given.pop("reasoning_content"))
    if given:
        fields = Fields({"role": "assistant", **given}, kwargs.context, kwargs.path)
        turn = openai_chat.read_message(fields)
        hints["vendors_hints"] = dict(hints_of(turn, format)) or None
        parts += [hinted(part, format, kwarg="vendors") for part in turn.parts]
    # These two are where langchain-openai 0.3 put the Responses API's items.
    if type(data.get("reasoning")) is dict and data["reasoning"].get("type") == "reasoning":
        parts.append(hinted(read_block(kwargs.one("reasoning")), format, kwarg="reasoning"))
    if type(data.get("tool_outputs")) is list:
        for block in kwargs.each("tool_outputs"):
            read = providers.read_hosted(block) or [read_block(block)]
            parts += [hinted(part, format, kwarg="tool_outputs") for part in read]
    return parts


def read_after(kwargs: Fields) -> list[Part]:
    parts: list[Part] = []
    for key, make in _MAKERS.items():
        if first_text(kwargs.data, [key]):
            parts.append(hinted(make(take_text(kwargs, key)), kwargs.context.format, kwarg=key))
    return parts


def _audio(data: str) -> Part:
    return Media("audio", data=data)


_MAKERS: dict[str, Any] = {
    "refusal": Refusal,
    "audio.transcript": Text,
    "audio.data": _audio,
    "audio": _audio,
}


def _thoughts(parts: list[Part]) -> str:
    return "".join(part.text for part in parts if isinstance(part, Reasoning))


def write_parts(
    message: Message, data: dict[str, Any], exact: bool, context: WriteContext, answers: Answers
) -> list[Any]:
    """Returns the blocks of `content`, and puts into `data` what goes elsewhere."""
    if not isinstance(message, AIMessage):
        return write_blocks(message.parts, context)
    is_own = context.format in message.extras
    parts = write_kwargs(message, data, context) if is_own else list(message.parts)
    if answers:
        parts = [answers.get(id(part), part) for part in parts]
    if any(part.signature for part in parts):
        parts = _with_issuer_named(parts, message, data, context)
    # Standard blocks are marked so, or an integration would send them on as its provider's.
    is_standard = not is_own and not _is_simple(parts, context)
    if is_standard:
        put(data, "response_metadata.output_version", "v1")
    has_new = any(isinstance(part, ToolCall) and not context.hints(part) for part in parts)
    blocks: list[Any] = []
    calls = []
    for part in parts:
        if not isinstance(part, ToolCall) or (context.native and "provider" in context.hints(part)):
            add_block(part, blocks, context)
            continue
        calls.append((part, copies := write_copies(part, context, exact, has_new)))
        if "block" in copies:
            blocks.append(copies["block"])
        elif is_standard:
            (listed,) = copies.values()
            blocks.append({**listed, "args": copied(listed["args"])})
            if signature := context.signature(part):
                blocks[-1]["extras"] = {"signature": signature}
    if calls:
        write_lists(calls, context.hints(message).get("orders", {}), data, context)
    return blocks


def _is_simple(parts: list[Part], context: WriteContext) -> bool:
    """Whether a turn needs no standard blocks: it is text, then calls, then broken calls."""
    ranks = []
    for part in parts:
        if context.format in part.extras:
            return True
        if isinstance(part, ToolCall):
            if part.signature and part.signature.issuer != "google":
                return False
            ranks.append(1 if part.arguments is not None else 2)
        elif isinstance(part, Text) and not (part.citations or part.signature):
            ranks.append(0)
        else:
            return False
    return ranks == sorted(ranks)


def _with_issuer_named(
    parts: list[Part], message: AIMessage, data: dict[str, Any], context: WriteContext
) -> list[Part]:
    """Another format's signature is kept only if the message will name its issuer."""
    key, kept = "response_metadata.model_provider", []
    for part in parts:
        if part.signature and context.format not in part.extras:
            provider = value_at(data, key) or provider_of(part.signature.issuer)
            if issuer_for(provider, message.model) == part.signature.issuer:
                put(data, key, provider)
            else:
                part = context.evolve(part, signature=None)
        kept.append(part)
    return kept


def write_kwargs(message: AIMessage, data: dict[str, Any], context: WriteContext) -> list[Part]:
    """Writes the parts that were read from `additional_kwargs`, and returns the others."""
    hints = context.hints(message)
    places: dict[str | None, list[Part]] = {}
    for part in message.parts:
        places.setdefault(context.hints(part).get("kwarg"), []).append(part)
    content = places.pop(None, [])
    kwargs: dict[str, Any] = {}
    if hints.get("reasoning_repeated"):
        kwargs["reasoning_content"] = _thoughts(content)
    for key, parts in places.items():
        if key == "vendors":
            extras = extras_for(context.format, hints=hints.get("vendors_hints", {}))
            written = openai_chat.write_message(AIMessage(parts, extras=extras), context)
            kwargs |= {key: written[key] for key in _VENDORS_KEYS if key in written}
        elif key == "tool_outputs":
            kwargs[key] = write_blocks(parts, context)
        elif key == "reasoning":
            kwargs[key] = write_block(parts[0], context)
        elif key:
            context.take(part := parts[0])
            kwargs[key] = part.data if isinstance(part, Media) else getattr(part, "text", "")
    for key, value in kwargs.items():
        put(data, f"additional_kwargs.{key}", value)
    return content
