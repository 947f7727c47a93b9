"""Tells words that someone said from the ids, tags and counts that stand beside them in extras."""

import functools
import re
from collections.abc import Iterator
from typing import Any

from .._contract.fields import holds_turns
from .._model.json_text import from_text
from .._model.messages import Conversation

# Three words in a row, or a stretch of a script that has no spaces.
_PROSE = re.compile(
    r"[^\W\d_]\S* \S+ \S*[^\W\d_]|[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]{6}"
).search
_SPEECH_KEY = re.compile(
    r"(?i)(^|_)(text|utterance|speech|transcript(ion)?|answer|reply|question|thoughts?|said)$"
).search
# `answer` is missing, since that column is a reference.
_TURN_COLUMN = re.compile(
    r"(?i)(.*\.)?((user|system|assistant|model|bot|final|generated)_?)?"
    r"(message|prompt|question|query|input|instructions?|system|preamble|text|utterance"
    r"|response|reply|completion|output|generation)(_?(text|\d|[ab]))?"
).fullmatch
_LABEL_KEY = re.compile(
    r"(?i)(ids?|type|kind|status|state|name|model|role|time|timestamp|date|_at|reason|version"
    r"|signature|title|description|agent|author|source|sender|provider|logprobs|schema|tools"
    r"|parameters|finish_?message)$"
).search


class Spoken:
    """All that a conversation's parts say. Words in extras that only repeat it are no loss."""

    def __init__(self, conversation: Conversation) -> None:
        texts = [message.text for message in conversation.messages]
        for message in conversation.messages:
            for part in message.parts:
                for field in ("text", "raw_arguments", "arguments", "output"):
                    texts += strings_in(getattr(part, field, None))
            if message.text.startswith(("{", "[")):  # A structured answer or result.
                texts += strings_in(from_text(message.text))
        self._whole = {text.strip() for text in texts}
        self._joined = "\n".join(self._whole)
        self._searches = 200  # Each is a pass over all the text, so their number is bounded.

    def __contains__(self, words: str) -> bool:
        if (words := words.strip()) in self._whole:
            return True
        self._searches -= 1
        return self._searches >= 0 and len(words) > 20 and words in self._joined


def strings_in(value: Any) -> list[str]:
    items = value.values() if type(value) is dict else value if type(value) is list else None
    if items is None:
        return [value] if type(value) is str else []
    return [text for item in items for text in strings_in(item)]


@functools.lru_cache(maxsize=4096)
def is_label(key: object) -> bool:
    """Whether a key of this name holds something other than words, whatever its value."""
    return bool(_LABEL_KEY(str(key)))


def words_in(value: Any, key: str = "", is_all: bool = False) -> Iterator[str]:
    """The strings in `value` that read as something said.

    With `is_all`, the value is all that its message has, so that a single word counts too.
    """
    if type(value) is str and value.startswith(("{", "[")):
        value = from_text(value, value)
    if type(value) is str:
        if value.strip() and (is_all or _SPEECH_KEY(key) or _PROSE(value[:400])):
            yield value
    elif type(value) is dict:
        for name, item in value.items():
            if not is_label(name):
                yield from words_in(item, str(name), is_all)
    elif type(value) is list:
        for item in value:
            yield from words_in(item, key, is_all)


def turns_in(value: Any) -> bool:
    """Whether a column or a leftover key holds messages."""
    if type(value) is dict:
        return any(map(turns_in, value.values()))
    return type(value) is list and holds_turns(value)


def is_turn(key: object, value: Any) -> bool:
    """Whether a column is text with a turn's name, such as `question` or `system_prompt`."""
    return type(value) is str and bool(value.strip() and _TURN_COLUMN(str(key)))
