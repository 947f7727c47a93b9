"""Reads the GenAI convention's messages: each a role and a list of typed parts."""

from collections.abc import Callable
from typing import Any

from dragoman import (
    AIMessage,
    Media,
    Message,
    Part,
    Reasoning,
    ServerToolCall,
    ServerToolResult,
    Text,
    ToolCall,
    ToolMessage,
)
from dragoman.toolkit import Fields, key_order, media_kind, to_text, tool_call

from ..absent import ABSENT, UNRECORDED, key_of_arguments
from .calls import FINISH_REASONS, ROLES, message_of, role_of

RESPONSE = "tool_call_response"
MESSAGE_KEYS = ("role", "name", "parts", "finish_reason")
PART_KEYS = tuple(
    """type id name modality mime_type content uri file_id arguments response server_tool_call
    server_tool_call_response""".split()
)
_KINDS: dict[Any, Any] = {kind: kind for kind in ("image", "audio", "video", "document")}
# For each type of media: its key for the payload, the canonical field, and its key for the type.
MEDIA = {
    "blob": ("content", "data", "mime_type"),
    "uri": ("uri", "url", "mime_type"),
    "file": ("file_id", "file_id", "mime_type"),
    "binary": ("content", "data", "media_type"),
    **{f"{kind}-url": ("url", "url", "mime_type") for kind in _KINDS},
}


class MessageReader:
    """`is_hollow` becomes true once a part was recorded without what it said.

    The messages may hold marks for absent values, and must go through `absent.settle`.
    """

    def __init__(self) -> None:
        self.is_hollow = False

    def messages(self, items: list[Fields], **hints: Any) -> list[Message]:
        return [message for item in items for message in self._message(item, hints)]

    def _message(self, item: Fields, given: dict[str, Any]) -> list[Message]:
        if not given and (plain := _plain_message(item.data)):
            return [plain]
        spelt = item.word("role", ROLES)
        role, blocks = role_of(spelt), item.each("parts")
        if not blocks and type(item.data.get("content")) is str:  # Older releases had no parts.
            blocks = [Fields({"type": "text", "content": item.need("content", str)}, item)]
        item.absent(parts=[])
        item.refuse_strays()
        hints = {**given, "order": key_order(item.data, MESSAGE_KEYS)}
        answers = [block.data.get("id") for block in blocks if block.data.get("type") == RESPONSE]
        if not answers or (role == "assistant" and _are_called(answers, blocks)):
            parts = [self.part(block, answers) for block in blocks]
            return [self._turn(item, spelt, parts, hints)]
        # Each result is a message of its own, and the first piece carries the message's fields.
        pieces: list[Any] = []
        for block in blocks:
            if block.data.get("type") == RESPONSE:
                pieces.append(block)
            elif pieces and type(pieces[-1]) is list:
                pieces[-1].append(self.part(block))
            else:
                pieces.append([self.part(block)])
        messages: list[Message] = []
        for piece in pieces:
            if type(piece) is list:
                messages.append(self._turn(item, spelt, piece, hints))
            else:
                messages.append(self._result(item, spelt, piece, hints))
            item, hints = Fields({}, item), {**given, "joined": True}
        return messages

    def _turn(self, item: Fields, spelt: str, parts: list[Part], hints: dict[str, Any]) -> Message:
        role = role_of(spelt)
        fields: dict[str, Any] = {"name": item.take("name", str)}
        hints = {**hints, "role": None if role == spelt else spelt, "bare": role == "tool"}
        if role == "assistant" and (reason := item.take("finish_reason", str)):
            fields["finish_reason"] = FINISH_REASONS.get(reason.lower(), "other")
            hints["finish_reason"] = None if reason in ("stop", "tool_call") else reason
        return message_of(spelt, parts, **fields, extras=item.extras(**hints))

    def _result(self, item: Fields, role: str, block: Fields, hints: dict[str, Any]) -> Message:
        data = block.data
        key = "result" if data.get("response") is None and "result" in data else "response"
        value, parts = data.get(key), list[Part]()
        hints = {
            **hints,
            "role": None if role == "tool" else role,
            "key": None if key == "response" else key,
            "part_order": key_order(data, PART_KEYS),
        }
        if value is None:
            if key not in data and "name" in data:  # As pydantic-ai records None.
                parts = [Text(ABSENT)]
            else:
                self.is_hollow |= key not in data
            hints["form"] = "none"
        elif type(value) is list and value and all(map(_is_content, value)):
            parts, hints["form"] = [self.part(inner) for inner in block.each(key)], "parts"
        else:
            block.ignore(key)
            parts = [Text(to_text(value))] if value != "" else []
            hints["form"] = None if type(value) is str else "data"
        id, name = (block.take(k, str) if data.get(k) else None for k in ("id", "name"))
        is_error = data.get("is_error") is True and block.need("is_error", bool)
        block.ignore("type")
        if rest := block.rest():
            item.leave("part", rest)
        extras = item.extras(**hints, named=bool(name), flagged=is_error)
        return ToolMessage(parts, name=name, tool_call_id=id, is_error=is_error, extras=extras)

    def part(self, block: Fields, answered: list[Any] | None = None) -> Part:
        """`answered` holds the ids of the calls whose results stand in the same message."""
        is_untyped = block.data.keys() == {"text"}
        kind = "text" if is_untyped else block.need("type", str)
        if kind == "tool_call" and (
            block.data.get("builtin") is True or (answered and block.data.get("id") in answered)
        ):
            kind = "server_tool_call"
        reader = _READERS.get(kind)
        return reader(self, block, kind) if reader else block.unknown()

    def _text(self, block: Fields, kind: str) -> Part:
        key = "text" if block.data.get("content") is None and "text" in block.data else "content"
        text = block.take(key, str)
        self.is_hollow |= text is None and kind == "text"
        block.absent(**{key: "", "type": "text"})
        extras = _extras(
            block,
            key=None if key == "content" else key,
            type="thinking" if kind == "thinking" else None,
        )
        return (Text if kind == "text" else Reasoning)(text or "", extras=extras)

    def _call(self, block: Fields, kind: str) -> Part:
        name, id = block.need("name", str), block.take("id", str)
        key = key_of_arguments(block.data)
        arguments = block.take(key, object)
        form = "none" if arguments is None else "text" if type(arguments) is str else "data"
        extras = _extras(
            block, form=None if type(arguments) is dict else form, key=key != "arguments" and key
        )
        return tool_call(name, id, UNRECORDED if arguments is None else arguments, extras=extras)

    def _server_call(self, block: Fields, kind: str) -> Part:
        name, id = block.need("name", str), block.take("id", str)
        arguments, form = _payload(block, "server_tool_call", "arguments")
        return ServerToolCall(name, id=id, arguments=arguments, extras=_extras(block, form=form))

    def _server_result(self, block: Fields, kind: str) -> Part:
        output, form = _payload(block, "server_tool_call_response", "response", "result")
        wrapper = block.data.get("server_tool_call_response")
        name = wrapper["type"] if wrapper and form is None else block.take("name", str)
        id = block.take("id", str)
        return ServerToolResult(
            output, tool_call_id=id, name=name, extras=_extras(block, form=form)
        )

    def _media(self, block: Fields, kind: str) -> Part:
        key, field, type_key = MEDIA[kind]
        if type(block.data.get(key)) is not str:
            self.is_hollow |= block.data.get(key) is None
            return block.unknown()
        media_type = block.take(type_key, str)
        modality = block.data.get("modality")
        named = _KINDS.get(modality) if type(modality) is str else None
        if named:
            block.ignore("modality")
        place: Any = {field: block.need(key, str)}
        return Media(
            named or _KINDS.get(kind.removesuffix("-url")) or media_kind(media_type),
            media_type=media_type,
            **place,
            extras=_extras(
                block, type=None if kind in ("blob", "uri", "file") else kind, no_modality=not named
            ),
        )


def _plain_message(data: dict[str, Any]) -> Message | None:
    """Fast path for one text, call or result in the usual spelling, which need no extras."""
    role, blocks = data.get("role"), data.get("parts")
    if tuple(data) != ("role", "parts") or type(blocks) is not list or len(blocks) != 1:
        return None
    if type(block := blocks[0]) is not dict or not all(block.values()):
        return None
    kind, keys = block.get("type"), tuple(block)
    if kind == "text" and keys == ("type", "content") and role in ("system", "user", "assistant"):
        return message_of(role, [Text(text)]) if type(text := block["content"]) is str else None
    if type(id := block.get("id")) is not str:
        return None
    if kind == "tool_call" and keys == ("type", "id", "name", "arguments") and role == "assistant":
        if type(name := block["name"]) is str and type(arguments := block["arguments"]) is dict:
            return AIMessage([ToolCall(name, id=id, arguments=arguments)])
    elif kind == RESPONSE and keys == ("type", "id", "response") and role == "tool":
        return (
            ToolMessage(text, tool_call_id=id) if type(text := block["response"]) is str else None
        )
    return None


def _extras(block: Fields, **hints: Any) -> Any:
    return block.extras(**hints, order=key_order(block.data, PART_KEYS))


def _are_called(ids: list[Any], blocks: list[Fields]) -> bool:
    called = [block.data.get("id") for block in blocks if block.data.get("type") == "tool_call"]
    return all(id in called for id in ids)


def _is_content(item: Any) -> bool:
    if type(item) is not dict:
        return False
    kind = item.get("type", "text" if len(item) == 1 else None)
    if kind == "text":
        return type(item.get("content", item.get("text"))) is str
    return kind in ("blob", "uri", "file") and "modality" in item


def _payload(block: Fields, key: str, *plain: str) -> tuple[Any, str | None]:
    """What a provider's own tool took or gave, and a hint on the key that held it."""
    if block.data["type"] != key:  # Spelt as an ordinary call or result.
        own = next((name for name in plain if name in block.data), plain[0])
        return block.take(own, object), own
    given = block.take(key, object)
    if type(given) is dict and given.keys() == {"type", plain[0]} and type(given["type"]) is str:
        is_ours = given["type"] == block.data.get("name", given["type"])
        return (given[plain[0]], None) if is_ours else (given, key)
    return given, key


_READERS: dict[str, Callable[[MessageReader, Fields, str], Part]] = {
    **dict.fromkeys(("text", "reasoning", "thinking"), MessageReader._text),
    **dict.fromkeys(MEDIA, MessageReader._media),
    **dict.fromkeys(("server_tool_call_response", RESPONSE), MessageReader._server_result),
    "tool_call": MessageReader._call,
    "server_tool_call": MessageReader._server_call,
}
