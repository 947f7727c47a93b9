"""Langfuse's traces: the UI's download, the public API's traces, and rows of observations."""

from collections.abc import Sequence

import dragoman
from dragoman import Match, Sample
from dragoman.toolkit import Document, Lazy

from ..traces import CODES

__all__ = ["Langfuse"]

own = Lazy(__name__)

_TYPES = frozenset(
    {"generation", "span", "event", "agent", "tool", "chain", "retriever"}
    | {"evaluator", "embedding", "guardrail"}
)
_TRACE_IDS = ("traceId", "trace_id")


def _are_observations(sample: Sample) -> bool:
    has_start = not sample.keys.isdisjoint(("startTime", "start_time"))
    has_trace = not sample.keys.isdisjoint(_TRACE_IDS)
    is_span = "attributes" in sample.keys
    return has_start and has_trace and not is_span and bool(sample.values("type") & _TYPES)


def _are_traces(sample: Sample) -> bool:
    if not sample.keys.isdisjoint(("htmlPath", "html_path")):
        return True
    return _are_observations(sample.inner("observations")) or (
        "observations" in sample.keys and "projectId" in sample.inner("trace").keys
    )


class Langfuse(dragoman.Adapter):
    name = "langfuse"
    description = "Langfuse traces and observations, as the UI and the API export them"
    documents: Sequence[Document] = (
        Document(
            "page of results",
            own("documents.read_export"),
            keys=["data"],
            when=lambda s: _are_observations(s.inner("data")) or _are_traces(s.inner("data")),
            match=Match.CERTAIN,
            lines=lambda page: _are_observations(Sample(page["data"], {})),
        ),
        Document(
            "observations",
            own("documents.read_export"),
            keys=_TRACE_IDS,
            when=_are_observations,
            match=Match.CERTAIN,
            lines=True,
        ),
        Document(
            "trace",
            own("documents.read_export"),
            keys=["observations", "htmlPath", "html_path"],
            when=_are_traces,
            match=Match.CERTAIN,
        ),
    )
    codes = CODES


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Langfuse()]
