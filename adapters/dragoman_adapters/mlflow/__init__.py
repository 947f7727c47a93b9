"""MLflow's traces, as `Trace.to_json` saves them."""

from collections.abc import Sequence

import dragoman
from dragoman import Match, Sample
from dragoman.toolkit import Document, Lazy

from ..traces import CODES

__all__ = ["MLflow"]

own = Lazy(__name__)


def _are_traces(sample: Sample) -> bool:
    has_id = not sample.inner("info").keys.isdisjoint(("trace_id", "request_id"))
    return has_id and "spans" in sample.inner("data").keys


class MLflow(dragoman.Adapter):
    name = "mlflow"
    description = "MLflow traces, with their spans"
    documents: Sequence[Document] = (
        Document(
            "trace",
            own("documents.read_traces"),
            keys=["info"],
            when=_are_traces,
            match=Match.CERTAIN,
        ),
    )
    packages: tuple[str, ...] = ("mlflow",)
    codes = CODES

    unpack = own("documents.unpack")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [MLflow()]
