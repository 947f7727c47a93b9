"""Contents, both ways. One content may be several messages, since each result is a message.

The hints that put a history together again as it was:

    role     the role as it was spelt, where the writer would give another
    joined   this message shared a content with the one before
    apart    this result began a content
    cuts     this turn was spread over several contents, which began at these parts
    size     how many parts those contents had in all
    lone     `parts` was one part, and no list
    bare     on a text: it was a string, and no object
    beside   on a text: it was the transcript in the part before
"""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    HumanMessage,
    Message,
    Part,
    SystemMessage,
    Text,
    ToolCall,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import Fields, answered_calls, extras_for, hints_of, usual_role

from .blocks import Block, kind_of, read_block, write_block
from .chunks import join_chunks, split_chunks, stand_apart
from .results import is_result, read_result, result_part
from .spelling import Spelling, both
from .usual import write_usual

_CLASSES: dict[str, type[Message]] = {
    "user": HumanMessage,
    "model": AIMessage,
    # The service takes none of these, but older SDKs and other people's code write them.
    "function": HumanMessage,
    "tool": HumanMessage,
    "assistant": AIMessage,
    "system": SystemMessage,
}
_ROLES = {"assistant": "model", "tool": "user"}
# A result's extras are those of its part. Where it begins a content, that one's are nested here.
_OUTER = "(content)"


def read_content(
    content: Fields, owner: Fields | None = None, *, role: str = "user", **hints: Any
) -> list[Message]:
    """The messages in a content, at least one. `role` stands in where it has none.

    The first gets `hints`, and the extras of `owner`: an envelope whose `child` the content is.
    """
    format, spelt = content.context.format, content.data.get("role")
    role = content.word("role", _CLASSES) if spelt else content.take("role", str) or role
    hints["lone"] = type(content.data.get("parts")) in (dict, str)
    runs = read_parts(content)
    content.refuse_strays()
    messages: list[Message] = []
    for run in runs or [[]]:
        if isinstance(run, ToolMessage):
            cls: type[Message] = ToolMessage
        elif role != "model" and any(type(part) is ToolCall for part in run):
            cls = AIMessage
        else:
            cls = _CLASSES.get(usual_role(role) or role, Message)
        usual = "model" if cls is AIMessage else "user"
        known = {"joined": True} if messages else hints | {"apart": cls is ToolMessage}
        given = {"role": None if spelt == usual else spelt or "", **known}
        own = {key: hint for key, hint in given.items() if hint is not None and hint is not False}
        kept = {} if messages else (owner or content).extras()
        if isinstance(run, ToolMessage):
            extras = extras_for(format, run.extras, hints=own, inner={_OUTER: kept})
            messages.append(attrs.evolve(run, extras=extras))
            continue
        extras = extras_for(format, kept, hints=own)
        if cls is Message:
            messages.append(Message(run, role=role, extras=extras))
        else:
            parts = join_chunks(run, format) if cls is AIMessage else run
            messages.append(cls(parts, extras=extras))  # type: ignore[call-arg]
    return messages


def read_parts(content: Fields) -> list[list[Part] | ToolMessage]:
    """A content's results, and the runs of other parts around them."""
    given = content.take("parts", object)
    if given is None:
        content.absent(parts=[])
        return []
    if type(given) not in (list, dict, str):
        content.fail("expected a list of parts", "parts")
    is_list = type(given) is list
    runs: list[list[Part] | ToolMessage] = []
    for index, item in enumerate(given if isinstance(given, list) else [given]):
        if type(item) is str:
            bare = extras_for(content.context.format, hints={"bare": True})
            parts: list[Part] = [Text(item, extras=bare)]
        elif is_result((block := Fields(item, content, "parts", index if is_list else None)).data):
            runs.append(read_result(block))
            continue
        else:
            parts = _with_transcript(block)
        if runs and isinstance(runs[-1], list):
            runs[-1] += parts
        else:
            runs.append(parts)
    return runs


def _with_transcript(block: Fields) -> list[Part]:
    """A part, and as text the transcript that a part of media may have."""
    if len(block.data) == 1 or kind_of(block.data) not in ("inlineData", "fileData"):
        return [read_block(block)]
    key = Spelling().find(block, "audioTranscription")
    if type(given := block.data.get(key)) is not dict or not given.get("text"):
        return [read_block(block)]
    text = read_block(Fields({key: block.take(key, dict)}, block))
    extras = extras_for(block.context.format, text.extras, hints={"beside": True})
    return [read_block(block), attrs.evolve(text, extras=extras)]


def read_contents(contents: Sequence[Fields | Message], format: str) -> list[Message]:
    """A history. The model's contents in a row are one turn, as a chat stores each chunk apart.

    A content that has been read already stands there as its message.
    """
    messages: list[Message] = []
    more: dict[int, list[Message]] = {}
    last: Part | None = None  # The end of the model's turn, if more may follow.
    has_calls = False
    for content in contents:
        found = _read_listed(content) if isinstance(content, Fields) else [content]
        first = found[0]
        if type(first) is not AIMessage or first.extras or len(found) > 1 or not first.parts:
            messages += found
            last = None
            continue
        if last and (has_calls or not stand_apart(last, first.parts[0])):
            more.setdefault(len(messages) - 1, []).append(first)
        else:
            messages.append(first)
            has_calls = False
        last, has_calls = first.parts[-1], has_calls or ToolCall in map(type, first.parts)
    for index, later in more.items():
        turns = [messages[index], *later]
        *cuts, size = accumulate(_size(turn, format) for turn in turns)
        parts = join_chunks([part for turn in turns for part in turn.parts], format)
        extras = extras_for(format, hints={"cuts": cuts, "size": size})
        messages[index] = AIMessage(parts, extras=extras)
    return messages


def _size(turn: Message, format: str) -> int:
    """How many of Gemini's parts this turn was read from."""
    own = [part for part in turn.parts if not hints_of(part, format).get("beside")]
    return sum(len(split_chunks(part, format)) for part in own)


def _read_listed(content: Fields) -> list[Message]:
    if not content.data.get("role"):
        content.need("parts", object)
    return read_content(content)


def write_contents(
    messages: Sequence[Message],
    context: WriteContext,
    envelope: Callable[[Message, Block], Block] | None = None,
    *,
    wrapper: str = "output",
) -> list[Block]:
    """The contents for a history, with results in a row as one.

    `envelope` puts each in its owner, given its first message. `wrapper` is as in `write_result`.
    """
    names: dict[int, str] | None = None
    written: list[Block] = []
    for role, group in _grouped(messages, context, has_envelopes=bool(envelope)):
        is_alone = len(group) == 1 and role and not envelope
        if is_alone and (usual := write_usual(group[0], context, wrapper)):
            written.append({"role": role, "parts": [usual]})
            continue
        content: Block = {"role": role, "parts": []} if role else {"parts": []}
        parts = content["parts"]
        outer = envelope(group[0], content) if envelope else content
        for message in group:
            if isinstance(message, ToolMessage):
                if names is None:
                    names = _missing_names(messages, context)
                part = result_part(message, names.get(id(message), message.name), context, wrapper)
                parts.append(part)
            else:
                parts += write_parts(message, context)
        written += _restored(group, outer, content, context)
    return written


def _grouped(
    messages: Sequence[Message], context: WriteContext, *, has_envelopes: bool
) -> list[tuple[str, list[Message]]]:
    """Each content's role and messages."""
    groups: list[tuple[str, list[Message]]] = []
    after_result = False
    for message in messages:
        role = _ROLES.get(message.role, message.role)
        is_tool = isinstance(message, ToolMessage)
        joins = is_tool and after_result
        if context.format in message.extras:
            hints = context.hints(message)
            if context.checking:
                role = hints.get("role", role)
            if hints.get("joined") and (context.checking or not is_tool):
                joins = context.native and bool(groups) and groups[-1][0] == role
            elif hints.get("apart") and (context.checking or has_envelopes):
                joins = False
        if joins:
            groups[-1][1].append(message)
        else:
            groups.append((role, [message]))
        after_result = is_tool
    return groups


def _restored(
    group: list[Message], outer: Block, content: Block, context: WriteContext
) -> list[Block]:
    parts, hints = content["parts"], context.hints(group[0])
    if hints.get("lone") and len(parts) == 1 and is_verbatim(context):
        content["parts"] = parts[0]
    results = (part for part in parts if type(part) is dict and is_result(part))
    for message in group:
        if not isinstance(message, ToolMessage):
            # A result that was made the user's text has a part's extras, which don't belong here.
            if "wrapper" not in context.hints(message):
                context.restore(message, outer)
        elif message.extras:
            part = next(results)
            part[_OUTER] = outer
            outer = context.restore(message, part).pop(_OUTER)
        else:
            next(results)
    cuts = [cut for cut in hints.get("cuts", ()) if cut < len(parts)] if context.native else []
    if not cuts or hints.get("size", len(parts)) != len(parts):
        return [outer]
    return [{**outer, "parts": parts[a:b]} for a, b in zip([0, *cuts], [*cuts, None], strict=True)]


def _missing_names(messages: Sequence[Message], context: WriteContext) -> dict[int, str]:
    """A result needs its tool's name, which one that was made by hand may leave to its call."""
    unnamed = [
        index
        for index, message in enumerate(messages)
        if isinstance(message, ToolMessage)
        and not message.name
        and not (context.checking and context.hints(message).get("no_name"))
    ]
    calls = answered_calls(messages) if unnamed else {}
    return {id(messages[index]): calls[index].name for index in unnamed if index in calls}


def write_parts(message: Message, context: WriteContext) -> list[Any]:
    context.take(message)
    parts: list[Any] = []
    for part in message.parts:
        if (block := write_block(part, context)) is None:
            continue
        if context.hints(part).get("beside") and parts and _is_bare_media(parts[-1]):
            parts[-1] |= block
            continue
        if not (part.extras and context.checking):
            parts.append(block)
            continue
        for chunk in split_chunks(part, context.format):
            own: Any = block if chunk is part else write_block(chunk, context)
            is_bare = context.hints(chunk).get("bare") and is_verbatim(context)
            parts.append(own["text"] if is_bare else own)
    return parts


def _is_bare_media(block: Any) -> bool:
    is_media = type(block) is dict and kind_of(block) in ("inlineData", "fileData")
    return is_media and not any(map(block.get, both("audioTranscription")))


def is_verbatim(context: WriteContext) -> bool:
    """Whether to keep spellings that the REST service or an older SDK takes, but not this SDK."""
    return context.checking and not context.objects
