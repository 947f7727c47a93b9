"""Reads requests, and gathers their flat items into turns."""

from collections.abc import Iterable, Sequence
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Message,
    Part,
    ServerToolCall,
    SystemMessage,
    Text,
    ToolCall,
)
from dragoman.toolkit import Fields, extras_for, hints_of, message_class, read_role, read_tools

from ..common import issuer_of
from .blocks import read_item
from .builtin import approvals_without_call, read_builtin
from .calls import read_tool
from .content import read_content
from .results import is_result, read_result
from .usual import read_usual

# A turn may have several message items. Each one's own fields are kept under this key, in the
# extras of its first part.
ENVELOPE = "message item"

# The types of items that stand for what only the server can read. A reference needs no type.
_ON_THE_SERVER = (None, "item_reference", "compaction")

ROLES = frozenset({"system", "developer", "user", "assistant"})

# A request's other keys are a dataset's columns, or a vendor's settings that we can't tell apart
# from them.
SETTINGS = frozenset(
    """access_programs background background_options context_management conversation image include
    input instructions max_output_tokens max_tool_calls metadata model moderation
    parallel_tool_calls previous_response_id prompt prompt_cache_key prompt_cache_options
    prompt_cache_retention reasoning safety_identifier service_tier storage_routing store stream
    stream_options temperature text tool_choice tools top_logprobs top_p truncation user""".split()
)


def read_request(request: Fields) -> Conversation:
    messages: list[Message] = []
    if instructions := request.take("instructions", str):
        hinted = extras_for(request.context.format, hints={"instructions": True})
        messages.append(SystemMessage(instructions, extras=hinted))
    continued = is_continued(request.data)
    if request.data.get("input") is None and not (continued or instructions):
        request.need("input", list)
    messages += read_input(request, "input", issuer_of(request.data.get("model"), "openai"))
    request.absent(input=[])
    tools, places = read_tools(request, read_tool)
    metadata = request.columns(SETTINGS)
    extras = request.extras(
        tool_places=places,
        text_input=type(request.data.get("input")) is str,
        continued=continued,
    )
    return Conversation(messages, tools=tools, metadata=metadata, extras=extras)


def is_continued(request: dict[str, Any]) -> bool:
    """Whether the server holds a part of the conversation. A `prompt` that is text is a column."""
    has_prompt = type(request.get("prompt")) is dict and request["prompt"]
    return bool(request.get("previous_response_id") or request.get("conversation") or has_prompt)


def read_input(owner: Fields, key: str, issuer: str = "openai") -> list[Message]:
    """The messages under a key that holds a list of items, or a string for the user's words."""
    if type(owner.data.get(key)) is str:
        text = owner.take(key, str)
        return [HumanMessage(text)] if text else []
    return read_items(owner.each(key), issuer)


def read_items(
    items: Iterable[Fields],
    issuer: str = "openai",
    *,
    one_turn: bool = False,
    later: Sequence[Any] = (),
) -> list[Message]:
    """The messages that a list of items spells. The model's items in a row are one turn.

    Two of its plain messages in a row are two turns, unless `one_turn` says that they all came
    in one response. `later` are the items of the responses after that one.
    """
    messages: list[Message] = []
    turn = _Turn(messages, one_turn)
    hosted: set[str | None] = set()
    items = list(items)
    waiting = approvals_without_call([*(item.data for item in items), *later])
    for index, item in enumerate(items):
        data = item.data
        if not hosted and (usual := read_usual(data, item.context.format)):
            if isinstance(usual, Part):
                turn.add([usual], is_message=type(usual) is Text)
            else:
                turn.close()
                messages.append(usual)
            continue
        kind = data.get("type")
        if kind is not None and type(kind) is not str:
            item.need("type", str)
        if kind == "message" or (not kind and not _is_reference(data)):
            role = read_role(item, ROLES)
            if role != "assistant":
                turn.close()
                messages.append(_read_message(item, role))
                continue
            turn.add(_read_answer(item), is_message=True)
        elif is_result(data) and not (hosted and str(data.get("call_id")) in hosted):
            turn.close()
            messages.append(read_result(item))
        elif index in waiting:
            turn.add(read_builtin(item))
        elif kind == "mcp_approval_response" and turn.parts:
            turn.add([item.unknown(item=True)])  # The model's turn goes on, and no one has spoken.
        elif parts := read_item(item, issuer):
            turn.add(parts)
            if kind == "shell_call" and isinstance(parts[0], ServerToolCall):
                hosted.add(parts[0].id)  # Its output doesn't say where it ran.
        elif (message := _read_opaque(item)).role == "assistant":
            turn.add(list(message.parts))
        else:
            turn.close()
            messages.append(message)
    turn.close()
    return messages


class _Turn:
    """The model's items since anyone else last spoke."""

    def __init__(self, messages: list[Message], is_one: bool) -> None:
        self.messages, self.is_one = messages, is_one
        self.parts: list[Part] = []
        self.ends_in_message = self.has_calls = False

    def add(self, parts: list[Part], is_message: bool = False) -> None:
        if is_message and self.ends_in_message and not (self.has_calls or self.is_one):
            self.close()
        self.parts += parts
        self.ends_in_message = is_message
        self.has_calls = self.has_calls or type(parts[0]) is ToolCall

    def close(self) -> None:
        if parts := self.parts:
            first = parts[0]
            if type(first) is Text and not first.text and len(parts) == 1 and _is_filler(first):
                self.messages.append(AIMessage(extras=first.extras))
            else:
                self.messages.append(AIMessage(parts))
            self.parts = []
            self.ends_in_message = self.has_calls = False


def _is_filler(part: Text) -> bool:
    """Whether this empty text only stands for a message item that has no content."""
    return not any("type" in hints_of(part, format) for format in part.extras)


def _is_reference(data: dict[str, Any]) -> bool:
    return [key for key, value in data.items() if value is not None] == ["id"]


def _read_message(item: Fields, role: str) -> Message:
    if role in ("tool", "function"):
        item.fail(
            f"the role {role!r} belongs to another format than {item.context.format}, where a "
            "result is a function_call_output; convert each format's messages on their own",
            "role",
        )
    parts = _read_body(item)
    return message_class(role)(parts, role=role, extras=item.extras())


def _read_body(item: Fields) -> list[Part]:
    content = item.take("content", object)
    parts: list[Part] = []
    if type(content) is list:
        parts += [
            read_content(Fields(block, item, "content", i)) for i, block in enumerate(content)
        ]
    elif content is not None and type(content) is not str:
        item.fail("expected a string or a list of blocks", "content")
    elif content:
        parts.append(Text(content))
    if len(item.data) > 2 or content is None:
        item.absent(content="")
        item.spelling("type")
        if item.data.get("status") == "completed":
            item.spelling("status")
        item.refuse_strays()
    return parts


def _read_answer(item: Fields) -> list[Part]:
    first, *others = _read_body(item) or [Text("")]
    format, envelope = item.context.format, {ENVELOPE: item.extras()}
    extras = extras_for(format, first.extras, hints={"opens": True}, inner=envelope)
    return [attrs.evolve(first, extras=extras), *others]


def _read_opaque(item: Fields) -> Message:
    """An item that only this API has a use for, in a turn of whoever it speaks for."""
    part = item.unknown(item=True, continued=item.data.get("type") in _ON_THE_SERVER)
    role = item.data.get("role")
    if role in ("system", "developer"):
        return SystemMessage(part, role=role)
    if role == "user" or item.data.get("type") == "mcp_approval_response":
        return HumanMessage(part)
    return AIMessage(part)
