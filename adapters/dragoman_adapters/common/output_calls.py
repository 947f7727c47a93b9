"""Pydantic AI's call for structured output, where another format has recorded it."""

from collections.abc import Callable, Sequence

import attrs

from dragoman import (
    AIMessage,
    Conversation,
    Message,
    Part,
    Text,
    ToolCall,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import answered_calls, to_text

RECEIPT = "Final result processed."  # The framework's fixed reply, whatever the tool is named.


def with_output_as_answer(
    messages: Sequence[Message], evolve: Callable[..., Message] = attrs.evolve
) -> list[Message]:
    """The call that has the receipt becomes the answer, after its turn's other results."""
    outputs = _outputs(messages)
    called = set(map(id, outputs.values()))
    kept: list[Message] = []
    waiting: list[Message] = []
    for index, message in enumerate(messages):
        if index in outputs:
            continue
        if not isinstance(message, ToolMessage):
            kept += waiting
            waiting = []
        others = [part for part in message.parts if id(part) not in called]
        if len(others) == len(message.parts):
            kept.append(message)
            continue
        answer = [_as_text(part) for part in message.parts if id(part) in called]
        if any(isinstance(part, Text | ToolCall) for part in others):
            kept.append(evolve(message, parts=others))
            waiting = [AIMessage(answer, name=message.name)]
        else:
            kept.append(evolve(message, parts=others + answer))
    return kept + waiting


def output_as_answer(conversation: Conversation, context: WriteContext) -> Conversation:
    """A step for evaluators, so that a score doesn't depend on who saved the run.

    A request that offers the tool keeps its calls. The last one has no receipt there yet, so the
    same tool would be an answer in one turn and a call in the next.
    """
    messages = conversation.messages
    if context.checking or not (outputs := _outputs(messages)):
        return conversation
    if not {call.name for call in outputs.values()}.isdisjoint(t.name for t in conversation.tools):
        return conversation
    for index, call in outputs.items():
        text = f"the call of {call.name!r} gives structured output, and is written as the answer"
        context.note("change", "output-as-answer", text, [call, messages[index]], at=call)
        context.discard(call)
        context.discard(messages[index])
    return context.evolve(conversation, messages=with_output_as_answer(messages, context.evolve))


def _outputs(messages: Sequence[Message]) -> dict[int, ToolCall]:
    """The calls that have the receipt, by its place."""
    places = [i for i, m in enumerate(messages) if type(m) is ToolMessage and m.text == RECEIPT]
    calls = answered_calls(messages) if places else {}
    return {place: calls[place] for place in places if place in calls}


def _as_text(call: Part) -> Text:
    assert isinstance(call, ToolCall)
    return Text(call.raw_arguments or to_text(call.arguments))
