"""Writes requests."""

from typing import Any

from dragoman import Conversation, Message, SystemMessage, WriteContext

from .blocks import Block
from .contents import is_verbatim, write_contents, write_parts
from .spelling import Spelling
from .tools import write_tools


def write_request(conversation: Conversation, context: WriteContext) -> Any:
    system: list[Message] = []
    turns: list[Message] = []
    for message in conversation.messages:
        is_inline = context.checking and "role" in context.hints(message)
        (system if isinstance(message, SystemMessage) and not is_inline else turns).append(message)
    contents = write_contents(turns, context)
    if context.shape == "messages":
        return contents
    hints = context.hints(conversation)
    request: Block = {}
    if system:
        request[Spelling.key(hints, "systemInstruction")] = _instruction(system, context)
    request["contents"] = _listed(contents, hints.get("lone"), context)
    if hints.get("bare") and len(contents) == 1 and context.checking:
        request["contents"] = _only_text(contents[0], role="user") or contents
    context.restore(conversation, request)
    if tools := write_tools(conversation, request.get("tools"), context):
        request["tools"] = _listed(tools, hints.get("lone_tool"), context)
    return request


def _instruction(system: list[Message], context: WriteContext) -> Block | str:
    parts = [part for message in system for part in write_parts(message, context)]
    instruction = {"parts": _listed(parts, context.hints(system[0]).get("lone"), context)}
    for message in system:
        context.restore(message, instruction)
    for message in system[1:]:
        note = "there is one system instruction, so this message is joined to the one before"
        context.note("change", "turns-not-alternating", note, message.role, at=message)
    is_bare = context.checking and context.hints(system[0]).get("bare")
    return (is_bare and _only_text(instruction)) or instruction


def _only_text(content: Block, **others: str) -> str | None:
    """The text of a content that holds nothing else."""
    parts = content.get("parts")
    text = (
        parts[0].get("text") if type(parts) is list and parts and type(parts[0]) is dict else None
    )
    return text if content == {**others, "parts": [{"text": text}]} else None


def _listed(items: list[Any], was_lone: bool | None, context: WriteContext) -> Any:
    return items[0] if was_lone and len(items) == 1 and is_verbatim(context) else items
