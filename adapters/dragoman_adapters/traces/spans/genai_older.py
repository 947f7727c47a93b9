"""The GenAI convention's older forms: indexed attributes, and an event a message.

Both spell a message much as Chat Completions does, or pass a provider's own blocks on as JSON
text. So each is put back into a provider's form, and read by that provider's adapter.
"""

import re
from typing import Any

import attrs

from dragoman import AIMessage, DragomanError, Message, Reasoning, Tool
from dragoman.toolkit import Fields, from_text, to_text

from ..absent import UNRECORDED, key_of_arguments
from .calls import NO_ROLE, Call, indexed, role_of
from .export import Span

CHOICE = "gen_ai.choice"
EVENT_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_KNOWN = re.compile(
    r"(role|content|id|tool_call_id|name|refusal|reasoning(_content)?)$"
    r"|tool_calls|function_call|gen_ai\.|event\."
)
_MESSAGE_KEYS = ("role", "content", "tool_calls", "function_call", "refusal")
_CONVERSE_KEYS = frozenset(
    "text toolUse toolResult reasoningContent image document video cachePoint".split()
)


def read_indexed(call: Call) -> None:
    attributes = call.span.attributes
    for prefix, role, messages in (
        ("gen_ai.prompt", "user", call.input),
        ("gen_ai.completion", "assistant", call.output),
    ):
        items = indexed(attributes, prefix)
        for _, item in items:
            calls = [inner.data for _, inner in indexed(item, "tool_calls")]
            if role == "user" and len(items) > 1 and not (item.data.get("role") or calls):
                call.lacks(NO_ROLE)
            messages += _read({"tool_calls": calls, **item.data}, role, item, call)
    call.tools = call.tools or [
        Tool(name, description=item.take("description", str), parameters=_schema(item))
        for _, item in indexed(attributes, "llm.request.functions")
        if (name := item.take("name", str))
    ]


def _schema(item: Fields) -> dict[str, Any] | None:
    schema = _unquoted(item.data.get("parameters") or item.data.get("input_schema"))
    return schema if type(schema) is dict else None


def events_of(span: Span) -> list[tuple[str, Fields]]:
    """A span's events, with those that pydantic-ai keeps as JSON text in an attribute."""
    attributes = span.attributes
    for key in ("events", "all_messages_events"):
        listed = _unquoted(attributes.data.get(key))
        if type(listed) is list and all(type(e) is dict and "event.name" in e for e in listed):
            attributes.ignore(key)
            items = [Fields(event, attributes, key, i) for i, event in enumerate(listed)]
            return [*span.events, *[(str(item.data["event.name"]), item) for item in items]]
    return span.events


def read_events(call: Call, events: list[tuple[str, Fields]]) -> None:
    choice = None
    for name, event in events:
        body = _unquoted(event.data.get("gen_ai.event.content"))
        body = body if type(body) is dict else event.data
        if name == CHOICE:
            said = _unquoted(body.get("message"))
            if type(said) is not dict or said.keys().isdisjoint(_MESSAGE_KEYS):
                said = {"content": body.get("message") or None}
            read = list(_read(said, "assistant", event, call))
            if read and call.output and choice is not None and body.get("index") == choice:
                earlier = call.output.pop()  # A stream has an event for each chunk.
                read[0] = attrs.evolve(read[0], parts=[*earlier.parts, *read[0].parts])
            call.output += read
            choice = body.get("index")
        elif name in EVENT_ROLES:
            call.input += _read(body, EVENT_ROLES[name], event, call)


def _unquoted(value: Any) -> Any:
    is_json = type(value) is str and value[:1] in ("[", "{")
    return from_text(value, value) if is_json else value


def _read(body: dict[str, Any], role: str, place: Fields, call: Call) -> tuple[Message, ...]:
    for key, value in body.items():
        if not _KNOWN.match(str(key)):
            call.unread.setdefault(f"message.{key}", []).append(value)
    role = str(body.get("role") or role).lower()
    role, content = role_of(role), body.get("content")
    if role == "thinking":  # As OpenLLMetry records Claude's reasoning.
        return (AIMessage([Reasoning(to_text(content or ""))]),)
    blocks, calls = _unquoted(content), _unquoted(body.get("tool_calls")) or _old_call(body)
    if type(blocks) is list and blocks and all(type(block) is dict for block in blocks):
        if all(type(block.get("function")) is dict for block in blocks) and role != "user":
            role, content, calls = "assistant", None, blocks  # As Koog records its calls.
        elif not calls and (found := _read_blocks(blocks, role, place)):
            return found
        elif role != "tool" and all(type(block.get("type")) is str for block in blocks):
            content = blocks if calls else content
    if type(calls) is not list or not all(type(item) is dict for item in calls):
        place.fail("expected a list of calls", "tool_calls")
    reasoning = body.get("reasoning_content") or body.get("reasoning")
    said = {
        "name": body.get("name"),
        "refusal": body.get("refusal"),
        "reasoning_content": reasoning,
    }
    if content is None and not (calls or said["refusal"] or reasoning):
        call.lacks("a message was recorded without its content; is content capture on?")
    message = {"role": role, "content": content if calls or content is None else to_text(content)}
    message |= {key: to_text(value) for key, value in said.items() if value}
    if calls:
        message |= {"role": "assistant", "tool_calls": [_call(item) for item in calls]}
    if role == "tool":
        message["tool_call_id"] = body.get("tool_call_id") or body.get("id")
    try:
        return place.context.read([message], "openai-chat")[0].messages
    except DragomanError as error:
        place.fail(error.message)


def _old_call(body: dict[str, Any]) -> list[Any]:
    """The one call of the time before `tool_calls`, as an object or as flattened keys."""
    if name := body.get("function_call.name"):
        return [{"name": name, "arguments": body.get("function_call.arguments")}]
    call = _unquoted(body.get("function_call"))
    return [call] if type(call) is dict and call else []


def _read_blocks(blocks: list[Any], role: str, place: Fields) -> tuple[Message, ...]:
    """Nothing, unless these are a provider's blocks rather than text that happens to be JSON."""
    is_converse = all(len(block) == 1 and block.keys() <= _CONVERSE_KEYS for block in blocks)
    types = {str(block.get("type")) for block in blocks}
    if is_converse and (role != "tool" or any("toolResult" in block for block in blocks)):
        source = "bedrock"
    elif types & {"tool_use", "tool_result", "thinking"}:
        source = "anthropic"
    elif role != "tool" and types <= {"text", "image_url", "input_audio", "file"}:
        source = "openai-chat"
    else:
        return ()
    message = {"role": "user" if role == "tool" else role, "content": blocks}
    is_apart = role == "system" and source != "openai-chat"
    request = {"system": blocks, "messages": []} if is_apart else {"messages": [message]}
    try:
        return place.context.read(request, source)[0].messages
    except DragomanError:
        return ()


def _call(item: dict[str, Any]) -> dict[str, Any]:
    function = item["function"] if type(item.get("function")) is dict else item
    name = function.get("name", item.get("function.name"))
    arguments = function.get(key_of_arguments(function), item.get("function.arguments"))
    spelt = {"name": name, "arguments": UNRECORDED if arguments is None else arguments}
    return {"id": item.get("id"), "type": "function", "function": spelt}
