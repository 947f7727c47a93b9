"""Writes the steps that an agent's memory holds, or a list of chat messages."""

from typing import Any

from dragoman import (
    AIMessage,
    Conversation,
    Media,
    Message,
    SystemMessage,
    ToolMessage,
    WriteContext,
)

from .blocks import image_url, write_call, write_usage
from .messages import write_message


def write(conversation: Conversation, context: WriteContext) -> Any:
    if context.shape == "steps":
        return _write_steps(conversation.messages, context)
    return [write_message(message, context) for message in conversation.messages]


def _write_steps(messages: tuple[Message, ...], context: WriteContext) -> list[dict[str, Any]]:
    steps: list[dict[str, Any]] = []
    number, index = 0, 0
    while index < len(messages):
        message, end = messages[index], index + 1
        if (key := context.hints(message).get("feedback")) and steps and "step_number" in steps[-1]:
            _add_feedback(message, key, steps[-1], context)
            index = end
            continue
        if isinstance(message, SystemMessage):
            step: dict[str, Any] = {"system_prompt": context.text(message)}
        elif not isinstance(message, AIMessage | ToolMessage):
            number = 0
            step = {"task": context.text(message), "task_images": _images(message, context)}
        elif isinstance(message, AIMessage) and context.hints(message).get("step") == "plan":
            step = {"plan": context.text(message), "token_usage": _usage(message, context)}
        else:
            while end < len(messages) and isinstance(messages[end], ToolMessage):
                end += 1
            number += 1
            goes_on = end < len(messages) and isinstance(messages[end], AIMessage)
            step = _action(messages[index:end], number, goes_on, context)
        steps.append(context.restore(message, step) if context.hints(message).get("step") else step)
        index = end
    for step in steps:
        if step.get("error") and "message" not in step["error"]:  # It was edited away.
            step["error"] = None
    return steps


def _add_feedback(message: Message, key: str, step: dict[str, Any], context: WriteContext) -> None:
    """What was read from a step's error, observations or images goes back into that step."""
    text = context.text(message)
    if images := _images(message, context):
        step["observations_images"] = (step["observations_images"] or []) + images
    if text and key == "error":
        step |= {"error": {**(step.get("error") or {}), "message": text}, "action_output": None}
        step["is_final_answer"] = False
    elif text:
        step["observations"] = "\n".join(filter(None, (step.get("observations"), text)))


def _action(
    messages: tuple[Message, ...], number: int, goes_on: bool, context: WriteContext
) -> dict[str, Any]:
    step: dict[str, Any] = {"step_number": number, "tool_calls": [], "is_final_answer": False}
    results = [message for message in messages if isinstance(message, ToolMessage)]
    if isinstance(turn := messages[0], AIMessage):
        step["model_output"] = context.text(turn) or None
        step["tool_calls"] = [write_call(call, context) for call in turn.tool_calls]
        step["token_usage"] = _usage(turn, context)
        if not (turn.tool_calls or results or goes_on):
            step |= {"is_final_answer": True, "action_output": step["model_output"]}
    # The agent puts its results in the order of their ids.
    results.sort(key=lambda result: result.tool_call_id or "")
    texts = [context.text(result) for result in results]
    has_failed = bool(results) and all(result.is_error for result in results)
    if has_failed:
        step["error"] = {"message": "\n".join(dict.fromkeys(texts))}
        if not context.hints(messages[0]).get("step"):
            step["error"]["type"] = "AgentToolExecutionError"
    elif results:
        step["observations"] = "\n".join(texts)
    for result in results if not has_failed else ():
        context.omit(result, "is_error")
    if len(results) > 1:
        text = "a step holds its results as one text, so they were joined"
        context.note("change", "results-joined", text, texts, at=results[0])
    images: list[str] = []
    for result in results:
        if shown := _images(result, context):
            text = "a step holds images apart from its results, and the model gets them as a user's"
            context.note("change", "media-misplaced", text, at=result)
            images += shown
    step["observations_images"] = images or None
    return step


def _usage(turn: AIMessage, context: WriteContext) -> dict[str, Any] | None:
    return write_usage(turn.usage, context) if turn.usage else None


def _images(message: Message, context: WriteContext) -> list[str] | None:
    images = []
    for part in message.parts:
        if isinstance(part, Media) and part.data is not None and (url := image_url(part, context)):
            context.take(part)
            images.append(url)
    return images or None
