"""Writes a history. All that stands between two responses makes one request."""

from collections.abc import Mapping, Sequence
from typing import Any

from dragoman import (
    AIMessage,
    Media,
    Message,
    Part,
    SystemMessage,
    Text,
    ToolMessage,
    Usage,
    WriteContext,
)
from dragoman.toolkit import called_names, text_of

from .blocks import Block, write_outcome, write_parts
from .content import is_feedback, write_content
from .read import ENCLOSING, FINISH_REASONS, NEXT, RETRIES
from .server_tools import linked

_FINISH_WORDS = {reason: word for word, reason in FINISH_REASONS.items()}


def write_messages(messages: Sequence[Message], context: WriteContext) -> list[Block]:
    history = _History()
    called = called_names(messages)
    for index, message in enumerate(messages):
        hints = context.hints(message)
        if isinstance(message, AIMessage):
            response = _write_response(message, context)
            history.close()
            history.written.append(response)
            if NEXT in response:
                history.open(response.pop(NEXT), "next_uninstructed" in hints)
                history.close()
            continue
        own, before, after = _sort_parts(message, context)
        if hints.get("part_kind") in RETRIES and not _is_as_read(hints, context):
            own, shown = _without_files(own, context)
            after = [*shown, *after]
        block = _write_request_part(message, own, called.get(index, ""), context)
        if ENCLOSING in block or history.request is None:
            history.open(block.pop(ENCLOSING, {}), "uninstructed" in hints)
        history.parts += before
        if "instructions" in hints and isinstance(message, SystemMessage):
            history.instructions = block["content"]
        else:
            history.parts += _write_loose(own, context) if "loose" in hints else [block]
        history.parts += after
    history.close()
    return history.written


class _History:
    def __init__(self) -> None:
        self.written: list[Block] = []
        self.request: Block | None = None
        self.parts: list[Block] = []
        self.instructions: str | None = None
        self._uninstructed = False

    def open(self, leftovers: Block, uninstructed: bool) -> None:
        self.close()
        self.request, self.parts, self._uninstructed = dict(leftovers), [], uninstructed

    def close(self) -> None:
        if self.request is None:
            return
        for index, receipt in self.request.pop("parts", ()):
            self.parts.insert(index, receipt)
        if self.instructions and not self._uninstructed:
            self.request["instructions"] = self.instructions
        self.written.append({"parts": self.parts, **self.request, "kind": "request"})
        self.request = None


def _sort_parts(
    message: Message, context: WriteContext
) -> tuple[list[Part], list[Block], list[Block]]:
    """The message's content, and the request's unknown parts that stood before and after it."""
    if not any(part.extras for part in message.parts):
        return list(message.parts), [], []
    places: dict[str | None, list[Part]] = {None: [], "before": [], "after": []}
    for part in message.parts:
        places[context.hints(part).get("beside")].append(part)
    before, after = write_parts(places["before"], context), write_parts(places["after"], context)
    return places[None], before, after


def _write_loose(parts: list[Part], context: WriteContext) -> list[Block]:
    """Speech is a request's part by itself. Whatever an edit has added is the user's prompt."""
    speech = [part for part in parts if "speech" in context.hints(part)]
    if speech and not isinstance(speech[0], Text):  # A sound can't stand without its transcript.
        speech = []
    blocks = write_parts(speech, context)
    if added := [part for part in parts if not any(part is spoken for spoken in speech)]:
        content = write_content(added, {}, context, is_result=False)
        blocks.append({"content": content, "part_kind": "user-prompt"})
    return blocks


def _is_as_read(hints: Mapping[str, Any], context: WriteContext) -> bool:
    """Whether this retry came with content that none can hold, and isn't to be mended."""
    return "misfit" in hints and context.checking


def _without_files(parts: list[Part], context: WriteContext) -> tuple[list[Part], list[Block]]:
    """Feedback on an answer is only text. Files that an edit has added follow it as a prompt."""
    files = write_content([p for p in parts if isinstance(p, Media)], {}, context, is_result=False)
    prompts = [{"content": files, "part_kind": "user-prompt"}] if files else []
    return [part for part in parts if not isinstance(part, Media)], prompts


def _write_request_part(
    message: Message, parts: list[Part], called: str, context: WriteContext
) -> Block:
    hints = context.hints(message)
    if "loose" in hints:
        return context.restore(message, {})
    if isinstance(message, SystemMessage):
        for part in parts:
            if isinstance(part, Text) and part.citations:
                context.omit(part, "citations")
        block = {"content": context.text(message), "part_kind": "system-prompt"}
        return context.restore(message, block)
    if isinstance(message, ToolMessage):
        return _write_result(message, parts, called, context)
    kind = hints.get("part_kind", "user-prompt")
    content = write_content(parts, hints, context, is_result=kind != "user-prompt")
    if kind in RETRIES and not (is_feedback(content) or _is_as_read(hints, context)):
        content = text_of(parts)
    return context.restore(message, {"content": content, "part_kind": kind})


def _write_result(
    result: ToolMessage, parts: list[Part], called: str, context: WriteContext
) -> Block:
    hints = context.hints(result)
    content = write_content(parts, hints, context, is_result=True)
    block = {"tool_name": result.name or called, "content": content, "part_kind": "tool-return"}
    context.take(result, "name")
    context.restore(result, linked(block, result.tool_call_id))
    if "retry" not in hints or not result.is_error:
        write_outcome(block, result.is_error)
    elif is_feedback(content) or _is_as_read(hints, context):
        block["part_kind"] = "retry-prompt"
    else:  # What Pydantic AI loads a tool's retry as, which holds files and data too.
        block["outcome"] = "retried"
    return block


def _write_response(message: AIMessage, context: WriteContext) -> Block:
    response: Block = {"parts": write_parts(message.parts, context), "kind": "response"}
    if message.usage is not None:
        response["usage"] = _write_usage(message.usage, context)
    if message.model:
        response["model_name"] = message.model
    if message.finish_reason in _FINISH_WORDS:
        response["finish_reason"] = _FINISH_WORDS[message.finish_reason]
    else:
        context.omit(message, "finish_reason")
    return context.restore(message, response)


def _write_usage(usage: Usage, context: WriteContext) -> Block:
    is_old = "old_names" in context.hints(usage)
    keys = ("request_tokens", "response_tokens") if is_old else ("input_tokens", "output_tokens")
    made = usage.output_tokens
    if made is not None:
        made = max(made - context.hints(usage).get("reasoning_apart", 0), 0)
    counts: Any = zip(keys, (usage.input_tokens, made), strict=True)
    return context.restore(usage, {key: count for key, count in counts if count is not None})
