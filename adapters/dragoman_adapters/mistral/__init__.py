"""Mistral's chat API: Chat Completions, with stricter rules and a few blocks of its own."""

from typing import Any

import attrs

import dragoman
from dragoman import Conversation, Match, Message, Part, Sample, WriteContext
from dragoman.toolkit import Fields, attributes, steps

from ..openai_chat import OpenAIChat, read_message, write_message
from . import rules
from .blocks import in_own_blocks, read_own_block, takes_media

__all__ = ["Mistral"]


class Mistral(OpenAIChat):
    name = "mistral"
    description = "Mistral's chat API"
    holds = frozenset({"system", "tool-calls", "call-ids", "tools", "images", "audio", "documents"})
    options = {"reasoning": False}
    codes = {
        "field-illegal": ("rule", "An item has a field that the service refuses; it is removed."),
        "text-beside-calls": ("change", "A turn's text and its calls became two messages."),
        "user-after-result": ("rule", "The user follows a result. `repair` adds a turn between."),
        "schema-missing": ("rule", "A tool's definition has no parameters; it gets empty ones."),
    }
    packages = ("mistralai", "mistral_common")
    generality = 0
    steps = (
        rules.known_fields,
        steps.known_roles(),
        steps.pair_results(),
        rules.move_result_media,
        rules.drop_unheld,
        steps.drop_blank(text=False),
        rules.system_placement,
        rules.text_apart_from_calls,
        rules.reply_after_results,
        rules.first_turn,
        rules.last_turn,
        steps.call_ids("a-zA-Z0-9", min_length=9, max_length=9),
        steps.tool_names("a-zA-Z0-9_-", max_length=64),
        rules.tool_schemas,
    )

    def detect(self, sample: Sample) -> Match | None:
        # A request that passed for Mistral's own would be written back as it is, and not within
        # these rules. So openai-chat has them all, and this format is read only by name.
        return None

    def is_fragment(self, record: dict[str, Any]) -> bool:
        return False

    def unpack(self, value: Any) -> Any:
        if not hasattr(value, "model_fields_set"):
            return NotImplemented
        fields = attributes(value, by_alias=True)
        if fields.get("is_unknown"):
            return fields.get("raw")
        if list(fields) == ["data"]:  # An event of a stream, around its chunk.
            return fields["data"]
        # These classes give the tags `role` and `type` as defaults, so they are never "set".
        given = {"role", "type", *attributes(value, only_set=True, by_alias=True)}
        return {
            key: item
            for key, item in fields.items()
            if key in given and type(item).__name__ != "Unset"
        }

    def read_message(self, fields: Fields) -> Message:
        message = read_message(fields)
        if any(isinstance(part, dragoman.Unknown) for part in message.parts):
            return attrs.evolve(message, parts=[read_own_block(p, fields) for p in message.parts])
        return message

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        if type(context.options["reasoning"]) is not bool:
            raise dragoman.OptionError("the option 'reasoning' is true or false")
        messages = [in_own_blocks(message, context) for message in conversation.messages]
        # To Chat Completions' writer, this option is the name of a field.
        context.options = {**context.options, "reasoning": ""}
        return super().write(context.evolve(conversation, messages=messages), context)

    def write_message(self, message: Message, context: WriteContext) -> dict[str, Any]:
        out = write_message(message, context)
        if message.name and message.role != "tool" and not context.checking:
            del out["name"]
            context.omit(message, "name")
        if message.role == "developer" and not context.checking:
            out["role"] = "system"
        return out

    def accepts(self, part: Part, message: Message, context: WriteContext) -> bool:
        is_own = context.format in part.extras
        if isinstance(part, dragoman.Media):
            return is_own or (message.role == "user" and takes_media(part))
        if isinstance(part, dragoman.Reasoning):
            is_wanted = bool(part.text and context.options["reasoning"])
            return is_own or (is_wanted and message.role == "assistant")
        return super().accepts(part, message, context)


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Mistral()]
