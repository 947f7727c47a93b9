"""OpenAI's Responses API, and the vendors that copy it.

Other adapters build on the names in `__all__`.
"""

from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import Conversation, Match, Message, Part, ReadContext, Sample, WriteContext
from dragoman.toolkit import attributes, leftovers_of, read_tools, steps

from ..common import issuer_of, with_extra_body
from . import rules
from .blocks import OPAQUE_TYPES, is_block, read_block, write_block
from .builtin import BUILTIN_CALLS, add_outcome
from .calls import CALL_TYPES, read_tool
from .content import takes_media
from .read import ROLES, SETTINGS, read_items, read_request
from .reasoning import takes_reasoning
from .response import read_response
from .results import RESULT_TYPES, is_result, read_result, write_result
from .stream import is_event, read_stream
from .write import write_items, write_request

__all__ = [
    "OpenAIResponses",
    "add_outcome",
    "is_block",
    "is_result",
    "read_block",
    "read_items",
    "read_result",
    "write_block",
    "write_result",
]

_ITEM_TYPES = frozenset({"reasoning", *CALL_TYPES, *BUILTIN_CALLS, *RESULT_TYPES, *OPAQUE_TYPES})
_OWN_BLOCKS = frozenset({"input_text", "output_text", "input_image", "input_file"})
_KEYS = frozenset({"type", "role", "output", "data", "input", "previous_response_id"})
_MESSAGE_KEYS = frozenset({"type", "role", "content", "id", "status", "phase"})


class OpenAIResponses(dragoman.Adapter):
    name = "openai-responses"
    description = "OpenAI's Responses API, and compatible vendors"
    shapes: tuple[str, ...] = ("request", "messages")
    holds: frozenset[str] = frozenset(
        {"system", "developer", "tool-calls", "call-ids", "tools", "refusals"}
        | {"reasoning", "signatures", "images", "audio", "documents", "filenames"}
    )
    codes = {
        "block-illegal": ("rule", "A text block has a type that its role forbids; it is retyped."),
        "field-illegal": ("rule", "An item has a field that the service refuses; it is removed."),
        "dangling-reasoning": ("rule", "Stored reasoning leads to no item. `repair` removes it."),
        "call-retyped": (
            "change",
            "A built-in tool's call became a function's, to fit its result.",
        ),
    }
    packages: tuple[str, ...] = ("openai",)
    generality = 50
    _history_steps = (steps.known_roles(), rules.results_follow_calls, rules.text_types)
    """The steps that also bind a framework which keeps these items and sends them itself."""
    steps: tuple[Any, ...] = (
        *_history_steps,
        rules.input_fields,
        rules.reasoning_leads,
        rules.needs_input,
        steps.call_ids(max_length=64),
        steps.tool_names("a-zA-Z0-9_-", max_length=64),
    )

    def detect(self, sample: Sample) -> Match | None:
        if sample.keys.isdisjoint(_KEYS):
            return None
        if "type" in sample.keys and any(t.startswith("response.") for t in sample.values("type")):
            return Match(Match.MARKED, "events of a response")
        top = sample.top
        if not top or "type" in top or "role" in top:
            return _detect_items(sample)
        if "output" in top and _is_response(sample.data):
            return Match(Match.MARKED, "a response with output items")
        if "data" in top and sample.data.get("object") == "list":
            return _detect_items(sample.inner("data"))
        if "messages" in top or not ("input" in top or "previous_response_id" in top):
            return None
        items = sample.inner("input")
        if match := _detect_items(items):
            return match
        # Datasets have a column `input` too, so a plain one needs a setting beside it.
        is_request = top <= SETTINGS or ("model" in top and "output" not in top)
        given = sample.data.get("input")
        if type(given) is list:
            fits = _is_plain(items) or ("role" in items.keys and _has_own_settings(sample))
            is_request = is_request and len(items.items) == len(given) and fits
        elif type(given) is not str or top <= {"input", "metadata", "text", "prompt", "image"}:
            is_request = "previous_response_id" in top
        return Match(Match.LIKELY, "input, as a request has it") if is_request else None

    def is_fragment(self, record: dict[str, Any]) -> bool:
        if is_event(record) or is_block(record) or is_result(record):
            return True
        return record.get("type") in ("error", "keepalive") and "sequence_number" in record

    def unpack(self, value: Any) -> Any:
        # The SDK sends only the fields that were set, and so do we.
        is_model = hasattr(value, "model_fields_set")
        return attributes(value, only_set=True, by_alias=True) if is_model else NotImplemented

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        items = context.each(data)
        first = items[0]
        if any(is_event(item.data) for item in items[:8]):
            yield read_stream(items, context)
        elif type(data) is list or data.get("role") is not None or data.get("type") is not None:
            yield Conversation(read_items(items))
        elif _is_response(data):
            tools = read_tools(first, read_tool)[0] if data.get("input") else ()
            yield Conversation(read_response(first), tools=tools, extras=first.extras(derived=True))
        elif data.get("object") == "list":  # A page of a stored conversation or response.
            messages = read_items(first.each("data"))
            first.ignore("object")
            if first.take("has_more", bool):
                context.note("problem", "content-missing", "this is one page of a longer list")
            yield Conversation(messages, extras=first.extras(first.rest(), derived=True))
        else:
            yield read_request(first)

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        if context.shape == "messages":
            return write_items(conversation.messages, context)
        return write_request(conversation, context)

    def build(self, data: Any, context: WriteContext) -> Any:
        return with_extra_body(data, SETTINGS, context) if context.shape == "request" else data

    def accepts(self, part: Part, message: Message, context: WriteContext) -> bool:
        is_own = context.format in part.extras
        if isinstance(part, dragoman.Media):
            return is_own or (message.role in ("user", "tool") and takes_media(part))
        if isinstance(part, dragoman.Text | dragoman.Refusal):
            return True
        if isinstance(part, dragoman.Unknown):
            return part.format == context.format
        if isinstance(part, dragoman.Reasoning):
            return message.role == "assistant" and takes_reasoning(part, context)
        return message.role == "assistant" and (is_own or isinstance(part, dragoman.ToolCall))

    def issuer(self, conversation: Conversation) -> str | None:
        return issuer_of(leftovers_of(conversation, self.name).get("model"), "openai")


def _is_response(data: dict[str, Any]) -> bool:
    if data.get("object") in ("response", "response.compaction"):
        return True
    output = data.get("output")
    return type(output) is list and bool(output) and all(map(_is_output_item, output))


def _is_output_item(item: Any) -> bool:
    if type(item) is not dict or type(item.get("type")) is not str:
        return False
    if item["type"] != "message":
        return item["type"] in _ITEM_TYPES and (is_block(item) or is_result(item))
    content = item.get("content")
    return type(content) is list and any(type(b) is dict and is_block(b) for b in content)


def _detect_items(items: Sample) -> Match | None:
    types = items.values("type")
    if not types.isdisjoint(_ITEM_TYPES) and any(
        is_result(item) or (item.get("type") != "refusal" and is_block(item))
        for item in items.items
    ):
        return Match(Match.MARKED, "items such as function_call and reasoning")
    if "role" not in items.keys or "content" not in items.keys:
        return None
    blocks = items.inner("content")
    kinds = blocks.values("type")
    if not kinds.isdisjoint(_OWN_BLOCKS) or ("message" in types and "refusal" in kinds):
        return Match(Match.MARKED, "blocks such as input_text and output_text")
    if len(kinds) == 1 and "input_audio" in kinds and all(map(is_block, blocks.items)):
        return Match(Match.MARKED, "input_audio by URL or by file")
    if (types == {"message"} or "phase" in items.keys) and not kinds and _is_plain(items):
        return Match(Match.LIKELY, "messages with a type or a phase")
    return None


def _has_own_settings(request: Sample) -> bool:
    """Whether it says more than its input, which reading that alone as a column would lose."""
    tools = request.inner("tools")
    has_tools = "name" in tools.keys and "function" in tools.values("type")
    return has_tools or not request.top.isdisjoint(("instructions", "previous_response_id"))


def _is_plain(items: Sample) -> bool:
    """Whether these are messages that say no more than a role and text."""
    if not items.keys <= _MESSAGE_KEYS or not items.values("type") <= {"message"}:
        return False
    blocks = items.inner("content")
    if blocks.items and (blocks.keys != {"type", "text"} or blocks.values("type") != {"text"}):
        return False
    return items.values("role") <= ROLES and all(
        type(item.get("content")) in (str, list) and type(item.get("role")) is str
        for item in items.items
    )


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [OpenAIResponses()]
