"""Reads an agent's streamed events, or the output that ends them, as the runs that they tell.

Dumped events have no tag, so each is known by its fields.
"""

from collections.abc import Iterator
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Message,
    ReadContext,
    Reasoning,
    SystemMessage,
    Text,
    ToolCall,
    ToolMessage,
)
from dragoman.toolkit import Decoder, Event, Fields, PartEnd, derived_extras

from ..common import Echo
from ..common.repeats import merge_repeats
from .blocks import read_blocks
from .detect import is_event
from .messages import read_message
from .objects import holds_bytes


def read_stream(data: Any, context: ReadContext) -> Iterator[Conversation]:
    """Runs are one conversation only if the later one's input repeats the earlier one."""
    run = _Run(context)
    for event in context.each(data):
        if event.data.get("role") is not None:
            event.fail("expected an agent's event; convert messages on their own", "role")
        if is_event(event.data) and run.ends_before(event):
            yield run.conversation()
            run = _Run(context)
        run.read(event)
    yield run.conversation()


class EventDecoder(Decoder):
    """Passes on the deltas, and then whatever else the run learns of."""

    runs_tools = True

    def __init__(self, context: ReadContext) -> None:
        super().__init__(context)
        self._echo = Echo()
        self._run = _Run(context)
        self._calls: list[Fields] = []

    def decode(self, event: Fields) -> Iterator[Event]:
        if _is_delta(event.data):
            yield from self._echo.start(AIMessage(name=event.take("current_agent_name", str)))
            yield from self._echo.add(Reasoning(event.take("thinking_delta", str) or ""))
            yield from self._echo.add(Text(event.take("delta", str) or ""))
            self._calls = event.each("tool_calls")
            return
        known = len(self._run.messages)
        self._run.read(event)
        if event.data.get("input") is None:  # An input is history, and no part of the reply.
            for message in self._run.messages[known:]:
                self._calls = []
                yield from self._echo.end(message)

    def close(self) -> Iterator[Event]:
        return (PartEnd(object(), _call(item)) for item in self._calls)

    def conversation(self, messages: list[Message]) -> Conversation:
        return (
            Conversation([*self._run.messages, *messages[-1:]])
            if self._echo.is_open
            else self._run.conversation()
        )


def _is_delta(data: dict[str, Any]) -> bool:
    return type(data.get("response")) is str and is_event(data)


class _Run:
    def __init__(self, context: ReadContext) -> None:
        self.messages: list[Message] = []
        self._left: list[dict[str, Any]] = []
        self._own_events: list[Any] = []
        self._holds_bytes = False
        self._waiting: dict[str | None, list[ToolCall]] = {}  # By the id that events have.
        self._context = context
        self._system: list[Message] = []
        self._deltas: list[Any] = []
        self._turn: int | None = None  # The model's turn that tool events now belong to.
        self._turn_ids: set[str | None] = set()
        self._ids: set[str | None] = set()
        self._last_response: Any = None
        self._has_input = False
        self._question: str | None = None
        self._is_answered = False
        self._is_stopped = False

    def conversation(self) -> Conversation:
        self.end_stream()
        aside = merge_repeats([*self._left, {"events": self._own_events or None}])
        return Conversation(self.messages, extras=derived_extras(self._context, aside))

    def ends_before(self, event: Fields) -> bool:
        if event.data.get("input") is None:
            return self._is_answered and not self._repeats_answer(event)
        self.end_stream()
        items = event.each("input")
        start = self._new_from(items)
        return bool(self.messages) and start < len(items) and not self._is_history(items[:start])

    def _repeats_answer(self, event: Fields) -> bool:
        """The event that stops a run has its last output again, as has the awaited handler."""
        result = event.data.get("result")
        output = result if type(result) is dict else event.data
        may_repeat = self._has_input or (output is result and not self._is_stopped)
        response = output.get("response")
        return may_repeat and response is not None and response == self._last_response

    def _new_from(self, items: list[Fields]) -> int:
        """Where an input's next question starts. Within a run there is none, so at its end."""
        start = len(items)
        while start and items[start - 1].data.get("role") == "user":
            start -= 1
        if start < len(items) and (last := self._last()):
            text = read_message(items[-1]).text
            is_known = isinstance(last, HumanMessage) and last.text == text
            if is_known or (isinstance(last, ToolMessage) and text.startswith("Observation:")):
                return len(items)
        return start

    def _is_history(self, items: list[Fields]) -> bool:
        """Memories forget their oldest turns, so only the latest exchange is compared."""
        last, roles = self._last(), [item.data.get("role") for item in items]
        if last is None or not roles or roles[-1] == "system":
            return False
        asked = [item for item, role in zip(items, roles, strict=True) if role == "user"]
        if asked and self._question not in (None, read_message(asked[-1]).text):
            return False
        # A ReAct agent's memory has its thoughts before the answer.
        return read_message(items[-1]).text.strip().endswith(last.text.strip())

    def _last(self) -> Message | None:
        return next((m for m in reversed(self.messages) if not isinstance(m, SystemMessage)), None)

    def read(self, event: Fields) -> None:
        data = event.data
        if not is_event(data):  # The application's own.
            self._own_events.append(data)
            return
        if data.get("input") is not None:
            self._input(event)
        elif data.get("tool_id") is not None:
            self._tool_event(event)
        elif _is_delta(data):
            self._deltas.append(data)
            event.ignore("delta", "thinking_delta", "response", "tool_calls")
        else:
            output = event if data.get("current_agent_name") is not None else event.child("result")
            if not (self._is_answered and self._repeats_answer(event)):
                self._output(output)
            self._is_stopped = output is not event
            output.ignore("response", "tool_calls", "retry_messages", "current_agent_name")
        event.ignore("current_agent_name")
        self._left.append({key: value for key, value in event.rest().items() if value})

    def end_stream(self) -> None:
        """Deltas that no output follows are all there is of their turn."""
        if self._deltas:
            (cut,) = EventDecoder.read(self._deltas, self._context)
            self._add_turn(cut.messages[-1])

    def _input(self, event: Fields) -> None:
        """Each input repeats the history. New are a hand-off's prompt and a next question."""
        items = event.each("input")
        asked = [read_message(item) for item in items[self._new_from(items) :]]
        if not self._has_input and not self.messages:
            self.messages = [read_message(item) for item in items]
            self._system = [m for m in self.messages if isinstance(m, SystemMessage)]
        else:
            system = [read_message(item) for item in items if item.data.get("role") == "system"]
            self.messages += [message for message in system if message not in self._system]
            self._system = system
            self.messages += asked
        if asked:
            self._question, self._ids = asked[-1].text, set()
        self._has_input, self._turn, self._last_response = True, None, None
        self._is_answered = False

    def _output(self, event: Fields) -> None:
        turn = read_message(event.one("response"))
        self._holds_bytes = holds_bytes(event.data["response"])
        turn = attrs.evolve(turn, name=turn.name or event.take("current_agent_name", str))
        own = {part.id for part in turn.parts if isinstance(part, ToolCall)}
        listed = event.each("tool_calls")
        new = [item for item in listed if item.need("tool_id", str) not in own]
        new = [item for item in new if item.data["tool_id"] not in self._ids]
        if self._has_input or own or "Action Input:" in turn.text:
            # A ReAct agent's calls are prose in its response, and data only here.
            turn = attrs.evolve(turn, parts=(*turn.parts, *map(_call, new)))
        else:
            self._recall(new, turn.name)
        self._add_turn(turn)
        self._last_response = event.data["response"]
        retries = map(read_message, event.each("retry_messages"))
        self.messages += [m for m in retries if isinstance(m, HumanMessage) or m.text != turn.text]
        has_calls = any(isinstance(part, ToolCall) for part in turn.parts)
        self._is_answered = not has_calls and not event.data.get("retry_messages")

    def _recall(self, items: list[Fields], agent: str | None) -> None:
        """A run's last output lists the run's calls, and names only the agent that ended it."""
        passed = [i for i, item in enumerate(items) if item.data.get("tool_name") == "handoff"]
        for place, item in enumerate(items):
            name = None if passed and place <= passed[-1] else agent
            self._add_turn(AIMessage(_call(item), name=name))
            if item.data.get("tool_output") is not None:
                self.messages.append(self._result(item))
        if any(item.data.get("tool_output") is None for item in items):
            problem = (
                "an output that was dumped, or that a `return_direct` tool gave, has the run's "
                "calls but not their results; convert the events or the memory"
            )
            self._context.note("problem", "content-missing", problem)

    def _tool_event(self, event: Fields) -> None:
        self.end_stream()
        call = _call(event)
        if self._turn is None:
            self._add_turn(AIMessage())
        assert self._turn is not None
        if call.id not in self._turn_ids:
            turn = self.messages[self._turn]
            self.messages[self._turn] = attrs.evolve(turn, parts=(*turn.parts, call))
            self._turn_ids.add(call.id)
            self._ids.add(call.id)
        if event.data.get("tool_output") is not None:
            self.messages.append(self._result(event))

    def _add_turn(self, turn: Message) -> None:
        self._deltas = []
        self._turn = len(self.messages)
        self._turn_ids = {part.id for part in turn.parts if isinstance(part, ToolCall)}
        self._ids |= self._turn_ids
        self._waiting = {}
        parts = [self._wait_for(p) if isinstance(p, ToolCall) else p for p in turn.parts]
        self.messages.append(turn if parts == list(turn.parts) else attrs.evolve(turn, parts=parts))

    def _wait_for(self, call: ToolCall) -> ToolCall:
        """Some plugins use the tool's name as the id, and results come in any order."""
        sharing = self._waiting.setdefault(call.id, [])
        if sharing and call.id:
            call = attrs.evolve(call, id=f"{call.id}_{len(sharing) + 1}")
        sharing.append(call)
        return call

    def _result(self, event: Fields) -> ToolMessage:
        id, arguments = event.data["tool_id"], event.data.get("tool_kwargs")
        if calls := self._waiting.get(id):
            alike = (index for index, call in enumerate(calls) if call.arguments == arguments)
            id = calls.pop(next(alike, 0)).id
        return _result(event, id, self._holds_bytes)


def _call(item: Fields) -> ToolCall:
    name, id = item.need("tool_name", str), item.need("tool_id", str)
    return ToolCall(name, id=id, arguments=item.take("tool_kwargs", dict))


def _result(event: Fields, id: str, was_bytes: bool) -> ToolMessage:
    output = event.one("tool_output")
    parts = read_blocks(output, {}, was_bytes)
    name, is_error = output.take("tool_name", str), bool(output.take("is_error", bool))
    output.ignore("raw_input")
    result = ToolMessage(parts, name=name, tool_call_id=id, is_error=is_error)
    if output.data.get("raw_output") == result.text:
        output.ignore("raw_output")
    return attrs.evolve(result, extras=output.extras(output.rest()))
