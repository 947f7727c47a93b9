"""A request's settings, both ways."""

from dragoman import Conversation, WriteContext
from dragoman.toolkit import Setting, SettingsTable

from ..common import CHAT_OUTPUT, choice_of_one, issuer_of

SETTINGS = SettingsTable(
    Setting("model", "model"),
    Setting("max_tokens", "max_tokens"),
    Setting("temperature", "temperature", least=0, most=1.5),
    Setting("top_p", "top_p", least=0, most=1),
    Setting("top_k", "top_k"),
    Setting("stop", "stop"),
    Setting("seed", "random_seed", least=0),
    choice_of_one("auto", "none", "required"),
    Setting("parallel_calls", "parallel_tool_calls"),
    CHAT_OUTPUT,
    Setting("reasoning_effort", "reasoning_effort"),
)


def own_model(conversation: Conversation, context: WriteContext) -> Conversation:
    """A request that was read as Chat Completions' may name another maker's model."""
    settings, named = conversation.settings, context.hints(conversation).get("model")
    if context.native or settings is None or settings.model != named:
        return conversation
    if issuer_of(named, "mistral") == "mistral":
        return conversation
    return context.evolve(conversation, settings=context.evolve(settings, model=None))
