"""Reads a response, or the pieces of a streamed one, as the one turn that it holds."""

from collections.abc import Iterator
from typing import Any

from dragoman import AIMessage, Conversation, Part, ReadContext, Text, Usage
from dragoman.toolkit import Fields, derived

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


def read_response(data: Any, context: ReadContext) -> Conversation:
    return _read_pieces(context.each(data), context)


def read_streams(data: Any, context: ReadContext) -> Iterator[Conversation]:
    """Each response of a recording numbers its pieces from 0."""
    pieces = context.each(data)
    starts = [i for i, piece in enumerate(pieces) if not i or piece.data.get("sentence_id") == 0]
    for start, end in zip(starts, [*starts[1:], len(pieces)], strict=True):
        yield _read_pieces(pieces[start:end], context)


def _read_pieces(pieces: list[Fields], context: ReadContext) -> Conversation:
    """`pieces` are the service's bodies, or the `AIMessageChunk` objects made from them."""
    texts: list[str] = []
    called: list[Part] = []
    left: dict[str, Any] = {}
    id = reason = usage = error = None
    for piece in pieces:
        if piece.data.get("error_code"):
            error = piece.rest()
            continue
        if piece.data.get("_chunk"):
            texts.append(piece.take("_content", str) or "")
            if asked := piece.take("query_tokens_count", int):
                usage = Usage(asked, output_tokens=piece.take("_token_count", int))
        else:
            texts.append(_result(piece))
            usage = read_usage(piece.child("usage"), "prompt_tokens", "completion_tokens") or usage
        called += with_call(piece, [])
        id = piece.take("id", str) or id
        reason = piece.take("finish_reason", str) or reason
        if piece.take("is_truncated", bool):
            reason = "length"
        piece.ignore("object", "rbody", "sentence_id", "is_end")
        piece.ignore("_role", "_chunk", "_drop_in", "_to_dict_keys", "_token_count")
        left |= {key: value for key, value in piece.rest().items() if value}

    finish_reason = _FINISH_REASONS.get(reason, "other")
    if finish_reason == "other":
        left["finish_reason"] = reason
    text = "".join(texts)
    turn = AIMessage(
        [*called[:-1], *([Text(text)] if text else []), *called[-1:]],
        id=id,
        usage=usage,
        finish_reason="error" if error else finish_reason,
        extras=Fields(_message_fields(left), context).extras(left),
    )
    if error:
        context.note("problem", "stream-error", "the service reported an error", error, at=turn)
    elif pieces[-1].data.get("is_end") is False:
        problem = "the stream ends before a piece with is_end"
        context.note("problem", "stream-cut-off", problem, at=turn)
    return Conversation([turn], extras=derived(context))


def _result(piece: Fields) -> str:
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
