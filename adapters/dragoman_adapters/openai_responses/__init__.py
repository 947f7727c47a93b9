"""OpenAI's Responses API, and the vendors that copy it.

Other adapters build on the names in `__all__`.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import dragoman
from dragoman.toolkit import Document, Lazy

from ..common.unread import unsupported
from . import detect
from .kinds import is_block, is_result

if TYPE_CHECKING:
    from .blocks import read_block, write_block
    from .builtin import add_outcome
    from .results import read_result, write_result
    from .stream import EventDecoder
    from .turns import read_items

__all__ = [
    "EventDecoder",
    "OpenAIResponses",
    "add_outcome",
    "is_block",
    "is_result",
    "read_block",
    "read_items",
    "read_result",
    "write_block",
    "write_result",
]

own = Lazy(__name__)
__getattr__ = own.names("blocks", "builtin", "results", "turns", "stream")
_issuer = own("rules.issuer")


class OpenAIResponses(dragoman.Adapter):
    name = "openai-responses"
    description = "OpenAI's Responses API, and compatible vendors"
    documents: Sequence[Document] = (
        unsupported(
            "from OpenAI's Realtime API: give the conversation's finished items as a list",
            ["event_id"],
            detect.is_realtime,
        ),
        Document(
            "events",
            decoder=own("stream.EventDecoder"),
            keys=["type"],
            when=detect.is_stream,
            lines=True,
        ),
        Document(
            "items",
            own("documents.read_list"),
            keys=["type", "role"],
            when=detect.is_items,
            match=detect.judge_items,
            lines=detect.is_line,
        ),
        Document(
            "response",
            own("response.read_response"),
            keys=["output", "object"],
            when=detect.is_response,
            match=detect.judge_response,
        ),
        Document(
            "page",
            own("documents.read_page"),
            keys=["object"],
            when=detect.is_page,
            match=detect.judge_page,
        ),
        Document(
            "request",
            own("documents.read_request"),
            keys=["input", "previous_response_id"],
            match=detect.judge_request,
        ),
    )
    shapes: tuple[str, ...] = ("request", "messages", "response", "stream", "batch")
    holds: frozenset[str] = frozenset(
        {"system", "developer", "tool-calls", "call-ids", "tools", "refusals"}
        | {"reasoning", "signatures", "images", "audio", "documents", "filenames"}
        | {"settings", "strict-tools"}
    )
    codes = {
        "block-illegal": ("rule", "A text block has a type that its role forbids; it is retyped."),
        "field-illegal": ("rule", "An item has a field that the service refuses; it is removed."),
        "dangling-reasoning": ("rule", "No item follows stored reasoning. `repair` removes it."),
        "call-retyped": (
            "change",
            "A built-in tool's call became a function's, to fit its result.",
        ),
    }
    packages: tuple[str, ...] = ("openai",)
    generality = 50

    history_steps = own("rules.HISTORY_STEPS")
    """The steps that also bind a framework which keeps these items and sends them itself."""
    steps = own("rules.STEPS")
    accepts = own("rules.accepts")
    write = own("documents.write")
    encoder = own("replies.EventEncoder")
    unpack = Lazy("dragoman_adapters.common")("keywords.sent_fields")
    build = own("objects.build")

    def issuer(self, conversation: dragoman.Conversation) -> str | None:
        found: str | None = _issuer(conversation, self.name)
        return found


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [OpenAIResponses()]
