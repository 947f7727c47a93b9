"""Reads eval sets and their results. Each case is a conversation, of one or more invocations."""

from collections.abc import Iterator
from typing import Any

import attrs

from dragoman import AIMessage, Conversation, Message, ReadContext
from dragoman.toolkit import Fields, answered_calls, from_text, merge_objects

from ..common import final_answer
from ..gemini import Spelling, read_content
from .answers import is_copy
from .history import found
from .read import read_history


def read_evals(data: Any, context: ReadContext) -> Iterator[Conversation]:
    items = context.each(data)
    if found(items[0].data, "userContent") is not None:
        yield _read_case(Fields({}, context), items, {})
        return
    for item in items:
        cases = item.each(_key(item, "evalCases")) or item.each(_key(item, "evalCaseResults"))
        if not cases and found(item.data, "evalId") is None:
            item.fail("expected at least one eval case", _key(item, "evalCases"))
        about = item.rest() if cases else {}
        for case in cases or [item]:
            results = case.each(_key(case, "evalMetricResultPerInvocation"))
            invocations = [result.one(_key(result, "actualInvocation")) for result in results]
            references = _read_references(results)
            scored = {"results": [result.rest() for result in results]} if results else {}
            run = _read_case(
                case, invocations or case.each("conversation"), merge_objects(about, scored)
            )
            yield attrs.evolve(run, metadata={**run.metadata, **references})


def _read_references(results: list[Fields]) -> dict[str, Any]:
    """What a result's invocations were expected to do. The last one's answer is the run's."""
    calls: list[dict[str, Any]] = []
    answer: list[AIMessage] = []
    for result in results:
        key = _key(result, "expectedInvocation")
        if result.data.get(key) is None:
            return {}
        messages = _read_invocation(Fields(result.data[key], result, key))
        outputs = {id(call): messages[i].text for i, call in answered_calls(messages).items()}
        turns = [message for message in messages if isinstance(message, AIMessage)]
        for call in [call for turn in turns for call in turn.tool_calls]:
            calls.append({"name": call.name, "args": call.arguments})
            if text := outputs.get(id(call)):
                data = from_text(text)
                calls[-1]["output"] = data if type(data) in (dict, list) else text
        answer = final_answer(messages)
    references = {"reference": answer[-1].text} if answer else {}
    return {**references, "reference_tool_calls": calls} if results else {}


def _key(fields: Fields, key: str) -> str:
    return Spelling().find(fields, key)


def _read_case(case: Fields, invocations: list[Fields], about: dict[str, Any]) -> Conversation:
    messages: list[Message] = []
    left = []
    for invocation in invocations:
        messages += _read_invocation(invocation)
        left.append(invocation.rest())
    if not invocations:
        case.context.note("problem", "content-missing", "this eval case records no conversation")
    id = case.take(_key(case, "evalId"), str)
    aside = merge_objects(
        about, case.rest(), {"conversation": [rest for rest in left if rest] or None}
    )
    metadata = {"eval_id": id} if id else {}
    return Conversation(messages, metadata=metadata, extras=case.extras(aside, derived=True))


def _read_invocation(invocation: Fields) -> list[Message]:
    messages = read_content(invocation.one(_key(invocation, "userContent")))
    between = invocation.child(_key(invocation, "intermediateData"))
    key = _key(between, "invocationEvents")
    events = between.each(key)
    steps, others, _ = read_history(events, invocation.context)
    between.leave(key, [event for event in others.values() if _has_more(event)])
    key = _key(invocation, "finalResponse")
    final = invocation.take(key, dict)
    messages += steps + _read_lists(between, has_answer=bool(final))
    if final and not (events and events[-1].data.get("content") == final):
        answer, *more = read_content(invocation.one(key), role="model")
        # The event that the answer was taken from stays behind, with its author and no content.
        author = events[-1].data.get("author") if len(events) - 1 in others else None
        messages += [attrs.evolve(answer, name=author) if answer.role == "assistant" else answer]
        messages += more
    return messages


def _has_more(event: dict[str, Any]) -> bool:
    return any(value is not None for key, value in event.items() if key != "author")


def _read_lists(between: Fields, has_answer: bool) -> list[Message]:
    """The older form has calls, results and sub-agents' words in three lists, with no order."""
    messages: list[Message] = []
    for key, kind, role in (
        (_key(between, "toolUses"), "functionCall", "model"),
        (_key(between, "toolResponses"), "functionResponse", "user"),
    ):
        given = [{kind: item.data} for item in between.each(key)]
        # The invocation's final response repeats its structured output.
        if parts := [part for part in given if not (has_answer and is_copy(part))]:
            messages += read_content(Fields({"role": role, "parts": parts}, between, key))
    key = _key(between, "intermediateResponses")
    for index, pair in enumerate(between.take(key, list) or ()):
        if type(pair) is not list or len(pair) != 2 or type(pair[0]) is not str:
            between.fail("expected an author and a list of parts", f"{key}[{index}]")
        said = read_content(Fields({"role": "model", "parts": pair[1]}, between, key, index))
        messages += [attrs.evolve(m, name=pair[0]) if m.role == "assistant" else m for m in said]
    return messages
