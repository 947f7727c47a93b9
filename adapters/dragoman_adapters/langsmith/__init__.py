"""LangSmith's runs, as the service returns them and as the SDK posts and patches them."""

from collections.abc import Sequence

import dragoman
from dragoman import Match, Sample
from dragoman.toolkit import Document, Lazy

from ..traces import CODES

__all__ = ["LangSmith"]

own = Lazy(__name__)


def _are_runs(sample: Sample) -> bool:
    return "id" in sample.keys and (
        "dotted_order" in sample.keys
        or ("run_type" in sample.keys and not sample.keys.isdisjoint(("inputs", "start_time")))
    )


def _is_batch(sample: Sample) -> bool:
    return any(_are_runs(sample.inner(key)) for key in ("post", "patch", "runs"))


class LangSmith(dragoman.Adapter):
    name = "langsmith"
    description = "LangSmith runs, and the posts and patches that make them"
    documents: Sequence[Document] = (
        Document(
            "batch of runs",
            own("documents.read_runs"),
            keys=["post", "patch", "runs"],
            when=_is_batch,
            match=Match.CERTAIN,
            lines=True,
        ),
        Document(
            "runs",
            own("documents.read_runs"),
            keys=["run_type", "dotted_order"],
            when=_are_runs,
            match=Match.CERTAIN,
            # A root with its children inside is a whole trace.
            lines=lambda run: run.get("parent_run_id") or not run.get("child_runs"),
        ),
    )
    codes = CODES


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [LangSmith()]
