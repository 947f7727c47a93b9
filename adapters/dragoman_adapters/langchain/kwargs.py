"""What a model said that LangChain keeps in `additional_kwargs`, both ways."""

from typing import Any

from dragoman import AIMessage, Media, Part, Reasoning, Refusal, Text, WriteContext
from dragoman.toolkit import Fields, extras_for, hints_of

from .. import openai_chat
from . import providers
from .keys import first_text, hinted, put, take_text
from .read_blocks import read_block
from .write_blocks import write_block, write_blocks

# Chat Completions' vendors' fields, which their integrations pass on.
_VENDORS_KEYS = {"reasoning_details": list, "reasoning_content": str, "reasoning": str}


def read_before(kwargs: Fields, content: list[Part], hints: dict[str, Any]) -> list[Part]:
    """Reasoning, and the provider's own tools, which came before the content."""
    format, data = kwargs.context.format, kwargs.data
    parts: list[Part] = []
    given = {k: data[k] for k, kind in _VENDORS_KEYS.items() if type(data.get(k)) is kind}
    given = {key: value for key, value in given.items() if value}
    kwargs.ignore(*given)
    if given.get("reasoning_content") == _thoughts(content):
        hints["reasoning_repeated"] = bool(given.pop("reasoning_content"))
    if given:
        fields = Fields({"role": "assistant", **given}, kwargs.context, kwargs.path)
        turn = openai_chat.read_message(fields)
        hints["vendors_hints"] = dict(hints_of(turn, format)) or None
        parts += [hinted(part, format, kwarg="vendors") for part in turn.parts]
    # These two are where langchain-openai 0.3 put the Responses API's items.
    if type(data.get("reasoning")) is dict and data["reasoning"].get("type") == "reasoning":
        parts.append(hinted(read_block(kwargs.one("reasoning")), format, kwarg="reasoning"))
    if type(data.get("tool_outputs")) is list:
        for block in kwargs.each("tool_outputs"):
            read = providers.read_hosted(block) or [read_block(block)]
            parts += [hinted(part, format, kwarg="tool_outputs") for part in read]
    return parts


def read_after(kwargs: Fields) -> list[Part]:
    parts: list[Part] = []
    for key, make in _MAKERS.items():
        if first_text(kwargs.data, [key]):
            parts.append(hinted(make(take_text(kwargs, key)), kwargs.context.format, kwarg=key))
    return parts


def _audio(data: str) -> Part:
    return Media("audio", data=data)


_MAKERS: dict[str, Any] = {
    "refusal": Refusal,
    "audio.transcript": Text,
    "audio.data": _audio,
    "audio": _audio,
}


def _thoughts(parts: list[Part]) -> str:
    return "".join(part.text for part in parts if isinstance(part, Reasoning))


def write_kwargs(message: AIMessage, data: dict[str, Any], context: WriteContext) -> list[Part]:
    """Writes the parts that were read from `additional_kwargs`, and returns the others."""
    hints = context.hints(message)
    places: dict[str | None, list[Part]] = {}
    for part in message.parts:
        places.setdefault(context.hints(part).get("kwarg"), []).append(part)
    content = places.pop(None, [])
    kwargs: dict[str, Any] = {}
    if hints.get("reasoning_repeated"):
        kwargs["reasoning_content"] = _thoughts(content)
    for key, parts in places.items():
        if key == "vendors":
            extras = extras_for(context.format, hints=hints.get("vendors_hints", {}))
            written = openai_chat.write_message(AIMessage(parts, extras=extras), context)
            kwargs |= {key: written[key] for key in _VENDORS_KEYS if key in written}
        elif key == "tool_outputs":
            kwargs[key] = write_blocks(parts, context)
        elif key == "reasoning":
            kwargs[key] = write_block(parts[0], context)
        elif key:
            context.take(part := parts[0])
            kwargs[key] = part.data if isinstance(part, Media) else getattr(part, "text", "")
    for key, value in kwargs.items():
        put(data, f"additional_kwargs.{key}", value)
    return content
