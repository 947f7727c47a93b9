"""The step that keeps the settings about tools in line with the tools."""

from typing import Any

from ..._contract.adapter import Step
from ..._contract.write_context import WriteContext
from ..._model.messages import Conversation
from .._kept import leftovers_of

_ABOUT_TOOLS = ("tool_choice", "allowed_tools", "parallel_calls")


def choice_among_tools() -> Step:
    """Remove a tool choice and `parallel_calls` from a request without tools.

    Also remove from `allowed_tools` the names that no tool has.
    """

    def step(conversation: Conversation, context: WriteContext) -> Conversation:
        settings = conversation.settings
        if settings is None or context.shape not in ("request", "batch"):
            return conversation
        names = {tool.name for tool in conversation.tools}
        has_others = bool(leftovers_of(conversation, context.format).get("tools"))
        changes: dict[str, Any] = {}
        if not (names or has_others):
            changes = {name: None for name in _ABOUT_TOOLS if getattr(settings, name) is not None}
            problem = f"{context.adapter.name} refuses {' and '.join(changes)} without tools"
        elif not has_others and not names.issuperset(settings.allowed_tools or ()):
            allowed = [name for name in settings.allowed_tools or () if name in names]
            changes = {"allowed_tools": allowed or None}
            if not allowed and settings.tool_choice == "required":
                changes["tool_choice"] = None  # It would force some other tool.
            problem = "the tool choice names a tool that the request doesn't have"
        elif len(names) > 1 and not context.native and names == set(settings.allowed_tools or ()):
            # Naming every tool narrows nothing, and fewer servers take a list than a plain choice.
            context.take(settings, "allowed_tools")
            plain = context.evolve(settings, allowed_tools=None)
            return context.evolve(conversation, settings=plain)
        if not changes:
            return conversation
        old = {name: getattr(settings, name) for name in changes}
        if not context.native and (settings.tool_choice == "required" or settings.allowed_tools):
            context.note("content", "constraint-dropped", problem, old, at=settings)
        elif not context.fault("setting-illegal", problem, "leave that out", old, at=settings):
            return conversation
        context.take(settings, *changes)
        return context.evolve(conversation, settings=context.evolve(settings, **changes))

    return step
