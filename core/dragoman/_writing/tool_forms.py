"""Makes plain functions of another format's tools in namespaces and tools that take free text.

Readers mark these with the hints `namespace`, on a tool and its calls, and `free_text`, on a tool.
The latter names the one parameter that stands for the text. `reply_to` puts both hints on a call.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

from .._contract.renaming import Renaming
from .._contract.write_context import WriteContext
from .._model.messages import Conversation, Message, Tool, ToolMessage
from .._model.node import NOTHING
from .._model.parts import ToolCall

_HINTS = ("namespace", "free_text")
_Address = tuple[str | None, str]  # A namespace, and a name in it.


def as_functions(conversation: Conversation, context: WriteContext) -> Conversation:
    """A tool keeps its name unless another namespace has it too."""
    nodes: list[Tool | ToolCall] = [
        *conversation.tools,
        *context.survey(conversation).calls.values(),
    ]
    marks = {id(node): mark for node in nodes if node.extras and (mark := _mark(node, context))}
    if not marks:
        return conversation

    def address(node: Tool | ToolCall) -> _Address:
        return marks.get(id(node), ("", NOTHING))[1].get("namespace"), node.name

    known = {address(n): n for n in reversed(nodes) if isinstance(n, Tool) or id(n) in marks}
    names = _apart(dict(reversed(known.items())), context)
    # A reply's names are changed back last to first, so none may be changed into an earlier one's.
    for (namespace, name), sent in sorted(names.items(), key=lambda item: item[0][1] == item[1]):
        if mark := marks.get(id(known[namespace, name])):
            format, hints = mark
            text = partial(_text, hints["free_text"]) if "free_text" in hints else None
            extras = {format: {"hints": hints}}
            context.renamed(Renaming(sent, name=name, arguments=text, extras=extras))

    def plain(node: Any) -> Any:
        if not isinstance(node, Tool | ToolCall) or (place := address(node)) not in names:
            return node
        format, hints = marks.get(id(known[place]), ("", NOTHING))
        if isinstance(node, ToolCall) and "free_text" in hints:
            node = _wrapped(node, hints["free_text"], format, context)
        return node if names[place] == node.name else context.evolve(node, name=names[place])

    answered = context.answered(conversation)
    messages: list[Message] = []
    for index, message in enumerate(conversation.messages):
        if isinstance(message, ToolMessage):
            if message.name and index in answered:
                name = names.get(address(answered[index]), message.name)
                message = context.evolve(message, name=name)
        elif any(type(part) is ToolCall for part in message.parts):
            message = context.evolve(message, parts=list(map(plain, message.parts)))
        messages.append(message)
    if (settings := conversation.settings) and settings.allowed_tools:
        allowed = [sent for name in settings.allowed_tools for sent in _chosen(name, names)]
        settings = context.evolve(settings, allowed_tools=allowed)
    tools = list(map(plain, conversation.tools))
    return context.evolve(conversation, messages=messages, tools=tools, settings=settings)


def _mark(node: Tool | ToolCall, context: WriteContext) -> tuple[str, dict[str, Any]] | None:
    for format, kept in node.extras.items():
        hints = kept.get("hints", NOTHING)
        if format != context.format and ("namespace" in hints or "free_text" in hints):
            return format, {name: hints[name] for name in _HINTS if name in hints}
    return None


def _apart(known: Mapping[_Address, Any], context: WriteContext) -> dict[_Address, str]:
    bare = [name for _, name in known]
    used, names = set(bare), {}
    for (namespace, name), node in known.items():
        sent = name
        if namespace and bare.count(name) > 1:
            sent = f"{namespace}__{name}"
            while sent in used:
                sent += "_"
            used.add(sent)
            message = f"{name!r} of the namespace {namespace!r} was renamed to {sent!r}"
            context.note("change", "name-illegal", message, {"old": name, "new": sent}, at=node)
        names[namespace, name] = sent
    return names


def _chosen(choice: str, names: Mapping[_Address, str]) -> list[str]:
    """A choice names a tool, `namespace.tool`, or a whole namespace."""
    if (None, choice) in names:
        return [choice]
    found = [
        sent for (space, name), sent in names.items() if choice in (name, f"{space}.{name}", space)
    ]
    return found or [choice]


def _wrapped(call: ToolCall, key: str, format: str, context: WriteContext) -> ToolCall:
    if call.raw_arguments is None or (format not in call.extras and call.arguments):
        return call  # It was made as a function's call.
    message = f"the free text for {call.name!r} is under {key!r}"
    context.note("change", "arguments-wrapped", message, call.raw_arguments, at=call)
    return context.evolve(call, arguments={key: call.raw_arguments}, raw_arguments=None)


def _text(key: str, arguments: dict[str, Any]) -> dict[str, Any] | str:
    return arguments[key] if list(arguments) == [key] and type(arguments[key]) is str else arguments
