"""Reads the fields of one step: its calls, answer, token counts and images."""

from typing import Any

import attrs

from dragoman import Part, Reasoning, Text, ToolCall, Unknown, Usage
from dragoman.toolkit import Fields, leftovers_of, media_from_url, to_text, without_nulls

from ..common import read_usage as read_raw_usage
from .blocks import read_call, read_content, read_usage
from .detect import is_image

FINAL_ANSWER = "final_answer"
INTERPRETER = "python_interpreter"


def step_calls(step: Fields, reply: Fields | None, aside: dict[str, Any]) -> list[ToolCall]:
    """The reply has them in the model's order, and also when the step failed."""
    recorded = step.each("tool_calls")
    items = (reply.each("tool_calls") if reply else []) or recorded
    calls = [read_call(item) for item in items]
    copies = items is not recorded and [read_call(item) for item in recorded]
    if others := [keys for call in (*calls, *(copies or ())) if (keys := _own_keys(call, step))]:
        aside["tool_calls"] = others
    is_code = len(calls) == 1 and calls[0].name == INTERPRETER
    if is_code and type(code := items[0].data["function"].get("arguments")) is str:
        if step.data.get("code_action") == code:
            step.ignore("code_action")
        return [ToolCall(INTERPRETER, id=calls[0].id, arguments={"code": code})]
    return calls


def _own_keys(call: ToolCall, step: Fields) -> dict[str, Any]:
    """What a call holds beside its id, name and arguments."""
    format = step.context.format
    return without_nulls({**leftovers_of(call, format), **leftovers_of(call, format, "function")})


def step_answer(
    step: Fields, calls: list[ToolCall], is_final: bool | None, failure: str | None
) -> tuple[list[Part] | None, list[ToolCall]]:
    """The answer that the step gives, if any, and the calls that are no way of giving it."""
    given = [call for call in calls if call.name == FINAL_ANSWER]
    output = step.data.get("action_output")
    if given and (is_final is not False or failure is not None):
        if output == given[0].arguments or [output] == list((given[0].arguments or {}).values()):
            step.ignore("action_output")
        answer = [part for call in given for part in value_parts(_argument(call))]
        return answer, [call for call in calls if call.name != FINAL_ANSWER]
    if not is_final:
        return None, calls
    step.ignore("action_output")
    code = (calls[0].arguments or {}).get("code") if len(calls) == 1 else None
    if type(code) is str and code.strip().startswith(f"{FINAL_ANSWER}(") and _is_told(step, code):
        calls = []
    if type(output) is list and output and all(_is_text_block(item) for item in output):
        return read_content(step, "action_output"), calls
    return value_parts(output), calls


def _is_told(step: Fields, code: str) -> bool:
    told = step.data.get("model_output")
    return type(told) is str and code.strip() in told


def _is_text_block(item: Any) -> bool:
    return type(item) is dict and item.keys() == {"type", "text"} and item["type"] == "text"


def _argument(call: ToolCall) -> Any:
    if call.arguments is None:
        return call.raw_arguments
    return call.arguments["answer"] if list(call.arguments) == ["answer"] else call.arguments


def step_usage(step: Fields, reply: Fields | None) -> Usage | None:
    """smolagents copies two of the provider's counts. Its raw response has their parts."""
    usage = read_usage(step)
    match reply.data.get("raw") if reply else None:
        case {"usage": {"prompt_tokens": int(asked), "completion_tokens": int(made)} as raw} if (
            usage and (asked, made) == (usage.input_tokens, usage.output_tokens)
        ):
            whole = read_raw_usage(Fields(raw, step), "prompt_tokens", "completion_tokens")
            return whole and attrs.evolve(whole, extras=usage.extras)
    return usage


def read_raw_response(
    reply: Fields | None, aside: dict[str, Any]
) -> tuple[dict[str, Any], list[Part]]:
    """What only the provider's own response says of a turn: its fields, and its reasoning."""
    if reply is None:
        return {}, []
    raw: Any = reply.take("raw", object)
    reply.ignore("role", "content", "tool_calls", "token_usage")
    aside |= reply.rest()
    match raw:
        case None | "None":
            return {}, []
        case {"choices": [{"message": dict(message)} as choice], "model": str(model)}:
            told: tuple[str, ...] = ("choices", "model", "_type", "object")
            aside["raw"] = {key: value for key, value in raw.items() if key not in told}
            thought = message.get("reasoning_content") or message.get("reasoning")
            parts: list[Part] = [Reasoning(thought)] if thought and type(thought) is str else []
            told = ("role", "content", "tool_calls", "_type", "reasoning_content", "reasoning")
            aside["raw"]["message"] = {k: v for k, v in message.items() if k not in told}
            told = ("message", "finish_reason", "index", "_type")
            aside["raw"]["choice"] = {k: v for k, v in choice.items() if k not in told}
            reason = choice.get("finish_reason")
            is_cut = reason in ("length", "content_filter")
            return {"model": model, "finish_reason": reason if is_cut else None}, parts
    aside["raw"] = raw
    return {}, []


def value_parts(value: Any) -> list[Part]:
    if is_image(value):
        return [media_from_url(value)]
    return [] if value is None or value == "" else [Text(to_text(value))]


def step_images(step: Fields, key: str) -> list[Part]:
    """A step's `dict()` has an image's bare pixels, without even its size."""
    images = step.take(key, list) or []
    format = step.context.format
    return [media_from_url(i) if is_image(i) else Unknown(format, data=i) for i in images]
