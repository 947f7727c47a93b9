"""Reads one span of the Vercel AI SDK, whose `ai.*` attributes hold its own messages as JSON."""

from typing import Any

from dragoman import AIMessage, DragomanError, Part, Reasoning, Text
from dragoman.toolkit import Fields, first_value, parse_if_text, to_text, tool_call

from ..absent import UNRECORDED
from ..observation import Kind
from .calls import FINISH_REASONS, Call, Memory, definition, take_first
from .export import Span
from .finishing import finish

OPERATION = "ai.operationId"
_FUNCTIONS = ("ai.generateText", "ai.streamText", "ai.generateObject", "ai.streamObject")


def kind_of(span: Span) -> Kind:
    """A function's span holds a span for each call of the model, and one for each tool's run."""
    operation = str(span.attributes.data.get(OPERATION))
    if operation.endswith((".doGenerate", ".doStream")):
        return "model"
    return "agent" if operation in _FUNCTIONS else "tool" if operation == "ai.toolCall" else "other"


def read_call(call: Call, memory: Memory) -> None:
    attributes = call.span.attributes
    _read_request(call, "ai.prompt.messages" if call.kind == "model" else "ai.prompt")
    parts: list[Part] = []
    if reasoning := take_first(attributes, "ai.response.reasoning"):
        parts.append(Reasoning(reasoning))
    if text := take_first(attributes, "ai.response.text", "ai.response.object"):
        parts.append(Text(text))
    parts += map(_read_tool_call, _objects(call, "ai.response.toolCalls"))
    call.output = [AIMessage(parts)] if parts else []
    offered = [definition(tool.data, attributes) for tool in _objects(call, "ai.prompt.tools")]
    call.tools = [tool for tool in offered if tool]
    reason = take_first(attributes, "ai.response.finishReason")
    reason = reason and FINISH_REASONS.get(reason.replace("-", "_"), "other")
    call.response_id = take_first(attributes, "ai.response.id")
    model = take_first(attributes, "ai.response.model", "ai.model.id")
    finish(call, {"id": call.response_id, "model": model, "finish_reason": reason})


def _read_request(call: Call, key: str) -> None:
    attributes = call.span.attributes
    if (request := _data(call, key)) is None:
        return
    try:
        call.input = list((read := attributes.context.read(request, "vercel-ai")[0]).messages)
    except DragomanError as error:
        attributes.fail(error.message, key)
    call.notices += read.notices


def _data(call: Call, key: str) -> Any:
    if not (given := call.span.attributes.take(key, object)):
        return None
    if (value := parse_if_text(given)) is None:
        call.lacks(f"{key} is no JSON; a limit on its length may have cut it", given)
    return value


def _objects(call: Call, key: str) -> list[Fields]:
    attributes, items = call.span.attributes, _data(call, key) or []
    if type(items) is not list:
        attributes.fail("expected a list", key)
    return [Fields(parse_if_text(item), attributes, key, index) for index, item in enumerate(items)]


def _read_tool_call(entry: Fields) -> Part:
    arguments = first_value(entry.data, "input", "args")
    name, id = entry.need("toolName", str), entry.take("toolCallId", str)
    return tool_call(name, id, UNRECORDED if arguments is None else arguments)


def read_tool_run(run: Call) -> None:
    attributes = run.span.attributes
    if name := take_first(attributes, "ai.toolCall.name"):
        arguments = first_value(attributes.data, "ai.toolCall.args", "ai.toolCall.input")
        id = take_first(attributes, "ai.toolCall.id")
        run.call = tool_call(name, id, UNRECORDED if arguments is None else arguments)
        result = first_value(attributes.data, "ai.toolCall.result", "ai.toolCall.output")
        if result is not None:  # A string is quoted once more.
            run.result = text if type(text := parse_if_text(result)) is str else to_text(result)
