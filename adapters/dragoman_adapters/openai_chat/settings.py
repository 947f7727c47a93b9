"""A request's settings, both ways."""

from typing import Any

from dragoman import Conversation, Settings, WriteContext
from dragoman.toolkit import Fields, Setting, SettingsTable

from ..common import CHAT_CHOICE, CHAT_OUTPUT, REQUEST_SHAPES

_ROWS = (
    Setting("model", "model"),
    Setting("max_tokens", "max_completion_tokens", "max_tokens"),
    Setting("temperature", "temperature", least=0, most=2),
    Setting("top_p", "top_p", least=0, most=1),
    Setting("stop", "stop", most=4),
    Setting("seed", "seed"),
    CHAT_CHOICE,
    Setting("parallel_calls", "parallel_tool_calls"),
    CHAT_OUTPUT,
)
_OF_VENDORS = SettingsTable(
    *_ROWS,
    Setting("top_k", "top_k"),
    Setting("reasoning_effort", "reasoning_effort", "reasoning.effort"),
    Setting("reasoning_budget", "reasoning.max_tokens"),
)
_VENDORS_PATHS = frozenset({"top_k", "reasoning.effort", "reasoning.max_tokens"})
# Each with the values that bind nothing.
_UNSAID: dict[str, tuple[Any, ...]] = {
    "function_call": ("auto",),
    "logit_bias": ({},),
    "n": (1,),
}
# The largest budget that each effort stands for. Any above them is "high".
_EFFORTS = ((0, "none"), (4096, "low"), (16384, "medium"))


class _ChatSettings(SettingsTable):
    """OpenAI refuses the vendors' settings, so only a request that came with some gets them."""

    def read(self, request: Fields) -> Settings | None:
        # In a record that names no model, `top_k` and `reasoning` are a data set's columns.
        return _OF_VENDORS.read(request) if request.data.get("model") else super().read(request)

    def write(
        self, conversation: Conversation, request: dict[str, Any], context: WriteContext
    ) -> None:
        write = _OF_VENDORS.write if _is_vendors(conversation, context) else super().write
        write(conversation, request, context)


SETTINGS = _ChatSettings(*_ROWS, Setting("reasoning_effort", "reasoning_effort"))


def _is_vendors(conversation: Conversation, context: WriteContext) -> bool:
    spelling = context.hints(conversation).get("settings", ())
    return conversation.source == context.adapter.name and not _VENDORS_PATHS.isdisjoint(spelling)


def budget_as_effort(conversation: Conversation, context: WriteContext) -> Conversation:
    """OpenAI has no budget of tokens for reasoning, so the nearest effort stands in."""
    settings = conversation.settings
    if settings is None or settings.reasoning_effort or context.checking:
        return conversation
    budget = settings.reasoning_budget
    if budget is None or budget < 0 or context.shape not in REQUEST_SHAPES:
        return conversation
    if _is_vendors(conversation, context):
        return conversation
    effort = next((effort for most, effort in _EFFORTS if budget <= most), "high")
    problem, value = f"{context.adapter.name} has no reasoning_budget", {"reasoning_budget": budget}
    context.fault("setting-illegal", problem, f"ask for the effort {effort!r}", value, at=settings)
    context.take(settings, "reasoning_budget")
    settings = context.evolve(settings, reasoning_effort=effort, reasoning_budget=None)
    return context.evolve(conversation, settings=settings)


def type_choice(request: dict[str, Any]) -> None:
    """A choice must name a custom tool under that type, which only the definitions show."""
    choice, tools = request.get("tool_choice"), request.get("tools")
    if type(choice) is not dict or type(tools) is not list:
        return
    custom = [tool["custom"].get("name") for tool in tools if _has(tool, "custom")]

    def typed(item: Any) -> Any:
        is_custom = _has(item, "function") and item["function"].get("name") in custom
        return {"type": "custom", "custom": item["function"]} if is_custom else item

    if _has(choice, "allowed_tools") and type(choice["allowed_tools"].get("tools")) is list:
        allowed = choice["allowed_tools"]
        choice = choice | {"allowed_tools": allowed | {"tools": list(map(typed, allowed["tools"]))}}
    request["tool_choice"] = typed(choice)


def _has(item: Any, key: str) -> bool:
    return type(item) is dict and type(item.get(key)) is dict


def binding_keys(request: dict[str, Any]) -> list[str] | None:
    """The keys that bind the model, although no setting can say them."""
    keys = [key for key in _UNSAID if request.get(key) not in (None, *_UNSAID[key])]
    keys += [
        row.paths[0]
        for row in (CHAT_CHOICE, CHAT_OUTPUT)
        if (value := request.get(row.paths[0]))
        and value != {"type": "text"}
        and not row.read(value)
    ]
    return keys or None
