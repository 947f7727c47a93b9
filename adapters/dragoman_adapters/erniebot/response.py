"""Reads a response, or the pieces of a streamed one, as the one turn that it holds."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, Literal

from dragoman import AIMessage, Conversation, ReadContext, Text, Usage
from dragoman.toolkit import (
    Decoder,
    Delta,
    Event,
    Fields,
    PartEnd,
    StreamError,
    TurnEnd,
    TurnStart,
    to_time,
)

from ..common import read_usage
from .turns import with_call

_FINISH_REASONS: dict[str | None, Any] = {
    None: None,
    "normal": "stop",
    "stop": "stop",
    "length": "length",
    "content_filter": "content_filter",
    "function_call": "tool_calls",
}
_TEXT = Text("")


class PieceDecoder(Decoder):
    """A piece is one of the service's bodies, or the `AIMessageChunk` that was made from one."""

    def __init__(self, context: ReadContext) -> None:
        super().__init__(context)
        self._left: dict[str, Any] = {}
        self._id: str | None = None
        self._reason: str | None = None
        self._usage: Usage | None = None
        self._has_started = False
        self._is_open = False

    @classmethod
    def read(cls, data: Any, context: ReadContext) -> Iterator[Conversation]:
        """Each response of a recording numbers its pieces from 0, and is a conversation."""
        pieces = [piece.data for piece in context.each(data)]
        starts = [i for i, piece in enumerate(pieces) if i and piece.get("sentence_id") == 0]
        for start, end in pairwise([0, *starts, len(pieces)]):
            yield from super().read(pieces[start:end] if starts else data, context)

    @staticmethod
    def stream_of(event: dict[str, Any]) -> str | None:
        return event["id"] if type(event.get("id")) is str else None

    def response_for(
        self, event: dict[str, Any], has_new_id: bool
    ) -> Literal["this", "next", "parallel"]:
        return "parallel" if has_new_id and event.get("sentence_id") == 0 else "this"

    def decode(self, piece: Fields) -> Iterator[Event]:
        if piece.data.get("error_code"):
            yield StreamError(str(piece.data.get("error_msg") or ""), piece.rest())
            return
        self._id = piece.take("id", str) or self._id
        if time := to_time(piece.data.get("created")):
            piece.ignore("created")
        if not self._has_started:
            self._has_started = True
            yield TurnStart(AIMessage(id=self._id, time=time))
        for part in with_call(piece, [Text(self._text(piece))]):
            if isinstance(part, Text):
                yield Delta("text", part.text, _TEXT)
            else:
                yield PartEnd(object(), part)
        self._reason = piece.take("finish_reason", str) or self._reason
        if piece.take("is_truncated", bool):
            self._reason = "length"
        self._is_open = piece.data.get("is_end") is False
        piece.ignore("object", "rbody", "sentence_id", "is_end")
        piece.ignore("_role", "_chunk", "_drop_in", "_to_dict_keys", "_token_count")
        self._left |= {key: value for key, value in piece.rest().items() if value}

    def close(self) -> Iterator[Event]:
        left, reason = self._left, _FINISH_REASONS.get(self._reason, "other")
        if reason == "other":
            left["finish_reason"] = self._reason
        extras = Fields(_message_fields(left), self.context).extras(left)
        turn = AIMessage(id=self._id, usage=self._usage, finish_reason=reason, extras=extras)
        yield TurnEnd(turn, is_cut=self._is_open)

    def _text(self, piece: Fields) -> str:
        """It also takes the counts, which each kind of piece keeps in its own way."""
        if piece.data.get("_chunk"):
            if asked := piece.take("query_tokens_count", int):
                self._usage = Usage(asked, output_tokens=piece.take("_token_count", int))
            return piece.take("_content", str) or ""
        usage = read_usage(piece.child("usage"), "prompt_tokens", "completion_tokens")
        self._usage = usage or self._usage
        if piece.data.get("function_call"):
            return piece.take("result", str) or ""
        return piece.need("result", str)


def _message_fields(left: dict[str, Any]) -> dict[str, Any]:
    """Take from `left` what a message has a key for, in the message's spelling."""
    fields: dict[str, Any] = {}
    if type(found := left.get("search_info")) is dict:
        del left["search_info"]
        renamed = {"search_results": "results"}
        fields["search_info"] = {renamed.get(key, key): value for key, value in found.items()}
    if type(plugins := left.get("plugin_metas")) is list:
        names = [plugin.get("pluginNameForModel") for plugin in plugins if type(plugin) is dict]
        fields["plugin_info"] = {"names": names}
    elif type(left.get("plugin_info")) is dict:
        fields["plugin_info"] = left.pop("plugin_info")
    return fields
