"""Steps that rewrite the names that a target forbids."""

import re
from typing import Any

from ..._contract.adapter import Step
from ..._contract.renaming import Renaming
from ..._contract.write_context import WriteContext
from ..._model.messages import Conversation, Tool, ToolMessage
from ..._model.node import Node
from ..._model.parts import ToolCall
from ._edit import with_messages
from ._spelling import NameRule

_CHOICE = re.compile(r"(?i)tool_?(choice|config)|function_?call").fullmatch


def tool_names(characters: str, *, max_length: int | None = None, first: str | None = None) -> Step:
    """Rewrite tools' names, alike in definitions, calls and results, and without collisions.

    `characters`, and `first` for the first of them, are the inside of a regular expression's class.
    """
    spelling = NameRule(characters, max_length, first=first)

    def step(conversation: Conversation, context: WriteContext) -> Conversation:
        named: dict[str, Node] = {tool.name: tool for tool in conversation.tools}
        for call in context.survey(conversation).calls.values():
            if call.name not in named:
                named[call.name] = call
        if not (new := _respelt(named, spelling, "tool's", context)):
            return conversation

        def renamed(node: Node) -> Node:
            if isinstance(node, Tool | ToolCall | ToolMessage) and node.name in new:
                return context.evolve(node, name=new[node.name])
            return node

        messages = [
            renamed(message)
            if isinstance(message, ToolMessage)
            else context.evolve(message, parts=[renamed(part) for part in message.parts])
            for message in conversation.messages
        ]
        tools = [renamed(tool) for tool in conversation.tools]
        extras = dict(conversation.extras)
        if context.format in extras:  # A setting may name a tool, to force its use.
            extras[context.format] = _replaced(extras[context.format], new)
        for old, name in new.items():
            context.renamed(Renaming(name, name=str(old)))
        if (settings := conversation.settings) and settings.allowed_tools:
            allowed = [new.get(name, name) for name in settings.allowed_tools]
            settings = context.evolve(settings, allowed_tools=allowed)
        return context.evolve(
            conversation, messages=messages, tools=tools, settings=settings, extras=extras
        )

    return step


def _replaced(value: Any, new: dict[str | None, str], key: str = "", chooses: bool = False) -> Any:
    """Rename tools in the setting that chooses among them, and nowhere else."""
    if isinstance(value, dict):
        return {
            name: _replaced(item, new, str(name), chooses or bool(_CHOICE(str(name))))
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [_replaced(item, new, key, chooses) for item in value]
    is_name = chooses and isinstance(value, str) and key.lower().endswith(("name", "names"))
    return new.get(value, value) if is_name else value


def speaker_names(characters: str, *, max_length: int | None = None) -> Step:
    """Rewrite speakers' names, each the same way throughout, and without collisions."""
    spelling = NameRule(characters, max_length)

    def step(conversation: Conversation, context: WriteContext) -> Conversation:
        named: dict[str, Node] = {}
        for message in conversation.messages:
            if message.name and not isinstance(message, ToolMessage):
                named.setdefault(message.name, message)
        if not (new := _respelt(named, spelling, "speaker's", context)):
            return conversation
        messages = [
            context.evolve(message, name=new[message.name])
            if message.name in new and not isinstance(message, ToolMessage)
            else message
            for message in conversation.messages
        ]
        return with_messages(conversation, messages, context)

    return step


def _respelt(
    named: dict[str, Node], spelling: NameRule, whose: str, context: WriteContext
) -> dict[str | None, str]:
    new: dict[str | None, str] = {}
    used = set(named)
    for old, node in named.items():
        if not spelling.legal(old):
            name = spelling.respell(old, used)
            used.add(name)
            problem = f"the {whose} name {old!r} is illegal in {context.adapter.name}"
            value = {"old": old, "new": name}
            if context.fault("name-illegal", problem, f"rewrite it as {name!r}", value, at=node):
                new[old] = name
    return new
