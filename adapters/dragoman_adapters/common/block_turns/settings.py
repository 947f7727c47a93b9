"""Claude's thinking, and the rules that tie both services' settings together."""

from typing import Any

from dragoman import Conversation, Settings, WriteContext
from dragoman.toolkit import CustomSetting

from ..keywords import REQUEST_SHAPES

__all__ = [
    "drop",
    "edited",
    "fit_answer",
    "fit_choice",
    "fit_thinking",
    "forced_tool",
    "mend",
    "no_effort",
    "thinking",
]

_LEAST_BUDGET = 1024
_BUDGETS = {"disabled": 0, "adaptive": -1}


def thinking(path: str) -> CustomSetting:
    """The row for Claude's `thinking` at `path`."""

    def read(given: Any) -> dict[str, Any] | None:
        kind = given.get("type") if type(given) is dict else None
        budget = given.get("budget_tokens") if kind == "enabled" else _BUDGETS.get(str(kind))
        return {"reasoning_budget": budget} if type(budget) is int else None

    def write(settings: Settings, context: WriteContext) -> dict[str, Any]:
        if (budget := settings.reasoning_budget) is None:
            return {}
        context.take(settings, "reasoning_budget")
        if budget > 0:
            return {path: {"type": "enabled", "budget_tokens": budget}}
        return {path: {"type": "adaptive" if budget else "disabled"}}

    return CustomSetting(("reasoning_budget",), path, read=read, write=write)


def drop(
    conversation: Conversation,
    context: WriteContext,
    reason: str,
    *fields: str,
    binds: bool = False,
) -> Conversation:
    """Remove settings that the target can't take, with a notice that gives the `reason`."""
    settings = conversation.settings
    if not (lost := {f: v for f in fields if (v := getattr(settings, f, None)) is not None}):
        return conversation
    assert settings is not None
    message = f"{' and '.join(lost)} didn't arrive: {reason}"
    if binds:
        context.note("content", "constraint-dropped", message, lost, at=settings)
    else:
        context.note("detail", "setting-dropped", message, lost, at=settings)
    context.take(settings, *lost)
    return edited(conversation, context, **dict.fromkeys(lost))


def mend(
    conversation: Conversation, context: WriteContext, problem: str, **changes: Any
) -> Conversation:
    """Report settings that the service refuses together, and change them if that is allowed."""
    settings = conversation.settings
    given = {f: value for f in changes if (value := getattr(settings, f)) != changes[f]}
    remedy = " and ".join(
        f"remove {f}" if changes[f] is None else f"make {f} {changes[f]!r}" for f in given
    )
    if not given or not context.fault("setting-illegal", problem, remedy, given, at=settings):
        return conversation
    assert settings is not None
    context.take(settings, *given)
    return edited(conversation, context, **changes)


def edited(conversation: Conversation, context: WriteContext, **changes: Any) -> Conversation:
    assert conversation.settings is not None
    return context.evolve(conversation, settings=context.evolve(conversation.settings, **changes))


def fit_choice(conversation: Conversation, context: WriteContext) -> Conversation:
    """A choice needs tools and names one at most. Offering fewer tools says the rest."""
    settings = conversation.settings
    if settings is None or context.shape not in REQUEST_SHAPES:
        return conversation
    hints = context.hints(conversation)
    if not (conversation.tools or hints.get("tool_places") or hints.get("continued")):
        if context.checking and settings.tool_choice != "required":
            return conversation
        reason, fields = (
            "the request has no tools",
            ("tool_choice", "allowed_tools", "parallel_calls"),
        )
        if context.native:
            return mend(conversation, context, reason, **dict.fromkeys(fields))
        return drop(
            conversation, context, reason, *fields, binds=settings.tool_choice == "required"
        )
    allowed = settings.allowed_tools
    if not allowed or settings.tool_choice == "none" or hints.get("tool_places"):
        return conversation
    tools = [tool for tool in conversation.tools if tool.name in allowed]
    if not tools and not context.native:
        reason = "the request defines no such tool"
        return drop(conversation, context, reason, "tool_choice", "allowed_tools", binds=True)
    if not tools or context.checking or forced_tool(settings):
        return conversation
    for tool in conversation.tools:
        if tool.name not in allowed:
            message = f"{context.format} has no allowed_tools, so {tool.name!r} isn't offered"
            context.note("change", "setting-illegal", message, tool, at=tool)
            context.discard(tool)
    context.take(settings, "allowed_tools")
    return edited(context.evolve(conversation, tools=tools), context, allowed_tools=None)


def forced_tool(settings: Settings) -> str | None:
    names = settings.allowed_tools or ()
    return names[0] if settings.tool_choice == "required" and len(names) == 1 else None


def no_effort(conversation: Conversation, context: WriteContext) -> Conversation:
    settings = conversation.settings
    if (
        settings is None
        or context.shape not in REQUEST_SHAPES
        or settings.reasoning_effort != "none"
    ):
        return conversation
    problem = "Claude has no effort 'none', but its thinking can be turned off"
    return mend(conversation, context, problem, reasoning_effort=None, reasoning_budget=0)


def fit_thinking(conversation: Conversation, context: WriteContext) -> Conversation:
    """Claude's rules on thinking. What binds the answer wins over it, and it wins over sampling.

    A budget below Claude's least can't arrive as it was set, so then the sampling stays instead.
    """
    settings = conversation.settings
    if settings is None or context.shape not in REQUEST_SHAPES:
        return conversation
    budget, length = settings.reasoning_budget, settings.max_tokens
    # What a request of the format's own may do beside adaptive thinking depends on its model.
    if not budget or (
        context.native and (budget < 0 or context.adapter.issuer(conversation) != "anthropic")
    ):
        return conversation
    if settings.tool_choice == "required":
        problem = "Claude can't think when a call is forced"
        return mend(conversation, context, problem, reasoning_budget=None)
    refused = {
        "temperature": settings.temperature not in (None, 1),
        "top_p": settings.top_p is not None and settings.top_p < 0.95,
        "top_k": settings.top_k is not None,
    }
    changes = {field: None for field, is_refused in refused.items() if is_refused}
    if changes and 0 < budget < _LEAST_BUDGET:
        problem = f"Claude thinks only with a budget of {_LEAST_BUDGET} or more, and fixed sampling"
        return mend(conversation, context, problem, reasoning_budget=None)
    if budget > 0:
        legal = max(budget, _LEAST_BUDGET)
        # With thinking between calls, which a header turns on, the budget is for the whole loop.
        if length is not None and legal >= length and not (context.native and conversation.tools):
            legal = max(length // 2, _LEAST_BUDGET) if length > _LEAST_BUDGET else 0
        problem = f"a thinking budget is at least {_LEAST_BUDGET}, and below max_tokens"
        conversation = mend(conversation, context, problem, reasoning_budget=legal or None)
        if not legal:
            return conversation
    return mend(conversation, context, "Claude's sampling is fixed while it thinks", **changes)


def fit_answer(conversation: Conversation, context: WriteContext) -> Conversation:
    """No stop string is blank, and an output schema says what its objects hold."""
    settings = conversation.settings
    if settings is None or context.shape not in REQUEST_SHAPES or context.checking:
        return conversation
    stops = settings.stop or ()
    is_claude = stops and context.adapter.issuer(conversation) == "anthropic"
    if blank := [text for text in stops if not (text.strip() if is_claude else text)]:
        message = f"{context.format} refuses a blank string in stop"
        context.note("content", "constraint-dropped", message, {"stop": blank}, at=settings)
        context.take(settings, "stop")
        conversation = edited(
            conversation, context, stop=tuple(t for t in stops if t not in blank) or None
        )
    if (schema := settings.output_schema) == {}:
        reason = f"{context.format} can't ask for JSON without a schema"
        return drop(conversation, context, reason, "output_schema", binds=True)
    if schema and (closed := _closed(schema)) != schema:
        problem, remedy = (
            "output_schema has open objects",
            "set their additionalProperties to false",
        )
        if context.fault(
            "setting-illegal", problem, remedy, {"output_schema": schema}, at=settings
        ):
            return edited(conversation, context, output_schema=closed)
    return conversation


def _closed(schema: Any) -> Any:
    if type(schema) is list:
        return list(map(_closed, schema))
    if type(schema) is not dict:
        return schema
    closed = dict(schema)
    for key, value in schema.items():
        if key in ("properties", "$defs", "definitions") and type(value) is dict:
            closed[key] = {name: _closed(inner) for name, inner in value.items()}
        elif key in ("items", "prefixItems", "anyOf", "oneOf"):
            closed[key] = _closed(value)
    return closed | {"additionalProperties": False} if "properties" in schema else closed
