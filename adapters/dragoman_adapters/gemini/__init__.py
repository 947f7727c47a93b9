"""Google's generateContent, of the Gemini API and of Vertex AI.

Other adapters build on the names in `__all__`.
"""

from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import Conversation, Match, Message, Part, ReadContext, Sample, WriteContext
from dragoman.toolkit import media_type_of, steps

from . import objects, rules
from .blocks import ISSUER, is_block, kind_read, read_block, takes_media, write_block
from .contents import read_content, write_contents
from .grounding import GROUNDING_KEYS, add_grounding
from .read import read_exchange, read_list, read_request
from .response import read_outcome, read_response
from .results import is_result, read_result, write_result
from .spelling import Spelling, both, in_camel_case
from .stream import read_stream
from .write import write_request

__all__ = [
    "GROUNDING_KEYS",
    "Gemini",
    "Spelling",
    "add_grounding",
    "in_camel_case",
    "is_block",
    "is_result",
    "read_block",
    "read_content",
    "read_outcome",
    "read_result",
    "write_block",
    "write_contents",
    "write_result",
]

_RESPONSE_KEYS = both("candidates", "promptFeedback")
_CANDIDATE_KEYS = both("finishReason", "safetyRatings", "groundingMetadata")
_BODY_KEYS = both("systemInstruction", "generationConfig")
_KEYS = _RESPONSE_KEYS | _BODY_KEYS | {"contents", "parts"}
_OWN_PARTS = both(
    "functionCall", "functionResponse", "inlineData", "fileData", "thoughtSignature", "thought"
)
_OWN_SETTINGS = both("functionDeclarations", "systemInstruction")
_TAGS = frozenset({"type", "part_kind", "kind"})
_ROLES = frozenset({"user", "model", "function", "tool", "system", "assistant"})
_IN_RESULTS = frozenset({"image/png", "image/jpeg", "image/webp", "application/pdf", "text/plain"})


class Gemini(dragoman.Adapter):
    name = "gemini"
    description = "Google's generateContent, of the Gemini API and Vertex AI"
    shapes: tuple[str, ...] = ("request", "messages")
    holds: frozenset[str] = frozenset(
        {"system", "tool-calls", "call-ids", "tool-errors", "tools", "reasoning", "signatures"}
        | {"images", "audio", "video", "documents"}
    )
    options: dict[str, Any] = {"call_ids": True, "result_media": True}
    codes = {
        "signature-missing": ("rule", "A call needs a signature. `repair` adds a stand-in."),
        "signature-illegal": ("rule", "A signature isn't base64. `repair` removes it."),
        "signature-moved": ("change", "A signature that stood alone went to the part it signs."),
        "texts-run-together": ("rule", "Two texts would read as one; a line break is added."),
        "not-base64": ("problem", "Inline data doesn't decode, and the SDK needs its bytes."),
    }
    packages: tuple[str, ...] = ("google",)
    generality = 50
    steps: tuple[Any, ...] = (
        steps.known_roles(),
        rules.own_roles,
        steps.hoist_system(),
        rules.results_named,
        rules.paired,
        rules.results_in_one_turn,
        steps.move_result_media(),
        rules.signatures_in_place,
        steps.drop_unheld(),
        rules.data_decodes,
        rules.no_blanks,
        rules.calls_follow_user,
        rules.texts_apart,
        rules.calls_signed,
        steps.tool_names("a-zA-Z0-9_.:-", max_length=128, first="a-zA-Z_"),
    )

    def detect(self, sample: Sample) -> Match | None:
        if sample.keys.isdisjoint(_KEYS):
            return None
        if sample.keys & _RESPONSE_KEYS:
            candidates = sample.inner("candidates")
            is_answer = "parts" in candidates.inner("content").keys
            if is_answer or candidates.keys & _CANDIDATE_KEYS or "candidates" not in sample.keys:
                return Match(Match.MARKED, "candidates, or feedback on a prompt")
        history = sample.history("contents")
        parts, roles = history.inner("parts"), history.values("role")
        if parts.keys & _OWN_PARTS and not parts.keys & _TAGS:
            return Match(Match.MARKED, "parts that only Gemini has")
        if (
            "parts" in history.keys
            and not parts.keys & _TAGS
            and (roles <= _ROLES or history is not sample)
        ):
            if "model" in roles or history is not sample:
                return Match(Match.MARKED, "contents with parts")
            if "text" in parts.keys or (roles and not parts.keys):
                return Match(Match.LIKELY, "parts without a type")
        if sample.top & _BODY_KEYS and "contents" in sample.data:
            return Match(Match.MARKED, "contents beside Gemini's settings")
        is_request = "contents" in sample.top and "role" not in sample.top
        is_loose = sample.top & {"config", "model"} and history.keys.isdisjoint(_TAGS | {"content"})
        if is_request and (is_loose or sample.data["contents"] == [] or history.keys == {"role"}):
            return Match(Match.LIKELY, "contents beside the SDK's arguments")
        if is_request and _has_own_settings(sample):
            return Match(Match.LIKELY, "contents beside Gemini's tools or instructions")
        return None

    def is_fragment(self, record: dict[str, Any]) -> bool:
        if record.get("contents") is not None:
            return False
        if type(record.get("candidates")) is list:
            return any(_is_candidate(item) for item in record["candidates"])
        return "usageMetadata" in record and "author" not in record

    def unpack(self, value: Any) -> Any:
        return objects.unpack(value)

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        items = context.each(data)
        if all(_is_exchange(item.data) for item in items):
            yield from map(read_exchange, items)
        elif any(item.data.get(key) is not None for item in items[:3] for key in _RESPONSE_KEYS):
            chunks = context.each(in_camel_case(data))
            if type(data) is dict:
                yield read_response(chunks[0])
            else:
                yield from read_stream(chunks, context)
        elif type(data) is dict and data.get("role") is None and data.get("parts") is None:
            yield read_request(items[0])
        else:
            yield Conversation(read_list(items, context.format))

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        return write_request(conversation, context)

    def build(self, data: Any, context: WriteContext) -> Any:
        return objects.keyword_arguments(data, context) if context.shape == "request" else data

    def accepts(self, part: Part, message: Message, context: WriteContext) -> bool:
        if isinstance(part, dragoman.ToolCall):
            return message.role == "assistant"
        if isinstance(part, dragoman.Reasoning):
            has_body = bool(part.text or part.signature)
            return context.format in part.extras or (has_body and message.role == "assistant")
        if isinstance(part, dragoman.ServerToolCall | dragoman.ServerToolResult):
            return kind_read(part) is not None
        if not isinstance(part, dragoman.Media):
            return super().accepts(part, message, context)
        if isinstance(message, dragoman.ToolMessage):
            fits = kind_read(part) or (part.data is not None and media_type_of(part) in _IN_RESULTS)
            return bool(fits and context.options.get("result_media", True))
        if isinstance(message, dragoman.SystemMessage):
            return context.format in part.extras
        return takes_media(part)

    def issuer(self, conversation: Conversation) -> str | None:
        return ISSUER


def _has_own_settings(request: Sample) -> bool:
    config = request.inner("config")
    keys = config.keys | config.inner("tools").keys | request.inner("tools").keys
    return not keys.isdisjoint(_OWN_SETTINGS)


def _is_exchange(record: dict[str, Any]) -> bool:
    return record.get("contents") is not None and any(map(record.get, _RESPONSE_KEYS))


def _is_candidate(item: Any) -> bool:
    if type(item) is not dict:
        return False
    content = item.get("content")
    return (type(content) is dict and "parts" in content) or not _CANDIDATE_KEYS.isdisjoint(item)


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Gemini()]
