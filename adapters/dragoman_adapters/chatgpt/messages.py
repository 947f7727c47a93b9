"""Reads a node's message. All that stands between two of the person's turns is one reply."""

from typing import Any

from dragoman import Media, Part, Reasoning, ServerToolCall, ServerToolResult, Text, Unknown
from dragoman.toolkit import Fields, from_text, one_of

from ..common.agent_logs import Reply, Thread, take_time
from .citations import with_citations

_THINKER = "a8km123"  # The tool under whose name o1's summary of its reasoning stands.
_FINISH_REASONS = {"stop": "stop", "max_tokens": "length", "content_filter": "content_filter"}
_POINTERS: dict[Any, Any] = {"image_asset_pointer": "image", "audio_asset_pointer": "audio"}
_FOR_THE_PAGE = "parent_id timestamp_ user_context_message_data initial_text finished_text".split()
_CONTEXT_KEYS = ("user_profile", "user_instructions", "model_set_context")


def read_message(message: Fields, thread: Thread) -> None:
    author, content, metadata = map(message.child, ("author", "content", "metadata"))
    role = one_of(author, "role", ("system", "user", "assistant", "tool"))
    kind, time = content.take("content_type", str) or "text", take_time(message, "create_time")
    recipient = message.take("recipient", str) or "all"
    message.ignore("weight", "end_turn", "update_time")
    metadata.ignore(*_FOR_THE_PAGE)
    if kind.endswith("_editable_context"):  # Custom instructions and memory.
        texts = [content.take(key, str) for key in _CONTEXT_KEYS]
        return thread.system([Text(text) for text in texts if text], time, message)
    if role in ("system", "user"):
        parts = _parts(content, kind)
        if role == "system" or metadata.take("is_visually_hidden_from_conversation", bool):
            return thread.system(parts, time, message)
        return thread.user([*parts, *_attachments(metadata, parts)], time, message)
    reply, id = thread.open_reply(time), message.take("id", str)
    if role == "tool":
        _add_result(reply, author.take("name", str), content, kind)
    elif recipient != "all":
        text = "\n".join(part.text for part in _parts(content, kind) if type(part) is Text)
        arguments = from_text(text)
        arguments = arguments if type(arguments) is dict else {"input": text}
        reply.parts.append(ServerToolCall(recipient, id=id, arguments=arguments))
    else:
        parts = _parts(content, kind)
        reply.parts += [with_citations(p.text, metadata) if type(p) is Text else p for p in parts]
        reply.id = id
        if reason := metadata.child("finish_details").take("type", str):
            reply.finish_reason = _FINISH_REASONS.get(reason, "other")
    reply.model = metadata.take("model_slug", str) or reply.model
    reply.aside.setdefault("nodes", []).append(message.rest())


def _parts(content: Fields, kind: str) -> list[Part]:
    if kind == "thoughts":
        thoughts = [(t.take("summary", str), t.take("content", str)) for t in content.each(kind)]
        return [Reasoning("\n".join(filter(None, thought))) for thought in thoughts]
    if kind == "reasoning_recap":  # A caption, such as "Thought for 4 seconds".
        return []
    if kind == "code":
        items: list[Any] = [content.take("text", str)]
    elif kind in ("text", "multimodal_text"):
        items = content.take("parts", list) or []
    else:
        content.rest()
        items = [content.data]
    return [_part(item, content, index) for index, item in enumerate(items) if item]


def _part(item: Any, content: Fields, index: int) -> Part:
    if type(item) is str:
        return Text(item)
    block = Fields(item, content, "parts", index)
    kind = block.take("content_type", str)
    if kind == "audio_transcription":
        return Text(block.need("text", str))
    if kind not in _POINTERS:
        return block.unknown()
    pointer = block.need("asset_pointer", str)
    return Media(_POINTERS[kind], file_id=pointer, extras=block.extras(block.rest()))


def _attachments(metadata: Fields, parts: list[Part]) -> list[Part]:
    """The uploaded files, but for the images that are among `parts` already."""
    shown = {str(part.file_id).rpartition("/")[2] for part in parts if type(part) is Media}
    return [
        Unknown(metadata.context.format, data=file.data)
        for file in metadata.each("attachments")
        if file.take("id", str) not in shown
    ]


def _add_result(reply: Reply, name: str | None, content: Fields, kind: str) -> None:
    """A result names no call. It is for the latest one of its tool, which may get several."""
    if kind in ("text", "multimodal_text", "code"):
        parts = _parts(content, kind)
        output: Any = "\n".join(part.text for part in parts if type(part) is Text)
        shown = [part for part in parts if type(part) is not Text]
    else:
        fields, shown = {key: value for key, value in content.rest().items() if value}, []
        is_text = fields.keys() in ({"text"}, {"result"})
        output = next(iter(fields.values())) if is_text else fields
    if name == _THINKER:
        reply.parts += [Reasoning(output)] if output and type(output) is str else []
        return
    tool = (name or "").partition(".")[0]
    calls = [
        p for p in reply.parts if type(p) is ServerToolCall and p.name.partition(".")[0] == tool
    ]
    id, failed = calls[-1].id if calls else None, kind == "system_error"
    reply.parts += [ServerToolResult(output, tool_call_id=id, name=name, is_error=failed), *shown]
