"""The SDK's rules for a history, which are fewer than the service's."""

from dragoman.toolkit import steps

from ..openai_responses import OpenAIResponses

# The SDK removes its own fields before it sends, and needs them until then. Of two calls
# with one id it sends only the later.
STEPS = (
    *OpenAIResponses.history_steps,
    steps.call_ids(max_length=64, unique=True),
    steps.tool_names("a-zA-Z0-9_-", max_length=64),
)
