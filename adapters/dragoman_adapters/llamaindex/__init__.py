"""LlamaIndex's chat messages, in its stores, memories, contexts and events."""

from collections.abc import Sequence

import dragoman
from dragoman.toolkit import Document, Lazy

from . import detect

__all__ = ["LlamaIndex"]

own = Lazy(__name__)


class LlamaIndex(dragoman.Adapter):
    name = "llamaindex"
    description = "LlamaIndex's chat messages, memories, contexts and agent events"
    documents: Sequence[Document] = (
        Document(
            "event stream",
            own("stream.read_stream"),
            decoder=own("stream.EventDecoder"),
            keys=["current_agent_name", "tool_kwargs", "result"],
            when=detect.is_stream,
            match=detect.judge_stream,
            lines=detect.is_event_line,
        ),
        Document(
            "response",
            own("documents.read_responses"),
            decoder=own("documents.ResponseDecoder"),
            keys=["message"],
            when=detect.is_response,
            match=detect.judge_response,
        ),
        Document(
            "chat store",
            own("documents.read_store"),
            keys=["store"],
            when=detect.is_envelope,
            match=detect.judge_store,
        ),
        Document(
            "workflow context",
            own("documents.read_context"),
            keys=["state"],
            when=detect.is_envelope,
            match=detect.judge_context,
        ),
        Document(
            "memory",
            own("documents.read_memory"),
            keys=["chat_store", "memory_blocks"],
            when=detect.is_envelope,
            match=detect.judge_memory,
        ),
        Document(
            "history",
            own("documents.read_history"),
            keys=["blocks", "additional_kwargs"],
            match=detect.judge_history,
        ),
    )
    shapes: tuple[str, ...] = ("messages",)
    holds: frozenset[str] = frozenset(
        {"system", "developer", "names", "tool-calls", "call-ids", "reasoning"}
        | {"images", "audio", "video", "documents", "filenames"}
    )
    packages: tuple[str, ...] = ("llama_index", "workflows")

    steps = own("rules.STEPS")
    accepts = own("rules.accepts")
    write = own("documents.write")
    unpack = own("objects.unpack")
    build = own("objects.build")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [LlamaIndex()]
