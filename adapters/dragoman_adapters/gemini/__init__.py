"""Google's generateContent, of the Gemini API and of Vertex AI.

Other adapters build on the names in `__all__`.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import dragoman
from dragoman.toolkit import Document, Lazy

from ..common.unread import unsupported
from . import detect

if TYPE_CHECKING:
    from .blocks import is_block, is_uploaded, read_block, write_block
    from .contents import read_content, write_contents
    from .grounding import GROUNDING_KEYS, add_grounding
    from .response import read_outcome, write_outcome
    from .results import is_result, read_result, write_result
    from .spelling import Spelling, in_camel_case

__all__ = [
    "GROUNDING_KEYS",
    "Gemini",
    "Spelling",
    "add_grounding",
    "in_camel_case",
    "is_block",
    "is_result",
    "is_uploaded",
    "read_block",
    "read_content",
    "read_outcome",
    "read_result",
    "write_block",
    "write_contents",
    "write_outcome",
    "write_result",
]

own = Lazy(__name__)
__getattr__ = own.names("spelling", "blocks", "results", "contents", "grounding", "response")


class Gemini(dragoman.Adapter):
    name = "gemini"
    description = "Google's generateContent, of the Gemini API and Vertex AI"
    documents: Sequence[Document] = (
        unsupported(
            "from Gemini's Live API: collect each turn's parts in a content with its role",
            detect.LIVE_KEYS,
            detect.is_live,
        ),
        Document(
            "request with its response",
            own("documents.read_exchanges"),
            keys=detect.RESPONSE_KEYS,
            when=detect.has_exchanges,
            match=detect.judge,
        ),
        Document(
            "response",
            own("response.read_whole_response"),
            keys=detect.RESPONSE_KEYS,
            when=detect.is_response,
            match=detect.judge,
            lines=detect.is_chunk,
        ),
        Document(
            "stream",
            decoder=own("stream.ChunkDecoder"),
            keys=detect.RESPONSE_KEYS,
            when=detect.has_responses,
            match=detect.judge,
            lines=detect.is_chunk,
        ),
        Document(
            "history",
            own("documents.read_history"),
            keys=detect.HISTORY_KEYS,
            match=detect.judge,
            lines=detect.is_chunk,  # A stream's last chunk may hold only the token counts.
        ),
    )
    shapes: tuple[str, ...] = ("request", "messages", "response", "stream", "batch", "training")
    holds: frozenset[str] = frozenset(
        {"system", "tool-calls", "call-ids", "tool-errors", "tools", "reasoning", "signatures"}
        | {"images", "audio", "video", "documents", "settings"}
    )
    options: dict[str, Any] = {"call_ids": True, "result_media": True}
    codes = {
        "signature-missing": ("rule", "A call needs a signature. `repair` adds a stand-in."),
        "signature-illegal": ("rule", "A signature isn't base64. `repair` removes it."),
        "signature-moved": ("change", "A signature that stood alone went to the part it signs."),
        "texts-run-together": ("rule", "Two texts would read as one; a line break is added."),
        "media-type-missing": ("rule", "Media lacks its type. `repair` assumes a usual one."),
        "not-base64": ("problem", "Inline data doesn't decode, and the SDK needs its bytes."),
    }
    packages: tuple[str, ...] = ("google",)
    generality = 50

    steps = own("rules.STEPS")
    accepts = own("rules.accepts")
    write = own("documents.write")
    encoder: Any = own("encoder.ChunkEncoder")
    unpack = own("objects.unpack")
    build = own("objects.build")

    def issuer(self, conversation: dragoman.Conversation) -> str | None:
        return detect.ISSUER


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Gemini()]
