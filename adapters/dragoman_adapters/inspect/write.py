"""Writes the sample and the log that hold messages."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from dragoman import AIMessage, Conversation, HumanMessage, Message, WriteContext

from ..common import References, final_answer, own_names, write_answer
from .blocks import Block
from .settings import SETTINGS
from .usage import write_usage

_STOP_REASONS = {
    "stop": "stop",
    "tool_calls": "tool_calls",
    "length": "max_tokens",
    "content_filter": "content_filter",
}


def write_sample(conversation: Conversation, messages: list[Block], context: WriteContext) -> Block:
    """Inspect needs an id and an epoch. Each is 1 where no column gives it."""
    conversation = own_names(conversation, context)
    columns = dict(conversation.metadata)
    context.take(conversation, *[f"metadata.{key}" for key in columns])

    def column(default: Any, kinds: tuple[type, ...], *keys: str) -> Any:
        for key in keys:
            value = columns.get(key)
            items = value if type(value) is list else ()
            if type(value) in kinds and all(type(item) is str for item in items):
                return columns.pop(key)
        return default

    history = _listed(conversation, messages, context)
    sample = {
        "id": column(1, (int, str), "id"),
        "epoch": column(1, (int,), "epoch"),
        "input": deepcopy(history[: _input_length(conversation.messages)]),
        "target": _target(conversation, columns, context),
        "messages": history,
    }
    if choices := column(None, (list,), "choices"):
        sample["choices"] = choices
    if conversation.source == context.format and type(columns.get("scores")) is dict:
        sample["scores"] = columns.pop("scores")
    if output := _write_output(conversation, messages, context):
        sample["output"] = output
    return {**sample, "metadata": columns} if columns else sample


def _listed(
    conversation: Conversation, messages: list[Block], context: WriteContext
) -> list[Block]:
    """The written messages, without an answer that a sample had only in its `output`."""
    pairs = zip(conversation.messages, messages, strict=True)
    return [written for message, written in pairs if not context.hints(message).get("output")]


def _input_length(messages: Sequence[Message]) -> int:
    """The input ends at the model's first reply. A greeting before the question is no reply."""
    asked = next((i for i, turn in enumerate(messages) if isinstance(turn, HumanMessage)), 0)
    replies = (i for i in range(asked, len(messages)) if isinstance(messages[i], AIMessage))
    return next(replies, len(messages))


def _target(conversation: Conversation, columns: Block, context: WriteContext) -> Any:
    """No target is `[]`, which no answer matches. Every answer would match `""`."""
    if conversation.source == context.format and not columns.keys() & {"target", "reference"}:
        return [] if context.hints(conversation).get("no_target") else ""
    return References(conversation, columns, context).alternatives("target") or []


def _write_output(
    conversation: Conversation, written: list[Block], context: WriteContext
) -> Block | None:
    messages = conversation.messages
    answer, turns = write_answer(messages, context), final_answer(messages)
    for index in reversed(range(len(messages))):
        turn = messages[index]
        if isinstance(turn, HumanMessage):
            break
        if isinstance(turn, AIMessage) and (not turns or turn is turns[-1]):
            is_own = conversation.source == context.format
            if answer is None and turn.text.strip() and not is_own:
                break  # Inspect would take what the model said before a call for its answer.
            output = _output(turn, deepcopy(written[index]), context)
            return output if is_own or answer is None else output | {"completion": answer}
    return None


def _output(turn: Any, written: Block, context: WriteContext) -> Block:
    """Scorers read the answer from here."""
    choice = {"message": written, "stop_reason": _STOP_REASONS.get(turn.finish_reason, "unknown")}
    if turn.finish_reason in _STOP_REASONS:
        context.take(turn, "finish_reason")
    output = {"model": turn.model or "", "choices": [choice], "completion": turn.text}
    if turn.usage and None not in (turn.usage.input_tokens, turn.usage.output_tokens):
        context.take(turn, "usage")
        given, made = turn.usage.input_tokens, turn.usage.output_tokens
        output["usage"] = write_usage(turn.usage, given, made, context)
    return output


def write_log(conversation: Conversation, sample: Block, context: WriteContext) -> Block:
    """The least that Inspect loads. No model is named, so that scoring it can't call one."""
    task = conversation.metadata.get("task")
    config: Block = {}
    SETTINGS.write(conversation, config, context)
    return {
        "version": 2,
        "status": "success",
        "eval": {
            "created": "1970-01-01T00:00:00+00:00",
            "task": task if type(task) is str else "conversation",
            "dataset": {"samples": 1},
            "model": "none/none",
            "config": {},
            **({"model_generate_config": config} if config else {}),
        },
        "samples": [sample],
    }
