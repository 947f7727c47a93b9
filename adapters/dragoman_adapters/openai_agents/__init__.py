"""The OpenAI Agents SDK: results, states and stream events around items of the Responses API."""

import dragoman
from dragoman import Match
from dragoman.toolkit import Document, Lazy

from ..openai_responses import OpenAIResponses
from . import detect

__all__ = ["OpenAIAgents"]

own = Lazy(__name__)


class OpenAIAgents(OpenAIResponses):
    name = "openai-agents"
    description = "The OpenAI Agents SDK's results, states and histories"
    dialect_of = OpenAIResponses.name
    documents = (
        Document(
            "run",
            own("documents.read_run"),
            keys=detect.ITEM_LISTS,
            when=detect.is_run,
            match=detect.judge_run,
        ),
        Document(
            "events of a streamed run",
            decoder=own("stream.RunDecoder"),
            keys=["type"],
            when=detect.is_stream,
            match=Match.CERTAIN,
            lines=True,
        ),
        Document(
            "run items",
            own("documents.read_run_items"),
            keys=["raw_item"],
            match=detect.judge_run_items,
            lines=True,
        ),
        Document(
            "history of the SDK for JavaScript",
            own("javascript.read_history"),
            keys=["callId"],
            when=lambda sample: sample.values("type") & {"function_call", "function_call_result"},
            match=Match.CERTAIN,
        ),
        Document(
            "history",
            own("documents.read_history"),
            keys=["provider_data"],
            match=detect.judge_history,
        ),
    )
    shapes: tuple[str, ...] = ("messages",)
    holds: frozenset[str] = OpenAIResponses.holds - {"tools", "settings", "strict-tools"}
    codes = OpenAIResponses.codes | {
        "runs-joined": ("problem", "A turn may join the items of two runs.")
    }
    packages: tuple[str, ...] = ("agents",)
    generality = 0

    steps = own("rules.STEPS")
    encoder = None
    unpack = own("objects.unpack")
    build = dragoman.Adapter.build  # Its objects are its dicts.


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [OpenAIAgents()]
