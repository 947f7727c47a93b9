"""Live objects of smolagents, and the PIL images in them, in and out."""

import dataclasses
import io
from typing import Any

from dragoman import WriteContext
from dragoman.toolkit import class_names, media_bytes, media_from_url, require

from ..common import unpack_image
from .detect import is_image

_ERRORS = (
    "AgentParsingError",
    "AgentExecutionError",
    "AgentToolCallError",
    "AgentToolExecutionError",
    "AgentGenerationError",
)


def unpack(value: Any) -> Any:
    classes = class_names(value)
    if "MultiStepAgent" in classes:
        return value.memory
    if "AgentMemory" in classes:
        return [value.system_prompt, *value.steps]
    if "ActionStep" in classes:
        return _unpack_action(value)
    if "PlanningStep" in classes:
        return dataclasses.replace(value, model_input_messages=[]).dict()
    if "Timing" in classes:
        return value.dict()
    return unpack_image(value)


def _unpack_action(step: Any) -> dict[str, Any]:
    """Its `dict()`, but for what that would spoil, and the history that each step repeats."""
    spoilt = {"observations_images": step.observations_images, "action_output": step.action_output}
    system = (step.model_input_messages or [])[:1]
    lean = dataclasses.replace(step, model_input_messages=system, **dict.fromkeys(spoilt))
    data: dict[str, Any] = lean.dict() | spoilt
    # It parses every string that looks like JSON, also inside a call's arguments.
    if reply := step.model_output_message:
        data["model_output_message"]["tool_calls"] = reply.tool_calls
        if hasattr(reply.raw, "model_fields_set"):  # It misses a vendor's own fields.
            data["model_output_message"]["raw"] = reply.raw
    for saved, call in zip(data["tool_calls"], step.tool_calls or (), strict=True):
        saved["function"]["arguments"] = call.arguments
    return data


def _image(url: str) -> Any:
    image = require("PIL.Image", "smolagents").open(
        io.BytesIO(media_bytes(media_from_url(url)) or b"")
    )
    image.load()
    return image


def build(data: Any, context: WriteContext) -> Any:
    return (_build_steps if context.shape == "steps" else _build_messages)(data)


def _build_messages(items: list[dict[str, Any]]) -> list[Any]:
    smolagents = require("smolagents", "smolagents")
    for item in items:
        for block in item["content"] if type(item.get("content")) is list else ():
            if block.get("type") == "image" and is_image(block.get("image")):
                block["image"] = _image(block["image"])
    return [smolagents.ChatMessage.from_dict(item, token_usage=_usage(item)) for item in items]


def _build_steps(items: list[dict[str, Any]]) -> list[Any]:
    memory = require("smolagents.memory", "smolagents")
    return [_build_step(item, memory) for item in items]


def _build_step(item: dict[str, Any], memory: Any) -> Any:
    if "system_prompt" in item:
        return memory.SystemPromptStep(item["system_prompt"])
    if "task" in item:
        return memory.TaskStep(item["task"], _images(item["task_images"]))
    times = item.get("timing") or {}
    timing = memory.Timing(times.get("start_time", 0.0), times.get("end_time"))
    if "plan" in item:
        reply = memory.ChatMessage(memory.MessageRole.ASSISTANT, item["plan"])
        return memory.PlanningStep([], reply, item["plan"], timing, _usage(item))
    calls = [memory.ToolCall(**call["function"], id=call["id"]) for call in item["tool_calls"]]
    plain = ("model_output", "code_action", "observations", "action_output", "is_final_answer")
    return memory.ActionStep(
        item["step_number"],
        timing,
        tool_calls=calls or None,
        error=_error(item.get("error")),
        observations_images=_images(item["observations_images"]),
        token_usage=_usage(item),
        **{key: item.get(key) for key in plain},
    )


def _images(urls: list[str] | None) -> list[Any] | None:
    return [_image(url) for url in urls] if urls else None


def _usage(item: dict[str, Any]) -> Any:
    if not (usage := item.get("token_usage")):
        return None
    counts = (usage.get(key) or 0 for key in ("input_tokens", "output_tokens"))
    return require("smolagents", "smolagents").TokenUsage(*counts)


def _error(error: dict[str, Any] | None) -> Any:
    if not error:
        return None
    smolagents = require("smolagents", "smolagents")
    name = error.get("type") if error.get("type") in _ERRORS else "AgentError"
    # An error logs itself as it is made.
    console = require("rich.console", "smolagents").Console(quiet=True)
    return getattr(smolagents, str(name))(error["message"], smolagents.AgentLogger(console=console))
