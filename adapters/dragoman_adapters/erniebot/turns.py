"""One message, both ways. The name `messages` belongs to the drop-in classes."""

from typing import Any

from dragoman import (
    AIMessage,
    HumanMessage,
    Media,
    Message,
    Part,
    Reasoning,
    SystemMessage,
    Text,
    ToolCall,
    ToolMessage,
    Usage,
    WriteContext,
)
from dragoman.toolkit import Fields, from_text, read_role, take_thoughts, to_text

from . import messages as drop_in
from .detect import ends_in_tag
from .files import has_tag, read_attached, write_tag

_ROLES = frozenset({"system", "user", "assistant", "function"})
_OF_OBJECTS_ONLY = ("_token_count", "clarify")
_ARGUMENTS = {
    "assistant": {"function_call", "plugin_info", "search_info", "token_usage", "clarify"},
    "function": {"name"},
}


def read_message(message: Fields, in_request: bool = False) -> Message:
    """One message, as `to_dict()` or `vars()` gives it."""
    prefix = "_" if message.data.get("_role") is not None else ""
    role = read_role(message, _ROLES, f"{prefix}role")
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


def write_message(message: Message, context: WriteContext) -> dict[str, Any]:
    out: dict[str, Any] = {"role": message.role, "content": context.text(message)}
    hints = context.hints(message)
    if isinstance(message, AIMessage):
        if context.shape == "messages":
            out |= {"function_call": None, "plugin_info": None, "search_info": None}
        if message.tool_calls:
            out["function_call"] = _write_call(message, context)
    elif isinstance(message, ToolMessage):
        out = {"role": "function", "name": message.name or "", "content": out["content"]}
        context.take(message, "name")
        if hints.get("no_name") and not message.name and context.checking:
            del out["name"]
    elif isinstance(message, SystemMessage):
        out["role"] = "system"
    elif isinstance(message, HumanMessage):
        files = [part for part in message.parts if type(part) is Media and has_tag(part, context)]
        lines = [out["content"]] if out["content"] or hints.get("blank_line") else []
        out["content"] = "\n".join(lines + [write_tag(file, context) for file in files])
    context.restore(message, out)
    if context.objects and context.shape == "messages":
        _add_attributes(message, out, context)
    elif hints.get("attributes"):
        lost = {key.lstrip("_"): out.pop(key) for key in _OF_OBJECTS_ONLY if key in out}
        text = f"only ERNIE's objects have a place for {', '.join(lost)}"
        context.note("detail", "extras-dropped", text, lost, at=message)
    return out


def _write_call(message: AIMessage, context: WriteContext) -> dict[str, Any]:
    call = message.tool_calls[0]
    arguments: Any = context.arguments_text(call)
    if context.checking and (hints := context.hints(call)):
        if hints.get("parsed"):
            arguments = from_text(arguments, arguments)
        elif hints.get("null") and not call.arguments:
            arguments = None
    thought = "\n".join(take_thoughts(message, context))
    return context.restore(call, {"name": call.name, "thoughts": thought, "arguments": arguments})


def _add_attributes(message: Message, out: dict[str, Any], context: WriteContext) -> None:
    """What `build` needs beyond the dict."""
    out["_drop_in"] = context.options["drop_in"] or context.hints(message).get("drop_in")
    usage = message.usage if isinstance(message, AIMessage) else None
    if usage and usage.output_tokens is not None:
        context.take(message, "usage")
        asked = usage.input_tokens or 0
        out["token_usage"] = {"prompt_tokens": asked, "completion_tokens": usage.output_tokens}
    known = {"role", "content", "_drop_in", "_token_count"} | _ARGUMENTS.get(out["role"], set())
    if lost := {key: out.pop(key) for key in list(out) if key not in known}:
        text = f"ERNIE's objects have no place for {', '.join(lost)}"
        context.note("detail", "extras-dropped", text, lost, at=message)
