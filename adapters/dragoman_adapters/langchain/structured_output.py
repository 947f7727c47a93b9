"""Structured output by `ToolStrategy`, both ways.

It arrives as a call, but it is the model's answer and no tool is run. The agent itself replies, in
a `ToolMessage` right after the turn: with a receipt, or with feedback if it refuses the answer.
The call is read as JSON text that keeps its receipt among its extras, and feedback as a user turn.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import attrs

from dragoman import (
    AIMessage,
    HumanMessage,
    Message,
    Part,
    Text,
    ToolCall,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import extras_for, hints_of, leftovers_of, to_text

from .forms import WRAPPER, Entry
from .keys import hinted

_RECEIPT = "Returning structured response: "
_UNPARSED = "Error: Failed to parse structured output for tool "
_SEVERAL = "Error: Model incorrectly returned multiple structured responses "
_OPENINGS = (_RECEIPT, _UNPARSED, _SEVERAL)


class Signs(NamedTuple):
    """What a save shows beside its messages."""

    response: Any = None
    """The last state's `structured_response`."""
    replies: Collection[str | None] = ()
    """The ids of the results that an agent's model node gave, where no tool runs."""


class _Reply(NamedTuple):
    turn: int
    call: ToolCall
    place: int
    text: str
    is_last: bool
    """The model doesn't speak next."""


def may_have_answers(results: list[Entry], signs: Signs) -> bool:
    for entry in results:
        if type(text := entry.body.data.get("content")) is str and text.startswith(_OPENINGS):
            return True
    return signs.response is not None or bool(signs.replies)


def read_answers(messages: list[Message], entries: list[Entry], signs: Signs) -> list[Message]:
    if len(messages) != len(entries):
        return messages  # Results in blocks aren't an agent's.
    format = entries[0].body.context.format if entries else ""
    replies = list(_replies(messages, entries, format))
    last = max((i for i, m in enumerate(messages) if isinstance(m, AIMessage)), default=None)
    names = {
        reply.call.name
        for reply in replies
        if _says_so(reply)
        or (entries[reply.place].id in signs.replies)
        or (reply.turn == last and _is_response(reply.call, signs.response))
    }
    replies = [reply for reply in replies if reply.call.name in names]
    accepting = {r.text for r in replies if r.is_last and not r.text.startswith("Error: ")}
    read: list[Message | None] = list(messages)
    texts: dict[int, Part] = {}
    for turn, call, place, text, _ in replies:
        reply, entry, kept = messages[place], entries[place], {}
        if text in accepting or text.startswith(_RECEIPT):
            if place != turn + 1:
                continue  # The agent puts it first, and that is where it is written back.
            wrapper = leftovers_of(reply, format).get(WRAPPER)
            kept["receipt"] = {**entry.body.data, **({WRAPPER: wrapper} if wrapper else {})}
            read[place] = None
        else:
            feedback = HumanMessage(reply.parts, id=reply.id, extras=reply.extras)
            link = {"id": call.id, "name": reply.name}
            read[place] = hinted(feedback, format, feedback=link)
        answer = {"id": call.id, "name": call.name, "text": call.raw_arguments}
        hints = {"answer": answer, "receipt_wrapped": entry.wrapped}
        if text.startswith(_RECEIPT):  # It only repeats the answer, so no words are lost with it.
            hints["receipt_text"] = kept["receipt"].pop("content")
        extras = extras_for(format, call.extras, leftovers=kept, hints=hints)
        texts[id(call)] = Text(to_text(call.arguments), signature=call.signature, extras=extras)
    for turn in {reply.turn for reply in replies}:
        parts = [texts.get(id(part), part) for part in messages[turn].parts]
        read[turn] = hinted(attrs.evolve(messages[turn], parts=parts), format, answers=True)
    return [message for message in read if message is not None]


def _replies(messages: list[Message], entries: list[Entry], format: str) -> Iterator[_Reply]:
    """Each result of plain text, among those that directly follow their turn."""
    for turn, message in enumerate(messages):
        if not isinstance(message, AIMessage):
            continue
        end = turn + 1
        while end < len(messages) and entries[end].type == "tool":
            end += 1
        is_last = end == len(messages) or entries[end].kind != "ai"
        calls = {call.id: call for call in message.tool_calls if call.id}
        for place in range(turn + 1, end):
            data = entries[place].body.data
            call, text = calls.pop(data.get("tool_call_id") or "", None), data.get("content")
            if not call or type(text) is not str or data.get("status") == "error":
                continue
            if call.arguments is not None and "copies" in hints_of(call, format):
                yield _Reply(turn, call, place, text, is_last)


def _says_so(reply: _Reply) -> bool:
    """Whether the words are about this call. A real tool may pass on those of a sub-agent."""
    text, name, arguments = reply.text, reply.call.name, reply.call.arguments or {}
    if not text.startswith(_RECEIPT):
        is_several = text.startswith(_SEVERAL) and name in text
        return is_several or text.startswith(f"{_UNPARSED}'{name}'")

    def shows(key: str, value: Any = None) -> bool:
        spelt = repr(value) if type(value) in (str, int, bool) else ""
        return f"{key}={spelt}" in text or f"{key!r}: {spelt}" in text

    if reply.is_last:
        return not arguments or any(map(shows, arguments))
    return bool(arguments) and all(shows(*item) for item in arguments.items())


def _is_response(call: ToolCall, response: Any) -> bool:
    if type(response) is not dict:
        return False
    if response.get("lc") and type(path := response.get("id")) is list:
        return path[-1:] == [call.name]  # `dumps` keeps only the class and a repr.
    return _holds(response, call.arguments) and bool(call.arguments or not response)


def _holds(parsed: Any, given: Any) -> bool:
    """A schema may fill in defaults, and turn text into a number."""
    if type(parsed) is type(given) is dict:
        return all(key in parsed and _holds(parsed[key], given[key]) for key in given)
    if type(parsed) is type(given) is list:
        return len(parsed) == len(given) and all(map(_holds, parsed, given))
    return bool(parsed == given) or str(parsed) == str(given)


def is_agents_reply(entry: Entry, metadata: Any) -> bool:
    """For a message of `stream_mode="messages"`."""
    if entry.type != "tool" or type(metadata) is not dict or entry.id is None:
        return False
    is_agent = metadata.get("ls_integration") == "langchain_create_agent"
    return is_agent and metadata.get("langgraph_node") == "model"


class Unfolded(NamedTuple):
    """A turn's answers as the calls that they were."""

    calls: dict[int, ToolCall]
    """By the identity of the text."""
    receipts: list[tuple[dict[str, Any], bool]]
    """Each with whether it was read in the wrapped form."""
    feedback: dict[int, ToolMessage]
    """By the identity of the user turn."""


def unfold(messages: Sequence[Message], turn: int, context: WriteContext) -> Unfolded:
    """An answer stays text if an edit has left it no JSON object, or has removed its feedback."""
    following: dict[str, Message] = {}
    for index in range(turn + 1, len(messages)):
        if link := context.hints(messages[index]).get("feedback"):
            following[link["id"]] = messages[index]
        elif not isinstance(messages[index], ToolMessage):
            break
    found = Unfolded({}, [], {})
    for part in messages[turn].parts:
        hints = context.hints(part)
        if not isinstance(part, Text) or not (answer := hints.get("answer")):
            continue
        arguments = ToolCall.from_json("", part.text).arguments
        receipt = leftovers_of(part, context.format).get("receipt")
        feedback = following.get(answer["id"])
        if arguments is None or not (receipt or feedback):
            continue
        context.restore(part, {})
        context.signature(part)
        found.calls[id(part)] = ToolCall(
            answer["name"],
            id=answer["id"],
            arguments=arguments,
            raw_arguments=answer["text"],
            signature=part.signature,
            extras=part.extras,
        )
        if receipt:
            receipt = {"content": hints.get("receipt_text"), **receipt}
            found.receipts.append((receipt, bool(hints.get("receipt_wrapped"))))
        elif feedback:
            context.restore(feedback, {})
            found.feedback[id(feedback)] = ToolMessage(
                feedback.parts,
                name=context.hints(feedback)["feedback"]["name"],
                id=feedback.id,
                tool_call_id=answer["id"],
                extras=feedback.extras,
            )
    return found
