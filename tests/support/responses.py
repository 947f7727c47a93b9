"""Items of the Responses API, a scripted model, and a check against the SDK's types."""

import json
import types
import typing
from collections.abc import Iterable

from .run import ANSWER, CALLS
from .server import event_stream


def user(content):
    return {"role": "user", "content": content}


def call(id, /, name="count_stock", arguments='{"item": "bolt"}', **more):
    return {"type": "function_call", "call_id": id, "name": name, "arguments": arguments, **more}


def output(id, /, value="412", **more):
    return {"type": "function_call_output", "call_id": id, "output": value, **more}


def said(text, id="msg_1", annotations=(), **more):
    content = [{"type": "output_text", "text": text, "annotations": list(annotations)}]
    head = {"type": "message", "id": id, "role": "assistant", "status": "completed"}
    return {**head, "content": content, **more}


def thought(*summary, id="rs_1", **more):
    texts = [{"type": "summary_text", "text": text} for text in summary]
    return {"type": "reasoning", "id": id, "summary": texts, **more}


def response(items, **more):
    usage = {
        "input_tokens": 10,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens": 5,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": 15,
    }
    head = {"id": "resp_1", "object": "response", "created_at": 1, "model": "gpt-5"}
    settings = {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    return {**head, **settings, "status": "completed", "output": items, "usage": usage, **more}


def events_of(whole):
    """The events in which the service would stream a response, text three characters at a time."""
    events = [{"type": "response.created", "response": {**whole, **_STARTED}}]

    def grow(stem, key, text, **place):
        for start in range(0, len(text), 3):
            events.append({"type": f"{stem}.delta", "delta": text[start : start + 3], **place})
        events.append({"type": f"{stem}.done", key: text, **place})

    for index, item in enumerate(whole["output"]):
        place = {"output_index": index, "item_id": item.get("id")}
        blank = {key: type(item[key])() for key in item.keys() & _GROWING}
        events.append({"type": "response.output_item.added", "item": item | blank, **place})
        if item["type"] == "function_call":
            grow("response.function_call_arguments", "arguments", item["arguments"], **place)
        for key, opener in (("summary", "reasoning_summary_part"), ("content", "content_part")):
            for number, block in enumerate(item.get(key, ())):
                inner = {**place, f"{key}_index": number}
                field = "refusal" if block["type"] == "refusal" else "text"
                part = {**block, field: ""} | (
                    {"annotations": []} if "annotations" in block else {}
                )
                events.append({"type": f"response.{opener}.added", "part": part, **inner})
                stem = "reasoning_summary_text" if key == "summary" else block["type"]
                grow(f"response.{stem}", field, block[field], **inner)
                for note in block.get("annotations", ()):
                    kind = "response.output_text.annotation.added"
                    events.append({"type": kind, "annotation": note, **inner})
        events.append({"type": "response.output_item.done", "item": item, **place})
    events.append({"type": f"response.{whole['status']}", "response": whole})
    return [{**event, "sequence_number": number} for number, event in enumerate(events)]


_STARTED = {"status": "in_progress", "output": [], "usage": None}
_GROWING = {"arguments", "content", "summary"}


def scripted(*turns):
    """An `answer` for `serve` that gives each list of items in turn, and then the last again."""
    count = 0

    def answer(path, body):
        nonlocal count
        count += 1
        whole = response(turns[min(count, len(turns)) - 1], id=f"resp_{count}")
        return event_stream(events_of(whole)) if body.get("stream") else whole

    return answer


def responses_model(calls=CALLS):
    """Thinks, makes `calls`, and then gives the answer."""
    made = [
        call(f"call_{n}", name, json.dumps(args, ensure_ascii=False), id=f"fc_{n}")
        for n, (name, args) in enumerate(calls)
    ]
    return scripted([thought("Count both.", encrypted_content="sealed"), *made], [said(ANSWER)])


def fits(value, hint):
    """Whether JSON data is of one of the SDK's parameter types. An undeclared key doesn't fit."""
    from typing_extensions import get_type_hints, is_typeddict

    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Required, typing.Annotated):
        return fits(value, arguments[0])
    if origin in (typing.Union, types.UnionType):
        return any(fits(value, member) for member in arguments)
    if origin is typing.Literal:
        return value in arguments
    if is_typeddict(hint):
        if type(value) is not dict:
            return False
        if hint not in _FIELDS:
            _FIELDS[hint] = get_type_hints(hint, include_extras=True)
        fields = _FIELDS[hint]
        required = {key for key in fields if typing.get_origin(fields[key]) is typing.Required}
        has_keys = required <= value.keys() <= fields.keys()
        return has_keys and all(fits(item, fields[key]) for key, item in value.items())
    if origin is dict:
        return type(value) is dict and all(fits(item, arguments[1]) for item in value.values())
    if origin is not None:
        assert issubclass(origin, Iterable), hint
        return type(value) is list and all(fits(item, arguments[0]) for item in value)
    return isinstance(value, int | float if hint is float else hint)


_FIELDS = {}


def fits_sdk(request):
    from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

    return fits(request, ResponseCreateParamsNonStreaming)
