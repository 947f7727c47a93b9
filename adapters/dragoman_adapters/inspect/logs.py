"""Reads logs, their samples, and a model's output."""

from collections.abc import Iterator
from typing import Any

import attrs

from dragoman import AIMessage, Conversation, HumanMessage, Message, Settings, Tool, ToolMessage
from dragoman.toolkit import Fields, merge_objects, take_if_string, to_text, to_time

from ..common import final_answer, shared_names
from .copies import unrepeated
from .messages import read_message
from .settings import SETTINGS, without_keywords_unset
from .usage import read_usage

_FINISH_REASONS: dict[str | None, Any] = {
    None: None,
    "unknown": None,
    "stop": "stop",
    "tool_calls": "tool_calls",
    "max_tokens": "length",
    "model_length": "length",
    "content_filter": "content_filter",
}
_COLUMNS = ("id", "epoch", "target", "choices", "scores")
_POINTERS = ("attachment://", "tc://")
# Events that say again what the sample says, or only give its transcript a structure.
_ECHOES = ("sample_init", "state", "store", "score", "span_begin", "span_end", "step")


def read_log(log: Fields) -> Iterator[Conversation]:
    samples = log.each("samples")
    if not samples:
        log.fail("this log has no samples; save and load it with them", "samples")
    spec = log.one("eval")
    task, model = spec.take("task", str), spec.take("model", str)
    settings = SETTINGS.read(spec.child("model_generate_config"))
    log.ignore("version")
    # What is said of the whole run is kept once, with the first sample.
    about: dict[str, Any] = {"log": {**log.rest(), "eval": spec.rest()}}
    for sample in samples:
        yield read_sample(sample, task, model, about, settings)
        about = {}


def read_sample(
    sample: Fields,
    task: str | None = None,
    model: str | None = None,
    about: dict[str, Any] | None = None,
    settings: Settings | None = None,
) -> Conversation:
    """A log's sample, or a dataset's, which has only its input."""
    if attachments := sample.take("attachments", dict):
        sample = Fields(_attached(sample.rest(), attachments), sample)
    messages = [read_message(item, model) for item in sample.each("messages")]
    if messages:
        sample.leave("input", _unrepeated_input(sample.data.get("input"), messages))
    elif type(sample.data.get("input")) is str:
        messages = [HumanMessage(sample.need("input", str))]
    elif sample.data.get("messages") is None or sample.data.get("input") is not None:
        sample.need("input", list)
        messages = [read_message(item, model) for item in sample.each("input")]
    tools, sent = _read_transcript(sample, messages)
    metadata = {"task": task, **{key: sample.take(key, object) for key in _COLUMNS}}
    metadata = {key: value for key, value in metadata.items() if value not in (None, "")}
    no_target = sample.data.get("target") in (None, [])
    if no_target:
        metadata.pop("target", None)
    own = {"target": "reference"} if "target" in metadata else {}
    for key, value in (sample.take("metadata", dict) or {}).items():
        metadata[key if metadata.get(key, value) == value else f"metadata.{key}"] = value
    if error := sample.take("error", object):
        sample.context.note("problem", "stream-error", "the sample ended in an error", error)
    if limit := sample.take("limit", object):
        sample.context.note("problem", "stream-cut-off", "a limit stopped the sample", limit)
    metadata, renamed = shared_names(metadata, own)
    aside = merge_objects(about or {}, sample.rest())
    aside = {key: value for key, value in aside.items() if value not in (None, [], {})}
    extras = sample.extras(aside, derived=True, renamed=renamed, no_target=no_target)
    return Conversation(
        messages, tools=tools, metadata=metadata, settings=sent or settings, extras=extras
    )


def _unrepeated_input(given: Any, messages: list[Message]) -> Any:
    """A solver may have replaced the input, and then the messages don't repeat it."""
    if type(given) is str:
        return None if any(given in message.text for message in messages) else given
    return unrepeated(given, "message")


def _attached(value: Any, attachments: dict[str, Any]) -> Any:
    """A log keeps long text and media once, and points at them."""
    if type(value) is dict:
        return {key: _attached(item, attachments) for key, item in value.items()}
    if type(value) is list:
        return [_attached(item, attachments) for item in value]
    if type(value) is str and value.startswith(_POINTERS):
        return attachments.get(value.partition("://")[2], value)
    return value


def _read_transcript(sample: Fields, messages: list[Message]) -> tuple[list[Tool], Settings | None]:
    """Give the turns their outcomes from the events, and find the tools and the last settings.

    Events that the messages don't repeat, such as a grader's or a sub-agent's, stay in `sample`.
    """
    turns = {
        turn.id: i for i, turn in enumerate(messages) if isinstance(turn, AIMessage) and turn.id
    }
    results = [message.tool_call_id for message in messages if isinstance(message, ToolMessage)]
    answered = set(filter(None, results))
    tools: dict[str, Tool] = {}
    left, unread = [], []
    settings = None
    events = sample.each("events")
    for event in events:
        kind = event.take("event", str)
        if kind == "model" and (index := turns.get(_answer_id(event.child("output")))) is not None:
            turn = _with_outcome(messages[index], event.child("output"))
            messages[index] = attrs.evolve(turn, time=to_time(event.data.get("timestamp")))
            config = {**event.child("config").data, "tool_choice": event.data.get("tool_choice")}
            settings = SETTINGS.read(Fields(config, event, "config"))
            tools |= {tool.name: tool for tool in map(_read_tool, event.each("tools"))}
        elif kind not in _ECHOES and not (kind == "tool" and event.take("id", str) in answered):
            left.append(event.data)
            continue
        if more := unrepeated(event.data, kind or ""):
            unread.append(more)
    sample.leave("events", left + unread)
    sample.leave("other_turns", _other_turns(events, left))
    if not any(event.get("event") == "model" for event in left):
        sample.ignore("events_data")
    output = Fields(sample.take("output", dict) or {}, sample, "output")
    last = next(
        (i for i in reversed(range(len(messages))) if messages[i].role == "assistant"), None
    )
    if last is not None and output.take("completion", str) == messages[last].text:
        messages[last] = _with_outcome(messages[last], output)
        sample.leave("output", unrepeated(output.data, "output"))
    elif output.data.get("choices"):
        sample.leave("output", output.data)
        _read_completion(output, messages)
    return list(tools.values()), settings


def _other_turns(events: list[Fields], unmatched: list[Any]) -> list[Any]:
    """The turns that only events hold, such as a sub-agent's. A grader is no part of the run."""
    wanted = set(map(id, unmatched))
    scoring: set[str | None] = set()  # The spans of scorers, and those inside them.
    is_scoring = False  # Older logs have steps in place of spans.
    turns: dict[str, Any] = {}
    for event in events:
        kind, is_scorer = (
            take_if_string(event, "event"),
            take_if_string(event, "type") in ("scorer", "scorers"),
        )
        if kind == "span_begin" and (is_scorer or take_if_string(event, "parent_id") in scoring):
            scoring.add(take_if_string(event, "id") or "")
        elif kind == "step" and is_scorer:
            is_scoring = take_if_string(event, "action") == "begin"
        elif kind == "model" and id(event.data) in wanted:
            if (
                is_scoring
                or take_if_string(event, "span_id") in scoring
                or take_if_string(event, "role") == "grader"
            ):
                continue
            answers = [choice.child("message") for choice in event.child("output").each("choices")]
            for turn in event.each("input") + answers[:1]:
                turns.setdefault(take_if_string(turn, "id") or to_text(turn.data), turn.data)
    return list(turns.values())


def _read_completion(output: Fields, messages: list[Message]) -> None:
    """Scorers judge the output, which a solver may set itself, as from a call that submits it."""
    completion = output.take("completion", str)
    if not completion:
        return
    if not (turns := final_answer(messages)):
        answer = AIMessage(completion, extras=Fields({}, output).extras(output=True))
        messages.append(_with_outcome(answer, output))
    elif completion != "\n\n".join([turn.text for turn in turns]):
        text = "the sample's output isn't the answer in its messages, and isn't converted"
        output.context.note("problem", "answer-differs", text, completion, at=turns[-1])


def _answer_id(output: Fields) -> str:
    choices = output.each("choices")
    return (choices and choices[0].child("message").take("id", str)) or ""


def _read_tool(tool: Fields) -> Tool:
    name, description = tool.need("name", str), tool.take("description", str)
    schema = without_keywords_unset(tool.take("parameters", dict))
    return Tool(name, description=description, parameters=schema, extras=tool.extras())


def _with_outcome(turn: Any, output: Fields) -> AIMessage:
    choices, counts = output.each("choices"), output.child("usage")
    reason = choices[0].take("stop_reason", str) if choices else None
    usage = read_usage(counts)
    changed: AIMessage = attrs.evolve(
        turn,
        usage=usage or turn.usage,
        model=turn.model or output.take("model", str) or None,
        finish_reason=_FINISH_REASONS.get(reason, "other") or turn.finish_reason,
    )
    return changed


def read_output(output: Fields) -> Conversation:
    output.need("choices", list)
    choices, context = output.each("choices"), output.context
    if not choices:
        output.fail("expected at least one choice", "choices")
    turn = read_message(choices[0].one("message"), output.take("model", str))
    if not isinstance(turn, AIMessage):
        choices[0].fail("expected the model's turn", "message")
    turn = _with_outcome(turn, output)
    if error := output.take("error", str):
        context.note("problem", "stream-error", "the model reported an error", error, at=turn)
    if others := [other.data for other in choices[1:]]:
        context.note(
            "content", "choices-dropped", "only the first choice was read", others, at=turn
        )
    output.ignore("completion")
    choices[0].ignore("stop_reason")
    aside = merge_objects(output.rest(), choices[0].rest())
    return Conversation([turn], extras=output.extras(aside, derived=True))
