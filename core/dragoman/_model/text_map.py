"""Applies a function to every string of a conversation that can hold what was said."""

import functools
import re
from collections.abc import Callable
from typing import Any

import attrs

from .base64_text import decode_base64
from .json_text import from_text, to_text
from .parts import (
    Media,
    Reasoning,
    Refusal,
    ServerToolCall,
    ServerToolResult,
    Text,
    ToolCall,
    Unknown,
)

# In extras, the keys whose values give a document its structure.
_LABEL = re.compile(
    r"(?i:^|.*_)(?i:ids?|type|kind|role|status|format|model|execution|signature|encrypted_content)$"
    r"|.*[a-z](Ids?|Type|Signature)$|(tool_?)?[nN]ame$"
).match
_TAG = re.compile(r"[a-z][A-Za-z_.-]{0,31}").fullmatch
_STRUCTURE = re.compile(r"(?i)(type|kind|role)$").search
_PERSON = re.compile(r"(?i)(user|customer|account)_?id$").search
_WORDS = re.compile(r"\w+(?:[.@+-]\w+)*").findall
_SHORT = 200


class TextMap:
    """`thorough` also reaches keys and numbers in data, names, addresses and tools' definitions."""

    def __init__(self, function: Callable[[str], str], thorough: bool) -> None:
        self._function = function
        self._thorough = thorough

    def conversation(self, conversation: Any) -> Any:
        self._conversation = conversation
        changes = {
            "messages": [self._message(message) for message in conversation.messages],
            "metadata": self._columns(dict(conversation.metadata)),
            "notices": [self._notice(notice) for notice in conversation.notices],
        }
        if self._thorough:
            changes["tools"] = [self._tool(tool) for tool in conversation.tools]
            changes["settings"] = conversation.settings and self._settings(conversation.settings)
        return self._node(conversation, **changes)

    @functools.cached_property
    def _said(self) -> set[str]:
        """The words of texts, arguments and results, but for those that tie the run together."""
        words: set[str] = set()
        own = {tool.name for tool in self._conversation.tools}
        for message in self._conversation.messages:
            for node in (message, *message.parts):
                own |= {getattr(node, field, None) for field in ("id", "tool_call_id")}
            for part in message.parts:
                own.add(getattr(part, "name", None))
                said = [getattr(part, field, None) for field in ("text", "arguments", "output")]
                words.update(_WORDS(repr(said).replace("\\n", " ")))
        return words - own

    def _columns(self, metadata: dict[str, Any]) -> Any:
        if self._thorough:
            return self._data(metadata)
        return {key: self._column(value) for key, value in metadata.items()}

    def _column(self, value: Any) -> Any:
        """A rejected answer keeps its role, and an expected call its tool's name."""
        if isinstance(value, list):
            return [self._column(item) for item in value]
        if isinstance(value, dict):
            if "role" in value or value.keys() == {"from", "value"}:
                return self._kept(value) | {key: value[key] for key in value.keys() & {"from"}}
            if "name" in value and value.keys() & {"args", "arguments", "kwargs"}:
                return self._data(value) | {"name": value["name"]}
        return self._data(value)

    def _text(self, text: Any) -> Any:
        if not text:
            return text
        if not isinstance(mapped := self._function(text), str):
            raise TypeError(f"map_text's function must return a str, not {type(mapped).__name__}")
        return mapped

    def _label(self, text: Any) -> Any:
        return self._text(text) if self._thorough else text

    def _message(self, message: Any) -> Any:
        is_result = message.role == "tool"
        parts = [self._part(part, is_result) for part in message.parts]
        name = message.name if is_result else self._label(message.name)
        return self._node(message, parts=parts, name=name)

    def _part(self, part: Any, is_result: bool) -> Any:
        changes: dict[str, Any] = {}
        if isinstance(part, Text | Reasoning | Refusal):
            changes["text"] = (self._json if is_result or self._thorough else self._text)(part.text)
        elif isinstance(part, ToolCall) and part.arguments is None:
            changes["raw_arguments"] = self._text(part.raw_arguments)
        elif isinstance(part, ToolCall | ServerToolCall):
            changes["arguments"] = self._data(part.arguments)
        elif isinstance(part, ServerToolResult):
            changes["output"] = (self._data if self._thorough else self._kept)(part.output)
        elif isinstance(part, Media):
            changes = {"data": self._document(part), "url": self._label(part.url)}
            changes["filename"] = self._label(part.filename)
        elif isinstance(part, Unknown):
            changes["data"] = self._kept(part.data)
        is_changed = any(value != getattr(part, name) for name, value in changes.items())
        if is_changed:  # A signature vouches for the old words.
            changes["signature"] = None
        if isinstance(part, Text):
            is_moved = len(changes["text"]) != len(part.text)
            changes["citations"] = [self._citation(each, is_moved) for each in part.citations]
        elif isinstance(part, ToolCall) and part.arguments and self._hides_more(part.raw_arguments):
            changes["raw_arguments"] = None
        return self._node(part, **changes)

    def _hides_more(self, text: str | None) -> bool:
        """Argument text may say what the parsed arguments don't, under a repeated key."""
        return self._thorough and self._text(text) != text

    def _citation(self, citation: Any, is_moved: bool) -> Any:
        places = {"start": None, "end": None} if is_moved else {}
        words = {"text": self._text(citation.text), "title": self._text(citation.title)}
        return self._node(citation, url=self._label(citation.url), **words, **places)

    def _document(self, media: Media) -> str | bytes | None:
        data = decode_base64(media.data) if media.kind == "document" and media.data else None
        if not data or data.startswith(b"%PDF") or b"\0" in data:
            return media.data
        text = data.decode(errors="surrogateescape")
        mapped: str = self._text(text)
        return media.data if mapped == text else mapped.encode(errors="surrogateescape")

    def _tool(self, tool: Any) -> Any:
        description, parameters = self._text(tool.description), self._kept(tool.parameters)
        return self._node(tool, description=description, parameters=parameters)

    def _settings(self, settings: Any) -> Any:
        stop = settings.stop and [self._text(text) for text in settings.stop]
        return self._node(settings, stop=stop, output_schema=self._kept(settings.output_schema))

    def _notice(self, notice: Any) -> Any:
        value, message = self._data(notice.value), self._label(notice.message)
        return attrs.evolve(notice, value=value, message=message)

    def _json(self, text: str) -> Any:
        """JSON text stays JSON, and an escape in it hides nothing."""
        data = from_text(text) if text.lstrip().startswith(("{", "[")) else None
        if data is None:
            return self._text(text)
        if (mapped := self._data(data)) != data:
            text = to_text(mapped)
        return self._label(text)

    def _data(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._json(value) if self._thorough else self._text(value)
        if isinstance(value, dict):
            mapped: dict[Any, Any] = {}
            for key, item in value.items():
                new = self._label(key) if isinstance(key, str) else key
                mapped[f"{new} {len(mapped)}" if new in mapped else new] = self._beside(
                    key, self._data(item)
                )
            return mapped
        if isinstance(value, list | tuple):
            return [self._data(item) for item in value]
        if self._thorough and type(value) in (int, float):
            return value if (text := self._text(str(value))) == str(value) else text
        return value

    def _beside(self, key: Any, item: Any) -> Any:
        """A value may be known only by its key, as a password is, so the function sees both."""
        if not (self._thorough and isinstance(item, str) and 0 < len(item) <= _SHORT):
            return item
        start = f'"{key}": "'
        pair = f'{start}{item}"'
        mapped = self._text(pair)
        is_new = mapped != pair and self._text(item) == item
        is_whole = mapped.startswith(start) and mapped.endswith('"')
        return mapped[len(start) : -1] if is_new and is_whole else item

    def _kept(self, value: Any, is_hint: bool = False) -> Any:
        """A format's own data, whose structure must stay as it is."""
        if isinstance(value, str):
            return value if is_hint and _TAG(value) else self._data(value)
        if isinstance(value, list):
            return [self._kept(item, is_hint) for item in value]
        if not isinstance(value, dict):
            return value
        return {
            key if _TAG(str(key)) else self._label(str(key)): self._entry(key, item, is_hint)
            for key, item in value.items()
        }

    def _entry(self, key: Any, item: Any, is_hint: bool) -> Any:
        if isinstance(item, str) and _LABEL(str(key)):
            return self._named(str(key), item)
        if key in ("arguments", "args", "input"):  # A second copy of a call's.
            if not isinstance(item, str):
                return self._data(item)
            return item if is_hint and _TAG(item) else self._json(item)
        mapped = self._kept(item, is_hint)
        return mapped if is_hint else self._beside(key, mapped)

    def _named(self, key: str, label: str) -> Any:
        """A label stays, unless it names a person or repeats what was said."""
        if not self._thorough:
            return self._text(label) if " " in label else label
        is_plain = _TAG(label) or (key.lower().endswith("id") and "@" not in label)
        if is_plain and not _PERSON(key) and (_STRUCTURE(key) or label not in self._said):
            return label
        return self._text(label)

    def _shelves(self, kept: Any) -> Any:
        mapped = {}
        for shelf, held in kept.items():
            if shelf == "inner":
                held = {key: self._shelves(inner) for key, inner in held.items()}
            elif shelf == "columns":  # Its keys are those of `metadata`.
                held = {self._label(key): item for key, item in self._kept(held).items()}
            elif shelf != "absent":
                held = self._kept(held, is_hint=shelf in ("hints", "blank"))
            mapped[shelf] = held
        return mapped

    def _node(self, node: Any, **changes: Any) -> Any:
        if node.extras:
            changes["extras"] = {name: self._shelves(kept) for name, kept in node.extras.items()}
        return attrs.evolve(node, **changes)
