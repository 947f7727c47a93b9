"""A request, both ways, and the SDK's objects."""

from typing import Any

from dragoman import (
    AIMessage,
    Conversation,
    Message,
    ReadContext,
    SystemMessage,
    Tool,
    WriteContext,
)
from dragoman.toolkit import (
    Fields,
    read_definition,
    read_tools,
    unpack_model,
    with_tools,
    write_definition,
)

from ..common import only_known
from .blocks import Block
from .response import write_response
from .settings import SETTINGS, binding_keys
from .steps import read_history, read_input, write_history

# The arguments of the SDK's `create`. A request's other keys are a data set's columns.
_KEYS = frozenset(
    """agent agent_config background cache_control cached_content continuation_token environment
    generation_config input input_mode labels model previous_interaction_id response_format
    response_mime_type response_modalities safety_settings service_tier store stream
    system_instruction tools webhook_config""".split()
)


def read_request(data: Any, context: ReadContext) -> Conversation:
    if type(data) is list or (type(data) is dict and "input" not in data and "type" in data):
        return Conversation(read_history(context.each(data)))
    request = Fields(data, context)
    system = request.take("system_instruction", str)
    messages = [*([SystemMessage(system)] if system else []), *read_input(request)]
    tools, places = read_tools(request, _read_tool)
    settings, metadata = SETTINGS.read(request), request.columns(_KEYS)
    is_continued = bool(data.get("previous_interaction_id") or data.get("cached_content"))
    extras = request.extras(
        tool_places=places, continued=is_continued, binding=binding_keys(data, settings)
    )
    return Conversation(messages, tools=tools, settings=settings, metadata=metadata, extras=extras)


def _read_tool(tool: Fields) -> Tool | None:
    return read_definition(tool) if tool.take("type", str) == "function" else None


def write(conversation: Conversation, context: WriteContext) -> Any:
    if context.shape == "response":
        (turn,) = conversation.messages
        assert isinstance(turn, AIMessage)
        return write_response(turn, context)
    system: list[Message] = []
    turns: list[Message] = []
    for message in conversation.messages:
        is_instruction = isinstance(message, SystemMessage) and not context.hints(message)
        (system if is_instruction else turns).append(message)
    steps = write_history(turns, context)
    if context.shape == "messages":
        return steps
    hints = context.hints(conversation)
    request: Block = {"input": _as_given(steps, hints.get("input"))}
    if system:
        request["system_instruction"] = "\n\n".join([context.text(each) for each in system])
    for message in system[1:]:
        note = "there is one system instruction, so this message is joined to the one before"
        context.note("change", "turns-not-alternating", note, message.role, at=message)
    context.restore(conversation, request)
    SETTINGS.write(conversation, request, context)
    tools = [
        context.restore(tool, {"type": "function", **write_definition(tool)})
        for tool in conversation.tools
    ]
    return with_tools(request, tools, hints.get("tool_places", ()))


def _as_given(steps: list[Block], form: str | None) -> Any:
    """A lone step, or the user's lone turn, in the short form that it came in."""
    if form is None or len(steps) != 1:
        return steps
    if form == "step":
        return steps[0]
    blocks = steps[0].get("content") if steps[0]["type"] == "user_input" else None
    if not blocks or form == "blocks" or len(blocks) > 1:
        return blocks or steps
    is_text = form == "text" and blocks[0].keys() == {"type", "text"}
    return blocks[0]["text"] if is_text else blocks[0]


def unpack(value: Any) -> Any:
    if not type(value).__module__.startswith("google.genai._gaos."):
        return NotImplemented
    # The SDK wraps a step or an event of a type that it doesn't know.
    return value.raw if getattr(value, "is_unknown", False) else unpack_model(value, by_alias=True)


def build(data: Any, context: WriteContext) -> Any:
    return only_known(data, _KEYS, context) if context.shape == "request" else data
