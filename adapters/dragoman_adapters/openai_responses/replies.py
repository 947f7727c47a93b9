"""Writes the model's turn as a stream. A response is what that stream's last event holds."""

import re
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from dragoman import (
    AIMessage,
    Conversation,
    Part,
    Reasoning,
    Refusal,
    ServerToolCall,
    ServerToolResult,
    Text,
    ToolCall,
    WriteContext,
)
from dragoman.toolkit import (
    Delta,
    Encoder,
    PartEnd,
    PartStart,
    StreamError,
    TurnEnd,
    TurnStart,
    leftovers_of,
)

from ..common import write_usage
from .blocks import write_block
from .builtin import add_outcome
from .content import write_content
from .kinds import BUILTIN_CALLS, CALL_TYPES, INCOMPLETE, Item
from .messages import ENVELOPE
from .reasoning import reasoning_item

_CAUSES = {reason: cause for cause, reason in INCOMPLETE.items()}
_CALLS = {
    "function_call": ("fc", "function_call_arguments"),
    "custom_tool_call": ("ctc", "custom_tool_call_input"),
}


def write_response(conversation: Conversation, context: WriteContext) -> Any:
    (turn,) = conversation.messages
    assert isinstance(turn, AIMessage)
    encoder = EventEncoder(context)
    events = [*encoder.turn_start(TurnStart(turn))]
    for index, part in enumerate(turn.parts):
        events += encoder.part_start(PartStart(index, part))
        events += encoder.part_end(PartEnd(index, part))
    return [*events, *encoder.turn_end(TurnEnd(turn))][-1]["response"]


class EventEncoder(Encoder):
    """An item stays open while more text, or a hosted tool's outcome, may join it."""

    one_part = True
    names_events = True
    names_issuers = True

    def __init__(self, context: WriteContext) -> None:
        super().__init__(context)
        self._head: Item = {}
        self._output: list[Item] = []
        self._item: Item = {}  # The open one.
        self._stem = ""  # What the open part's deltas are called, if it has any.
        self._place: Item = {}
        self._has_text = False
        self._count = 0

    def turn_start(self, event: TurnStart) -> Iterator[Item]:
        turn = event.turn
        self._head = {
            "id": turn.id or "resp_0",
            "object": "response",
            "created_at": int(turn.time.timestamp()) if turn.time else 0,
            "model": turn.model or "",
        }
        for kind in ("created", "in_progress"):
            yield self._event(kind, response=self._response("in_progress"))

    def part_start(self, event: PartStart) -> Iterator[Item]:
        part, context = event.part, self.context
        self._stem, self._has_text = "", False
        if isinstance(part, Text | Refusal):
            yield from self._start_block(part)
        elif isinstance(part, Reasoning):
            yield from self._open({"type": "reasoning", "id": self._id("rs", part), "summary": []})
            self._stem = "reasoning_summary_text"
            self._place["summary_index"] = 0
        elif isinstance(part, ToolCall) and context.hints(part).get("type") not in BUILTIN_CALLS:
            item = write_block(part, context) or {}
            prefix, stem = _CALLS[item["type"]]
            begun = {"id": self._id(prefix, part), "status": "in_progress"}
            yield from self._open(item | begun | {CALL_TYPES[item["type"]]: ""})
            self._stem = stem

    def delta(self, event: Delta) -> Iterator[Item]:
        if not (event.text and self._stem):
            return
        if self._stem == "reasoning_summary_text" and not self._has_text:
            part = {"type": "summary_text", "text": ""}
            yield self._event("reasoning_summary_part.added", **self._place, part=part)
        self._has_text = True
        yield self._text_event("delta", delta=event.text)

    def part_end(self, event: PartEnd) -> Iterator[Item]:
        part, context = event.part, self.context
        if isinstance(part, Text | Refusal):
            yield from self._end_block(part)
        elif isinstance(part, Reasoning):
            yield from self._end_reasoning(part)
        elif isinstance(part, ToolCall) and self._stem:
            yield from self._end_call(part)
        elif "outcome" in (hints := context.hints(part)):
            add_outcome(part, self._item, context)
        elif ("item" in hints or _is_hosted(part)) and (item := write_block(part, context)):
            yield from self._open(item)

    def turn_end(self, event: TurnEnd) -> Iterator[Item]:
        turn, context = event.turn, self.context
        yield from self._close()
        context.take(turn, "id", "model", "time", "usage")
        if turn.finish_reason != "other":
            context.take(turn, "finish_reason")
        status = "incomplete" if turn.finish_reason in _CAUSES else "completed"
        response = self._response("failed" if turn.finish_reason == "error" else status)
        if turn.finish_reason == "error":
            response["error"] = {"code": "server_error", "message": "The model failed."}
        elif turn.finish_reason in _CAUSES:
            response["incomplete_details"] = {"reason": _CAUSES[turn.finish_reason]}
        if turn.usage:
            response["usage"] = _usage(turn, context)
        yield self._event(response["status"], response=response)

    def error(self, event: StreamError) -> Iterator[Item]:
        """The SDK's type has the error's fields at the top, and its client raises for `error`."""
        error = {"code": "server_error", "message": event.message}
        failure = {"param": None, **error, "error": {"type": "server_error", **error}}
        yield self._event("", **failure) | {"type": "error"}
        if self._head:
            yield self._event("failed", response=self._response("failed") | {"error": error})

    def _start_block(self, part: Text | Refusal) -> Iterator[Item]:
        if self._item.get("type") != "message" or self.context.hints(part).get("opens"):
            own = leftovers_of(part, self.context.format, ENVELOPE)
            item = {"type": "message", "id": self._id("msg", part, ENVELOPE), "role": "assistant"}
            yield from self._open({**own, **item, "status": "in_progress", "content": []})
        self._place["content_index"] = len(self._item["content"])
        self._stem = "refusal" if isinstance(part, Refusal) else "output_text"
        empty = {"refusal": ""} if isinstance(part, Refusal) else {"text": "", "annotations": []}
        yield self._event("content_part.added", **self._place, part={"type": self._stem, **empty})

    def _end_block(self, part: Text | Refusal) -> Iterator[Item]:
        block = write_content(part, self.context, "output_text") or {}
        self._item |= block.pop(ENVELOPE, {}) | {"id": self._item["id"]}
        if isinstance(part, Text):
            block["annotations"] = block.get("annotations") or _annotations(part, self.context)
        for index, annotation in enumerate(block.get("annotations", ())):
            cited = {"annotation_index": index, "annotation": dict(annotation)}
            yield self._event("output_text.annotation.added", **self._place, **cited)
        self._item["content"].append(block)
        yield self._text_event("done", **{"text" if "text" in block else "refusal": part.text})
        yield self._event("content_part.done", **self._place, part=deepcopy(block))

    def _end_reasoning(self, part: Reasoning) -> Iterator[Item]:
        is_own = self.context.hints(part).get("type") == "reasoning"
        label = not is_own and part.signature is not None and part.signature.issuer != "openai"
        item = reasoning_item(part, self.context, label)
        if self._has_text:
            whole = {"type": "summary_text", "text": part.text}
            yield self._text_event("done", text=part.text)
            yield self._event("reasoning_summary_part.done", **self._place, part=whole)
        self._item |= item | {"id": self._item["id"]}
        yield from self._close()

    def _end_call(self, call: ToolCall) -> Iterator[Item]:
        item = write_block(call, self.context) or {}
        key = CALL_TYPES[item["type"]]
        text = self.context.arguments_text(call)
        item[key] = text if text or key == "input" else "{}"
        if call.signature and call.signature.issuer == "google":
            origin = {"thought_signature": self.context.signature(call)}
            item["provider_data"] = (item.get("provider_data") or {}) | origin
        if not self._has_text:
            yield from self.delta(Delta(None, item[key]))
        yield self._text_event("done", **{key: item[key]})
        self._item |= item | {"id": self._item["id"]}
        yield from self._close()

    def _open(self, item: Item) -> Iterator[Item]:
        yield from self._close()
        self._item = dict(item)
        self._place = {"item_id": item.get("id"), "output_index": len(self._output)}
        yield self._event("output_item.added", output_index=len(self._output), item=deepcopy(item))

    def _close(self) -> Iterator[Item]:
        item, self._item = self._item, {}
        if item:
            if item.get("status") == "in_progress":
                item["status"] = "completed"
            index = len(self._output)
            self._output.append(item)
            yield self._event("output_item.done", output_index=index, item=deepcopy(item))

    def _id(self, prefix: str, part: Part, *inside: str) -> Any:
        """The item's own id, or one made of the response's id and the item's place."""
        seed = re.sub("[^A-Za-z0-9]", "", self._head["id"])[-40:]
        made = f"{prefix}_{seed}_{len(self._output) + bool(self._item)}"
        return leftovers_of(part, self.context.format, *inside).get("id") or made

    def _response(self, status: str) -> Item:
        # The SDK's type requires an echo of these settings. These are their defaults.
        echo = {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
        return {**self._head, "status": status, "output": list(self._output), **echo}

    def _text_event(self, stage: str, **text: str) -> Item:
        event = self._event(f"{self._stem}.{stage}", **self._place, **text)
        if self._stem == "output_text":
            event["logprobs"] = []
        return event

    def _event(self, kind: str, **fields: Any) -> Item:
        self._count += 1
        return {"type": f"response.{kind}", "sequence_number": self._count - 1, **fields}


def _is_hosted(part: Part) -> bool:
    return isinstance(part, ToolCall | ServerToolCall | ServerToolResult)


def _annotations(text: Text, context: WriteContext) -> list[Item]:
    """Another format's sources that have an address. A quoted passage has no place."""
    if all(citation.url and not citation.text for citation in text.citations):
        context.take(text, "citations")
    return [
        {
            "type": "url_citation",
            "url": citation.url,
            "title": citation.title or "",
            "start_index": citation.start or 0,
            "end_index": len(text.text) if citation.end is None else citation.end,
        }
        for citation in text.citations
        if citation.url
    ]


def _usage(turn: Any, context: WriteContext) -> Item:
    """The SDK's type requires every count."""
    usage = write_usage(turn.usage, "input_tokens", "output_tokens", context)
    required = {
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    return usage | {key: zeros | usage.get(key, {}) for key, zeros in required.items()}
