"""Reads the outputs of crews, tasks and agents, and lists of messages."""

from collections.abc import Iterator
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Message,
    ReadContext,
    ToolMessage,
)
from dragoman.toolkit import Fields, answered_calls, class_names, from_text, merge_objects

from .detect import is_prompt, is_prose_call
from .messages import read_message

_COLUMNS = ("description", "expected_output", "name")
_REWORKED = "task_output"


def unpack(value: Any) -> Any:
    if "CrewStreamingOutput" not in class_names(value):
        return NotImplemented
    outputs = value.results
    return outputs[0] if len(outputs) == 1 else outputs


def read_list(data: Any, context: ReadContext) -> Conversation | Iterator[Conversation]:
    if type(data) is dict and data.get("role") is None:  # An output that lacks its `raw`.
        return read_outputs(data, context)
    messages = [read_message(item) for item in context.each(data)]
    _note_prose_calls(messages, context)
    return Conversation(messages)


def read_outputs(data: Any, context: ReadContext) -> Iterator[Conversation]:
    for output in context.each(data):
        yield from _read_tasks(output)


def _read_tasks(output: Fields) -> Iterator[Conversation]:
    """A conversation for each task. What a crew says of the whole run goes with the last."""
    if output.data.get("tasks_output") is None:
        yield _read_output(output, {})
        return
    tasks = output.each("tasks_output")
    if not tasks:
        output.fail("this crew's output holds no task", "tasks_output")
    last = tasks[-1].data
    output.ignore(
        *[k for k in ("raw", "pydantic", "json_dict") if output.data.get(k) == last.get(k)]
    )
    for task in tasks[:-1]:
        yield _read_output(task, {})
    yield _read_output(tasks[-1], {"crew": output.rest()})


def _read_output(output: Fields, aside: dict[str, Any]) -> Conversation:
    context = output.context
    answer = output.need("raw", str)
    agent = output.take("agent", str) or output.take("agent_role", str) or None
    metadata = {key: value for key in _COLUMNS if (value := output.take(key, str))}
    messages = [read_message(item) for item in output.each("messages")]
    if not messages:
        text = "this output has no messages, so only the task and its answer were read"
        context.note("problem", "content-missing", text)
        messages += [HumanMessage(metadata["description"])] if "description" in metadata else []
    last = messages[-1] if messages else None
    if not isinstance(last, AIMessage) or last.tool_calls or _is_unfinished(last.text):
        messages += [AIMessage(answer)] if answer else []
    elif answer.strip() not in last.text:  # A guardrail or an output schema has reworked it.
        metadata["raw"] = answer
    _name_turns(messages, agent)
    if last and "raw" in metadata and from_text(answer, answer) != from_text(last.text, last.text):
        # Its own name tells it from the agent's draft, so that it alone is scored as the answer.
        messages.append(AIMessage(answer, name=_REWORKED))
    aside["tool_failures"] = _mark_failures(messages, output.each("tool_failures"))
    _note_prose_calls(messages, context)
    output.ignore("summary")  # The description's first words.
    extras = output.extras(merge_objects(output.rest(), aside), derived=True)
    return Conversation(messages, metadata=metadata, extras=extras)


def _is_unfinished(text: str) -> bool:
    return not text or (is_prose_call(text) and "Final Answer:" not in text)


def _name_turns(messages: list[Message], agent: str | None) -> None:
    """The turns before the task's prompt are a history that the agent was only given."""
    prompts = [i for i, m in enumerate(messages) if m.role == "user" and is_prompt(m.text)]
    for index in range(prompts[-1] if prompts else 0, len(messages)):
        if isinstance(messages[index], AIMessage) and not messages[index].name:
            messages[index] = attrs.evolve(messages[index], name=agent)


def _mark_failures(messages: list[Message], failures: list[Fields]) -> list[Any]:
    """A record has no call id, so it goes by the tool's name and by what the model was told."""
    told: dict[str, list[int]] = {}
    for index, call in answered_calls(messages).items() if failures else ():
        told.setdefault(call.name, []).append(index)
    for record in failures:
        text = record.child("failure").take("message", str)
        unmarked = told.get(record.take("tool_name", str) or "", [])
        for index in unmarked:
            if isinstance(result := messages[index], ToolMessage) and text and text in result.text:
                messages[index] = attrs.evolve(result, is_error=True)
                unmarked.remove(index)
                break
    return [record.data for record in failures]


def _note_prose_calls(messages: list[Message], context: ReadContext) -> None:
    for message in messages:
        if (
            isinstance(message, AIMessage)
            and not message.tool_calls
            and is_prose_call(message.text)
        ):
            text = "the calls are only ReAct prose; use a model with native function calling"
            context.note("problem", "calls-missing", text, at=message)
            return
