"""Reads the messages and events of `autogen_agentchat`, which a run gives."""

from collections.abc import Callable, Collection
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    HumanMessage,
    Message,
    Part,
    ReadContext,
    Reasoning,
    ServerToolCall,
    ServerToolResult,
    Text,
)
from dragoman.toolkit import Fields, extras_for, to_text, usual_role

from ..common import read_time
from . import blocks
from .blocks import AFTER, BEFORE, CALLS, RESULTS, Block
from .chunks import CHUNK, ChunkDecoder
from .copies import COPIES, Originals
from .detect import MODEL_TYPES
from .messages import read_model_message
from .subruns import Subruns


class Thread:
    """Reads a run's messages in order. Each call and result is read once, though stored twice."""

    def __init__(self, context: ReadContext, humans: Collection[str] = ()) -> None:
        # The events in which nothing new is said, by the number of messages before them.
        self._bookkeeping: dict[int, list[Block]] = {}
        self._originals = Originals()
        self._code: dict[str, Any] = {}
        self.unplaced: list[Block] = []
        """The events, and the remains of summaries, that no message keeps."""
        self._context = context
        self._messages: list[Message] = []
        self._humans = {"user", *humans}
        # By source, since the agents of a team may run at the same time.
        self._thoughts: dict[str, list[Fields]] = {}
        self._events: dict[str, list[Part]] = {}
        self._chunks: dict[str, list[Block]] = {}
        self._calls: dict[str, list[Any]] = {}
        self._results: dict[str, list[str]] = {}

    def read(self, items: list[Fields]) -> list[Message]:
        subruns = Subruns([str(item.data.get("source")) for item in items])
        own = [item for item in items if not subruns.takes(item.data)]
        subruns.report(self._context)
        for item in own:
            self.add(item)
        for count, events in self._bookkeeping.items() if self._messages else ():
            key, place = (AFTER, count - 1) if count else (BEFORE, 0)
            message = self._messages[place]
            extras = extras_for(self._context.format, message.extras, leftovers={key: events})
            self._messages[place] = attrs.evolve(message, extras=extras)
        if not self._messages:
            self.unplaced += self._bookkeeping.get(0, [])
        for source in dict.fromkeys([*self._thoughts, *self._events]):
            self._say(Fields({}, self._context), source, [])
        for chunks in self._chunks.values():  # No message follows these.
            (cut,) = ChunkDecoder.read(chunks, self._context)
            self._messages += cut.messages
        return self._messages

    def add(self, item: Fields) -> list[Message]:
        """Read the next item, and give the messages that it completes."""
        known, kind = len(self._messages), item.need("type", str)
        if kind in MODEL_TYPES:
            self._messages += read_model_message(item)
        else:
            source = item.need("source", str)
            if kind != CHUNK:
                self._chunks.pop(source, None)
            _READERS.get(kind, Thread._other)(self, item, source)
            self._originals.add(item.data)
        return self._messages[known:]

    def _keep(self, event: Block) -> None:
        self._bookkeeping.setdefault(len(self._messages), []).append(event)

    def _say(
        self, item: Fields, source: str, parts: list[Part], calls: bool = False, **hints: Any
    ) -> None:
        is_named_so = usual_role(source) == "user" and not item.data.get("models_usage")
        is_human = (source in self._humans or is_named_so) and not calls
        first = self._events.pop(source, [])
        for thought in self._thoughts.pop(source, ()):
            # Beside calls, a thought is the model's text.
            cls: Any = Text if calls else Reasoning
            first.append(cls(thought.need("content", str), extras=thought.extras(event=True)))
        usage = None if is_human else blocks.read_usage(item, "models_usage")
        name = None if source in ("user", "assistant") else source
        known: dict[str, Any] = {"name": name, "id": item.take("id", str)}
        known["time"] = read_time(item, "created_at")
        item.refuse_strays()
        known["extras"] = item.extras(chat=True, person=is_human and name is not None, **hints)
        parts = [*first, *parts]
        self._messages.append(
            HumanMessage(parts, **known) if is_human else AIMessage(parts, usage=usage, **known)
        )

    def _text(self, item: Fields, source: str) -> None:
        parts, kind = blocks.read_content(item), item.data["type"]
        is_list = type(item.data["content"]) is list
        if kind == "CodeGenerationEvent":
            self._code[source] = item.data.get("code_blocks")
        is_usual = kind in ("TextMessage", "MultiModalMessage")
        self._say(item, source, parts, list=is_list, type=None if is_usual else kind)

    def _request(self, item: Fields, source: str, key: str = "content") -> None:
        item.need(key, list)
        calls = blocks.read_calls(item, key)
        self._calls.setdefault(source, []).extend(map(_identity, item.data[key]))
        self._say(item, source, calls, calls=True)

    def _execution(self, item: Fields, source: str, key: str = "content") -> None:
        item.leave("source", source)
        results = blocks.read_results(item, key, chat=True)
        self._results[source] = [result.text for result in results]
        self._messages += results

    def _summary(self, item: Fields, source: str) -> None:
        """An agent's reply when it doesn't reflect: its last calls and results over again."""
        calls, results = item.take("tool_calls", list), item.take("results", list)
        made = self._calls.get(source, [])
        is_copy = not calls or made[-len(calls) :] == list(map(_identity, calls))
        if not is_copy:
            self._request(Fields({"tool_calls": calls}, item), source, "tool_calls")
            if results:
                self._execution(Fields({"results": results}, item), source, "results")
        self._calls.pop(source, None)
        text, given = item.need("content", str), self._results.pop(source, None)
        copies = self._originals.referred(item.data, "tool_calls", "results") if is_copy else {}
        if given is None or text != "\n".join(given):
            # The application has a `tool_call_summary_format`, and so words of its own.
            said = Fields(item.rest() | ({COPIES: copies} if copies else {}), item)
            kind = item.data["type"] if is_copy else None
            self._say(said, source, [Text(text)] if text else [], type=kind)
        elif is_copy:
            self._keep(item.data | copies | self._originals.referred(item.data, "content"))
        else:
            self.unplaced.append(item.rest())

    def _handoff(self, item: Fields, source: str) -> None:
        """Its context repeats the turn's other calls for the next agent."""
        passed = item.each("context")
        if self._calls.pop(source, None):
            copies = self._originals.referred(item.data, "context")
        else:
            copies = {"context": []} if "context" in item.data else {}
            self._messages += [message for each in passed for message in read_model_message(each)]
        # The hand-off tool's result is also the message's text.
        if item.data.get("content") in self._results.pop(source, ()):
            self._keep(item.data | copies | self._originals.referred(item.data, "content"))
        else:
            if copies.get("context"):
                item.leave("context", copies["context"])
            self._text(item, source)

    def _code_result(self, item: Fields, source: str) -> None:
        result = item.need("result", dict)
        part = ServerToolResult(result, name="code", is_error=bool(result.get("exit_code")))
        call = ServerToolCall("code", arguments={"code_blocks": self._code.pop(source, None) or []})
        self._say(item, source, [call, part], type="CodeExecutionEvent")

    def _thought(self, item: Fields, source: str) -> None:
        self._thoughts.setdefault(source, []).append(item)

    def _chunk(self, item: Fields, source: str) -> None:
        item.need("content", str)
        self._chunks.setdefault(source, []).append(item.data)

    def _prompt(self, item: Fields, source: str) -> None:
        self._humans.add(source)
        self._keep(item.data)

    def _note(self, item: Fields, source: str) -> None:
        self._keep(item.data)

    def _other(self, item: Fields, source: str) -> None:
        """A structured message, or a class of the application's own."""
        kind, content = item.data["type"], item.data.get("content")
        if kind.startswith("StructuredMessage"):
            text = to_text(item.need("content", object))
            self._say(item, source, [Text(text)], type=kind, parsed=True)
        elif type(content) is str and not kind.endswith("Event"):
            self._text(item, source)
        else:
            self._events.setdefault(source, []).append(item.unknown(event=True))


def _identity(call: Any) -> Any:
    return [call.get(key) for key in ("name", "arguments")] if type(call) is dict else call


_READERS: dict[str, Callable[[Thread, Fields, str], None]] = {
    "TextMessage": Thread._text,
    "MultiModalMessage": Thread._text,
    "StopMessage": Thread._text,
    "HandoffMessage": Thread._handoff,
    "ToolCallSummaryMessage": Thread._summary,
    CALLS: Thread._request,
    RESULTS: Thread._execution,
    "ThoughtEvent": Thread._thought,
    CHUNK: Thread._chunk,
    "CodeGenerationEvent": Thread._text,
    "CodeExecutionEvent": Thread._code_result,
    "UserInputRequestedEvent": Thread._prompt,
    "SelectSpeakerEvent": Thread._note,
    "SelectorEvent": Thread._note,
}
