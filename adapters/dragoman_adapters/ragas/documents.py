"""Reads and writes samples, and a bare list of messages."""

from collections.abc import Iterator, Sequence
from typing import Any

import dragoman
from dragoman import AIMessage, Conversation, HumanMessage, Message, ReadContext, WriteContext
from dragoman.toolkit import Fields, without_nulls

from ..common import SHARED_NAMES, References, write_answer, write_joined
from .messages import read_message, write_message

_CONTEXTS = ("reference_contexts", "retrieved_contexts")
# The other fields of each class of sample, with the type that holds their strings.
_MULTI_TURN: dict[str, type] = {"reference_topics": list, "rubrics": dict}
_SINGLE_TURN: dict[str, type] = {
    **dict.fromkeys(("retrieved_context_ids", "reference_context_ids", "multi_responses"), list),
    **dict.fromkeys(("persona_name", "query_style", "query_length"), str),
    "rubrics": dict,
}
_OLDER_NAMES = {
    "question": "user_input",
    "answer": "response",
    "contexts": "retrieved_contexts",
    "ground_truth": "reference",
}
_FIELDS = frozenset({*SHARED_NAMES, *_MULTI_TURN, *_SINGLE_TURN})


def read_history(data: Any, context: ReadContext) -> Conversation:
    return Conversation([read_message(item) for item in context.each(data)])


def read_samples(data: Any, context: ReadContext) -> Iterator[Conversation]:
    return map(_read_sample, context.each(data))


def read_older_samples(data: Any, context: ReadContext) -> Iterator[Conversation]:
    """They come back under today's names, since ragas no longer reads the older ones."""
    for sample in context.each(data):
        names = {old: new for old, new in _OLDER_NAMES.items() if new not in sample.data}
        yield _read_sample(Fields({names.get(k, k): v for k, v in sample.data.items()}, sample))


def _read_sample(sample: Fields) -> Conversation:
    if is_single := type(sample.data.get("user_input")) is str:
        messages: list[Message] = [HumanMessage(sample.need("user_input", str))]
        if (response := sample.take("response", str)) is not None:
            messages.append(AIMessage(response))
    else:
        sample.need("user_input", list)
        messages = [read_message(item) for item in sample.each("user_input")]
    return Conversation(messages, metadata=sample.columns(), extras=sample.extras(single=is_single))


def write(conversation: Conversation, context: WriteContext) -> Any:
    if context.shape == "single-turn" or _stays_single(conversation, context):
        sample = _write_exchange(conversation.messages, context)
        return _with_columns(conversation, sample, context, is_single=True)
    messages = [
        write_message(message, context)
        for message in conversation.messages
        if not isinstance(message, dragoman.SystemMessage)
    ]
    if context.shape == "sample":
        return _with_columns(conversation, {"user_input": messages}, context, is_single=False)
    return messages


def _stays_single(conversation: Conversation, context: WriteContext) -> bool:
    """A single-turn sample comes back as one, unless it has gained turns or calls."""
    if context.shape != "sample" or not context.hints(conversation).get("single"):
        return False
    match conversation.messages:
        case [HumanMessage()] | [HumanMessage(), AIMessage(tool_calls=())]:
            return True
    return False


def _write_exchange(messages: Sequence[Message], context: WriteContext) -> dict[str, Any]:
    questions = [message for message in messages if isinstance(message, HumanMessage)]
    sample = {"user_input": write_joined(questions, context)}
    if (answer := write_answer(messages, context)) is not None:
        sample["response"] = answer
    elif messages and isinstance(last := messages[-1], AIMessage) and not last.tool_calls:
        sample["response"] = context.text(last)  # A blank reply.
    return sample


def _with_columns(
    conversation: Conversation, sample: dict[str, Any], context: WriteContext, *, is_single: bool
) -> dict[str, Any]:
    """A column that ragas would refuse is left behind, and so reported."""
    columns = dict(conversation.metadata)
    if conversation.source == context.format and not context.objects:
        # Its other columns go back under the names that they had.
        columns = {key: value for key, value in columns.items() if key in _FIELDS}
    references = References(conversation, columns, context)
    fields: dict[str, Any] = {"reference": references.text()}
    if not is_single:
        fields["reference_tool_calls"] = references.calls(
            lambda call: {"name": call.name, "args": call.arguments or {}}
        )
    if is_single or not context.objects:  # `MultiTurnSample` has no field for these.
        fields |= {name: references.contexts(name) for name in _CONTEXTS}
    for key, container in (_SINGLE_TURN if is_single else _MULTI_TURN).items():
        if _fits(key, columns.get(key), container):
            fields[key] = columns[key]
            context.take(conversation, f"metadata.{key}")
    sample |= without_nulls(fields)
    return sample if context.objects else context.restore(conversation, sample)


def _fits(key: str, value: Any, container: type) -> bool:
    items = value.values() if type(value) is dict else value
    kinds = (str, int) if key.endswith("_ids") else (str,)
    return type(value) is container and all(type(item) in kinds for item in items)
