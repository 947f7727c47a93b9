"""Media, which a record lists beside its turns and marks in their text with placeholders."""

import re
from collections import deque
from typing import Any

from dragoman import Media, Message, Part, Refusal, Text, Unknown, WriteContext
from dragoman.toolkit import Fields, media_from_url, media_url, message_class

from ..common.data_sets import takes_media
from .detect import MEDIA_KEYS

_PLACEHOLDER = re.compile("(<image>|<video>|<audio>)")


class MediaReader:
    """Hands out a record's media in the order of its placeholders."""

    def __init__(self, record: Fields) -> None:
        self._waiting: dict[str, deque[tuple[Any, Fields, str, int]]] = {}
        self._context = record.context
        self._unfilled: list[str] = []
        self.keys: dict[str, str] = {}
        self.single: list[str] = []
        for key, kind in MEDIA_KEYS.items():
            value = record.data.get(key)
            if not value or f"<{kind}>" in self._waiting or type(value) not in (list, str, dict):
                continue
            record.ignore(key)
            items = value if type(value) is list else [value]
            self._waiting[f"<{kind}>"] = deque((v, record, key, i) for i, v in enumerate(items))
            self.keys |= {kind: key} if key == kind else {}
            self.single += [] if type(value) is list else [kind]

    def parts(self, text: str) -> list[Part]:
        if not self._waiting:
            return [Text(text)] if text else []
        parts: list[Part] = []
        pieces: list[str] = []
        for piece in _PLACEHOLDER.split(text):
            if self._waiting.get(piece):
                parts += [Text(said)] if (said := "".join(pieces)) else []
                parts.append(_read_media(*self._waiting[piece].popleft()))
                pieces = []
            else:
                self._unfilled += [piece] if piece in self._waiting else []
                pieces.append(piece)
        return [*parts, Text(said)] if (said := "".join(pieces)) else parts

    def unplaced(self) -> list[Part]:
        """What no placeholder stood for. Call it once, after all turns."""
        left = [entry for entries in self._waiting.values() for entry in entries]
        if left or self._unfilled:
            text = f"{len(left)} media have no placeholder, and {len(self._unfilled)} the reverse"
            value = {"media": [entry[0] for entry in left], "placeholders": self._unfilled}
            self._context.note("problem", "media-mismatch", text, value)
        return [_read_media(*entry, unplaced=True) for entry in left]


def _read_media(item: Any, record: Fields, key: str, index: int, unplaced: bool = False) -> Part:
    kind = MEDIA_KEYS[key]
    blank = Fields({}, record, key, index)
    if type(item) is str:
        return media_from_url(item, kind, extras=blank.extras(unplaced=unplaced))
    if type(item) is dict and type(item.get("bytes") or item.get("path")) is str:
        stored = Fields(item, record, key, index)  # As Hugging Face's data sets store a file.
        data, path = stored.take("bytes", str), stored.take("path", str)
        place: Any = {"data": data, "filename": path} if data else {"url": path}
        return Media(kind, **place, extras=stored.extras(stored=True, unplaced=unplaced))
    if type(item) is not list:
        blank.fail("expected a path, a URL, an object with bytes or path, or a list of frames")
    extras = blank.extras(kind=kind, unplaced=unplaced)
    return Unknown(record.context.format, data=item, extras=extras)


def _joined(message: Message, texts: list[Part]) -> str:
    """Some of a message's texts, joined as all of them are in `Message.text`."""
    return message_class(message.role)(texts, role=message.role).text


class MediaWriter:
    """Writes messages as text with placeholders, and collects what they stand for."""

    def __init__(self, context: WriteContext) -> None:
        self._context = context
        self._placed: dict[str, list[Any]] = {}
        self._unplaced: dict[str, list[Any]] = {}
        self._doubtful: list[Text | Refusal] = []

    def text(self, message: Message) -> str:
        context, pieces = self._context, []
        run: list[Part] = []
        context.take(message)
        for part in message.parts:
            if isinstance(part, Text | Refusal):
                context.take(part)
                run.append(part)
                self._doubtful += [part] if "<" in part.text else []
            elif isinstance(part, Media) and takes_media(part):
                pieces += [_joined(message, run), self._add(part, part.kind, self._item(part))]
                run = []
            elif isinstance(part, Unknown) and (kind := context.hints(part).get("kind")):
                pieces += [_joined(message, run), self._add(part, kind, part.data)]
                run = []
        return "".join([*pieces, _joined(message, run)])

    def _add(self, part: Part, kind: str, item: Any) -> str:
        self._context.take(part)
        is_unplaced = self._context.checking and self._context.hints(part).get("unplaced")
        (self._unplaced if is_unplaced else self._placed).setdefault(kind, []).append(item)
        return "" if is_unplaced else f"<{kind}>"

    def _item(self, media: Media) -> Any:
        context = self._context
        if context.hints(media).get("stored"):
            context.take(media, "filename")
            stored = {"bytes": media.data, "path": media.url or media.filename}
            return context.restore(media, {key: value for key, value in stored.items() if value})
        return media_url(media, context)

    def lists(self) -> dict[str, list[Any]]:
        """The media of each kind. Call it once, after all turns."""
        found = {
            kind: [*self._placed.get(kind, ()), *self._unplaced.get(kind, ())]
            for kind in self._placed | self._unplaced
        }
        for part in () if self._context.checking else self._doubtful:
            if any(f"<{kind}>" in part.text for kind in found):
                text = "this text holds a placeholder, and will be taken to stand for media"
                self._context.note("problem", "markup-in-text", text, part.text, at=part)
        return found
