"""Mistral refuses any key or block that it doesn't know, and Chat Completions has many."""

from collections.abc import Iterator
from typing import Any

from dragoman import Conversation, Message, Part, Tool, Unknown, WriteContext
from dragoman.toolkit import extras_for, extras_without, leftovers_of, with_messages

from ..common import issuer_of
from ..openai_chat import write_message, write_tool
from .messages import in_own_blocks

_MESSAGE_KEYS = {
    "system": {"role", "content"},
    "user": {"role", "content"},
    "assistant": {"role", "content", "tool_calls", "prefix", "weight"},
    "tool": {"role", "content", "tool_call_id", "name"},
}
_OWN_KEYS: tuple[str, ...] = ("prefix", "weight")
_TOOL_KEYS = {"name", "description", "parameters", "strict"}
_CALL_KEYS = {"id", "type", "function", "index"}
# None stands for any keys.
_BLOCK_KEYS: dict[str, set[str] | None] = {
    "text": {"type", "text"},
    "image_url": {"type", "image_url"},
    "audio_url": {"type", "audio_url"},
    "input_audio": {"type", "input_audio"},
    "document_url": {"type", "document_url", "document_name"},
    "file": {"type", "file_id"},
    "thinking": {"type", "thinking", "signature", "closed"},
    **dict.fromkeys(("image", "reference", "resource", "resource_link", "tool_reference")),
}

_SETTINGS = frozenset(
    """continue_final_message frequency_penalty guardrails logprobs max_tokens metadata min_tokens
    model n parallel_tool_calls prediction presence_penalty prompt_cache_key prompt_logprobs
    prompt_mode random_seed reasoning_effort repetition_penalty response_format safe_prompt
    service_tier stop stream temperature tool_choice top_k top_logprobs top_p top_prompt_logprobs
    watermarking""".split()
)
# What the SDK's `chat.complete` takes, but for `server_url`: data mustn't say where a key is sent.
KEYWORDS = (_SETTINGS - {"continue_final_message"}) | frozenset(
    "http_headers messages retries timeout_ms tools".split()
)


def known_fields(conversation: Conversation, context: WriteContext) -> Conversation:
    """A message that was spelt with such a key is mended by forgetting how it was spelt."""
    format = context.format
    trial = _trial(context)
    messages = list(conversation.messages)
    for index, message in enumerate(messages):
        is_spelt = format in message.extras or any(format in p.extras for p in message.parts)
        if not (is_spelt or context.native):
            continue
        written = write_message(in_own_blocks(message, trial), trial)
        refused = dict(_refused(written, index == len(messages) - 1, context.native))
        if refused and _may_respell(message, refused, context):
            kept = {key: written[key] for key in _OWN_KEYS if key in written.keys() - refused}
            if kept and not context.native:  # The core would take all as restored with those.
                _report_unkept(message, refused, context)
            parts = [plain for part in message.parts for plain in _plain(part, context)]
            extras = extras_for(format, leftovers=kept)
            messages[index] = context.evolve(message, parts=parts, extras=extras)
    return with_messages(conversation, messages, context)


def _report_unkept(message: Message, refused: dict[str, Any], context: WriteContext) -> None:
    left = leftovers_of(message, context.format)
    found = {key: left.get(key, leftovers_of(message, context.format, key)) for key in refused}
    if lost := {key: value for key, value in found.items() if value not in (None, "", [], {})}:
        text = f"Mistral has no place for this message's {', '.join(lost)}"
        context.note("detail", "extras-dropped", text, lost, at=message)


def _may_respell(message: Message, refused: dict[str, Any], context: WriteContext) -> bool:
    """In a message from elsewhere this is no fault, and the core reports what it costs."""
    problem = f"Mistral refuses this message's {', '.join(map(repr, refused))}"
    return not context.native or context.fault(
        "field-illegal", problem, "respell it", refused, at=message
    )


def _refused(message: dict[str, Any], is_last: bool, is_own: bool) -> Iterator[tuple[str, Any]]:
    if message["role"] in ("developer", "function"):
        yield "role", message["role"]
    elif known := _MESSAGE_KEYS.get(message["role"]):
        yield from ((key, value) for key, value in message.items() if key not in known)
    if message.get("prefix") and not is_last:
        yield "prefix", message["prefix"]
    for index, call in enumerate(message.get("tool_calls") or ()):
        yield from ((f"tool_calls[{index}].{k}", v) for k, v in call.items() if k not in _CALL_KEYS)
    content = message.get("content")
    for index, block in enumerate(content if type(content) is list else ()):
        # mistral-common has OpenAI's form of audio, but the service's client has only a string.
        if not _is_known(block) or not (is_own or type(block.get("input_audio", "")) is str):
            yield f"content[{index}]", block


def _is_known(block: Any) -> bool:
    kind = block.get("type") if type(block) is dict else None
    if type(kind) is not str or kind not in _BLOCK_KEYS:
        return False
    keys = _BLOCK_KEYS[kind]
    return keys is None or block.keys() <= keys


def _plain(part: Part, context: WriteContext) -> list[Part]:
    if isinstance(part, Unknown):
        return [part] if _is_known(part.data) else []
    if context.format not in part.extras or context.hints(part).get("cuts"):  # Its own thinking.
        return [part]
    return [context.evolve(part, extras={})]


def _is_known_tool(tool: Tool, context: WriteContext) -> bool:
    written = write_tool(tool, _trial(context))
    has_known_keys = (
        written.keys() <= {"type", "function"} and written["function"].keys() <= _TOOL_KEYS
    )
    return has_known_keys and not context.hints(tool).get("legacy")


def _trial(context: WriteContext) -> WriteContext:
    """A context with an account of its own, so that nothing counts as written."""
    return WriteContext(context.adapter, shape="messages", options=context.options, native=True)


def known_settings(conversation: Conversation, context: WriteContext) -> Conversation:
    """OpenAI's request keeps the settings that Mistral has too."""
    if context.native or context.shape == "messages":
        return conversation
    tools = [
        tool if _is_known_tool(tool, context) else context.evolve(tool, extras={})
        for tool in conversation.tools
    ]
    settings = leftovers_of(conversation, context.format)
    known = _SETTINGS
    # A conversation that was stored in version 1 has its model here.
    if issuer_of(settings.get("model"), "mistral") != "mistral":
        known -= {"model"}
    if lost := {k: v for k, v in settings.items() if k not in known and v is not None}:
        text = f"Mistral has no place for the request's {', '.join(lost)}"
        context.note("detail", "extras-dropped", text, lost)
    extras = extras_without(context.format, conversation.extras, lambda key: key not in known)
    return context.evolve(conversation, tools=tools, extras=extras)
