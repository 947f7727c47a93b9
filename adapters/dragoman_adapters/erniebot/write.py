"""Writes messages and requests."""

from typing import Any

from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Media,
    Message,
    SystemMessage,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import from_text, take_thoughts, write_definition

from .files import has_tag, write_tag

_OF_OBJECTS_ONLY = ("_token_count", "clarify")


def write_request(conversation: Conversation, context: WriteContext) -> dict[str, Any]:
    system, turns = [], list[Any]()
    for message in conversation.messages:
        stays = context.checking and (turns or context.hints(message).get("among_turns"))
        if isinstance(message, SystemMessage) and not stays:
            system.append(context.text(message))
        else:
            turns.append(write_message(message, context))
    request: dict[str, Any] = {"messages": turns}
    if any(system):
        request["system"] = "\n".join(filter(None, system))
    for tool in conversation.tools:
        function = write_definition(tool)
        if not context.checking:
            function.setdefault("description", "")
            # The SDK's own check wants "no parameters" spelt in full.
            if tool.parameters in (None, {}, {"type": "object"}):
                function["parameters"] = {"type": "object", "properties": {}}
        request.setdefault("functions", []).append(context.restore(tool, function))
    return context.restore(conversation, request)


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


_ARGUMENTS = {
    "assistant": {"function_call", "plugin_info", "search_info", "token_usage", "clarify"},
    "function": {"name"},
}
