"""Reads messages, requests, and an agent's response or memory."""

from typing import Any

from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Message,
    Part,
    Reasoning,
    SystemMessage,
    Text,
    ToolCall,
    ToolMessage,
    Usage,
)
from dragoman.toolkit import Fields, read_definition, read_role, to_text

from . import messages as drop_in
from .files import ends_in_tag, read_attached

ROLES = frozenset({"system", "user", "assistant", "function"})
SETTINGS = frozenset(
    """_config_ disable_search enable_citation extra_data extra_params headers max_output_tokens
    model penalty_score plugins request_timeout response_format stop stream temperature
    tool_choice top_p user_id validate_functions""".split()
)


def read_request(request: Fields) -> Conversation:
    system = request.take("system", str)
    messages: list[Message] = [SystemMessage(system)] if system else []
    request.need("messages", list)
    messages += [read_message(item, in_request=True) for item in request.each("messages")]
    tools = [read_definition(function) for function in request.each("functions")]
    metadata = request.columns(SETTINGS)
    return Conversation(messages, tools=tools, metadata=metadata, extras=request.extras())


def read_agent_response(response: Fields) -> Conversation:
    response.need("chat_history", list)
    messages = [read_message(item) for item in response.each("chat_history")]
    if messages and response.data.get("text") == messages[-1].text:
        response.ignore("text")
    return Conversation(messages, extras=response.extras(response.rest(), derived=True))


def read_memory(memory: Fields) -> Conversation:
    messages = [read_message(item) for item in memory.each("_memory")]
    if not any(isinstance(message, ToolMessage) for message in messages):
        problem = (
            "an agent's memory keeps only questions and answers; "
            "any calls are in the response's chat_history"
        )
        memory.context.note("problem", "calls-missing", problem)
    return Conversation(messages, extras=memory.extras(derived=True))


def read_message(message: Fields, in_request: bool = False) -> Message:
    """One message, as `to_dict()` or `vars()` gives it."""
    prefix = "_" if message.data.get("_role") is not None else ""
    role = read_role(message, ROLES, f"{prefix}role")
    if role == "tool":
        message.fail("ERNIE has the role 'function' for results, and no 'tool'", f"{prefix}role")
    text = (_attribute(message, "_content", str) if prefix else message.take("content", str)) or ""
    if prefix:
        message.ignore("_to_dict_keys", "_drop_in", "_chunk")
    else:
        message.absent(content="")
    count = _attribute(message, "_token_count", int)
    parts: list[Part] = [Text(text)] if text else []
    hints: dict[str, Any] = {"drop_in": bool(message.data.get("_drop_in"))}
    if role == "assistant":
        return _read_assistant(message, parts, count, hints, in_request)
    if count is not None and not (role == "system" and count == len(text)):
        message.leave("_token_count", count)
        hints["attributes"] = True
    name = message.take("name", str) if role == "function" else None
    message.refuse_strays()
    if role == "function":
        return ToolMessage(
            parts, name=name or None, extras=message.extras(**hints, no_name=not name)
        )
    if role == "system":
        return SystemMessage(parts, extras=message.extras(**hints, among_turns=in_request))
    if role != "user":
        return Message(parts, role=role, extras=message.extras(**hints))
    if ends_in_tag(text):
        parts = read_attached(text, message.context)
        hints["blank_line"] = text.startswith("\n") and not isinstance(parts[0], Text)
    return HumanMessage(parts, extras=message.extras(**hints))


def _attribute(message: Fields, key: str, kind: type) -> Any:
    """A value that the objects have and their dicts lack, so that a null isn't spelling."""
    if message.data.get("_role") is None:
        return None
    value: Any = message.take(key, kind) if message.data.get(key) else message.data.get(key)
    message.ignore(key)
    return value if type(value) is kind else None


def _read_assistant(
    message: Fields, parts: list[Part], count: int | None, hints: dict[str, Any], in_request: bool
) -> AIMessage:
    asked, usage = _attribute(message, "query_tokens_count", int), None
    if count is not None:
        text = message.data.get("_content") or ""
        # A count that the class made up is no usage, and is made up again on the way back.
        if asked or count != drop_in.AIMessage(text).token_count:
            usage = Usage(asked, output_tokens=count)
    if _attribute(message, "clarify", bool):
        message.leave("clarify", True)
        hints["attributes"] = True
    parts = with_call(message, parts)
    if not in_request:
        message.absent(function_call=None, plugin_info=None, search_info=None)
    message.refuse_strays()
    return AIMessage(parts, usage=usage, extras=message.extras(**hints))


def with_call(owner: Fields, said: list[Part]) -> list[Part]:
    """What was `said`, between the thoughts and the call of the `function_call` in `owner`."""
    if not owner.take("function_call", dict):
        return said
    call = owner.one("function_call")
    name, thoughts = call.need("name", str), call.take("thoughts", str)
    arguments = call.take("arguments", object)
    call.absent(thoughts="", arguments="{}")
    null = arguments is None and "arguments" in call.data
    extras = call.extras(parsed=arguments is not None and type(arguments) is not str, null=null)
    text = None if arguments is None else to_text(arguments)
    parts = [*said, ToolCall(name, raw_arguments=text, extras=extras)]
    return [Reasoning(thoughts), *parts] if thoughts else parts
