"""Mistral's chat API: Chat Completions, with stricter rules and a few blocks of its own."""

from typing import Any

import attrs

import dragoman
from dragoman import Conversation, Match, Message, Part, Sample, WriteContext
from dragoman.toolkit import Fields, attributes, steps, with_messages

from ..common import only_known
from ..openai_chat import OpenAIChat, read_message, write_message
from . import rules, spelling
from .blocks import in_own_blocks, read_own_block, takes_media

__all__ = ["Mistral"]


class Mistral(OpenAIChat):
    name = "mistral"
    description = "Mistral's chat API"
    dialect_of = OpenAIChat.name
    holds: frozenset[str] = frozenset(
        {"system", "tool-calls", "call-ids", "tools", "images", "audio", "documents", "filenames"}
    )
    options: dict[str, Any] = {"thinking": False}
    codes = {
        "text-beside-calls": ("change", "A turn's text and its calls became two messages."),
        "schema-missing": ("rule", "A tool's definition has no parameters; it gets empty ones."),
    }
    packages: tuple[str, ...] = ("mistralai", "mistral_common")
    generality = 0
    steps: tuple[Any, ...] = (
        spelling.known_fields,
        spelling.known_settings,
        steps.known_roles(),
        steps.pair_results(),
        rules.result_media,
        rules.held_parts,
        rules.no_empty_turns,
        rules.system_placement,
        rules.text_apart_from_calls,
        steps.reply_after_results("OK."),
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
        blocks = fields.data.get("content")
        if message.role != "user" or type(blocks) is not list:
            return message
        pairs = zip(blocks, message.parts, strict=True)
        return attrs.evolve(message, parts=[read_own_block(block) or part for block, part in pairs])

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        if type(context.options["thinking"]) is not bool:
            raise dragoman.OptionError("the option 'thinking' is true or false")
        messages = [in_own_blocks(message, context) for message in conversation.messages]
        return super().write(with_messages(conversation, messages, context), context)

    def write_message(self, message: Message, context: WriteContext) -> dict[str, Any]:
        out = write_message(message, context, references=True)
        if message.name and message.role != "tool" and not context.checking:
            del out["name"]
            context.omit(message, "name")
        if message.role == "developer" and not context.checking:
            out["role"] = "system"
        return out

    def build(self, data: Any, context: WriteContext) -> Any:
        return only_known(data, spelling.KEYWORDS, context) if context.shape == "request" else data

    def accepts(self, part: Part, message: Message, context: WriteContext) -> bool:
        is_own = context.format in part.extras
        if isinstance(part, dragoman.Media):
            is_known = takes_media(part) or (is_own and context.checking)
            return is_known and (message.role == "user" or context.checking)
        if isinstance(part, dragoman.Reasoning):
            is_wanted = bool(part.text and context.options["thinking"])
            is_spelt = is_own and (context.checking or context.hints(part).get("block"))
            return bool(is_spelt) or (is_wanted and message.role == "assistant")
        return bool(super().accepts(part, message, context))


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Mistral()]
