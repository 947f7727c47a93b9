"""A request's settings, both ways, and the rules on those that only some models take."""

from typing import Any

from dragoman import Conversation, Settings, ToolCall, WriteContext
from dragoman.toolkit import (
    CustomSetting,
    Setting,
    SettingsTable,
    dig,
    from_text,
    to_text,
    without_nulls,
)

from ..common import REQUEST_SHAPES, issuer_of
from ..common.block_turns.settings import drop, edited, forced_tool, mend, thinking

_CHOICE, _OUTPUT = "toolConfig.toolChoice", "outputConfig.textFormat"
_TOP_K, _THINKING = "additionalModelRequestFields.top_k", "additionalModelRequestFields.thinking"


def _read_choice(choice: Any) -> dict[str, Any] | None:
    if type(name := dig(choice, "tool", "name")) is str:
        return {"tool_choice": "required", "allowed_tools": (name,)}
    if dig(choice, "any") is not None:
        return {"tool_choice": "required"}
    return None if dig(choice, "auto") is None else {"tool_choice": "auto"}


def _write_choice(settings: Settings, context: WriteContext) -> dict[str, Any]:
    if settings.tool_choice in (None, "none"):
        return {}
    context.take(settings, "tool_choice")
    if name := forced_tool(settings):
        context.take(settings, "allowed_tools")
        return {_CHOICE: {"tool": {"name": name}}}
    return {_CHOICE: {"auto" if settings.tool_choice == "auto" else "any": {}}}


def _read_output(wanted: Any) -> dict[str, Any] | None:
    given = dig(wanted, "structure", "jsonSchema")
    text, name, description = (dig(given, key) for key in ("schema", "name", "description"))
    if type(text) is not str or type(schema := from_text(text)) is not dict:
        return None
    if type(description) is str:
        schema = {"description": description, **schema}
    return {"output_schema": schema, "output_name": name if type(name) is str else None}


def _write_output(settings: Settings, context: WriteContext) -> dict[str, Any]:
    if not settings.output_schema:
        return {}
    context.take(settings, "output_schema", "output_name", "output_strict")
    given = without_nulls({"schema": to_text(settings.output_schema), "name": settings.output_name})
    return {_OUTPUT: {"type": "json_schema", "structure": {"jsonSchema": given}}}


SETTINGS = SettingsTable(
    Setting("model", "modelId"),
    Setting("max_tokens", "inferenceConfig.maxTokens", least=1),
    Setting("temperature", "inferenceConfig.temperature", least=0, most=1),
    Setting("top_p", "inferenceConfig.topP", least=0, most=1),
    Setting("stop", "inferenceConfig.stopSequences"),
    CustomSetting(
        ("tool_choice", "allowed_tools"), _CHOICE, read=_read_choice, write=_write_choice
    ),
    CustomSetting(
        ("output_schema", "output_name"), _OUTPUT, read=_read_output, write=_write_output
    ),
    Setting("reasoning_effort", "outputConfig.effort", least="low"),
    Setting("top_k", _TOP_K),
    thinking(_THINKING),
)


def is_for_claude(conversation: Conversation, context: WriteContext) -> bool:
    """By the model's name. Where none tells, a request that was Anthropic's is still for Claude."""
    model = conversation.settings and conversation.settings.model
    if issuer_of(model, "") or (model and not model.startswith("arn:")):
        return issuer_of(model, "") == "anthropic"
    return "anthropic" in (conversation.source, context.options.get("issuer"))


def claudes_own(conversation: Conversation, context: WriteContext) -> Conversation:
    """Each maker has its own keys in `additionalModelRequestFields`, and refuses others."""
    settings = conversation.settings
    if settings is None or context.shape not in REQUEST_SHAPES:
        return conversation
    if settings.reasoning_budget == 0 and settings.reasoning_effort in ("xhigh", "max"):
        problem = "without thinking, the effort is 'high' at most"
        conversation = mend(conversation, context, problem, reasoning_effort="high")
    if is_for_claude(conversation, context):
        return conversation
    had = context.hints(conversation).get("settings", ())
    fields = [
        f for f, path in (("top_k", _TOP_K), ("reasoning_budget", _THINKING)) if path not in had
    ]
    if settings.reasoning_effort == "none":
        fields.append("reasoning_effort")
    reason = "Converse takes that only in Claude's own fields, and the model isn't named as Claude"
    if context.checking:
        return mend(conversation, context, reason, **dict.fromkeys(fields))
    return drop(conversation, context, reason, *fields)


def no_calls(conversation: Conversation, context: WriteContext) -> Conversation:
    """Converse has no tool choice "none". Offering no tools says it, if none was called."""
    settings = conversation.settings
    if settings is None or settings.tool_choice != "none" or context.shape not in REQUEST_SHAPES:
        return conversation
    if context.checking:  # The choice was added to its own request, and is reported as lost.
        return conversation
    if ToolCall in context.kinds(conversation) or context.hints(conversation).get("tool_places"):
        reason = "Converse has no choice 'none', and this request must keep its tools"
        return drop(conversation, context, reason, "tool_choice", "allowed_tools", binds=True)
    for tool in conversation.tools:
        message = f"Converse has no tool_choice 'none', so {tool.name!r} isn't offered"
        context.note("change", "setting-illegal", message, tool, at=tool)
        context.discard(tool)
    fields = ("tool_choice", "allowed_tools", "parallel_calls")
    context.take(settings, *fields)
    return edited(context.evolve(conversation, tools=()), context, **dict.fromkeys(fields))
