"""The results of tau-bench and of tau2-bench. They are only read."""

from collections.abc import Sequence

import dragoman
from dragoman import Match
from dragoman.toolkit import Document, Lazy

__all__ = ["TauBench"]

own = Lazy(__name__)


class TauBench(dragoman.Adapter):
    name = "tau-bench"
    description = "The results of tau-bench and tau2-bench, with their expected calls"
    documents: Sequence[Document] = (
        Document(
            "simulations",
            own("tau2.read_results"),
            keys=["simulations"],
            when=lambda sample: "tasks" in sample.top,
            match=Match.CERTAIN,
        ),
        Document(
            "simulation",
            own("tau2.read_simulation"),
            keys=["termination_reason"],
            when=lambda sample: (
                "task_id" in sample.top and "turn_idx" in sample.inner("messages").keys
            ),
            match=Match.CERTAIN,
        ),
        Document(
            "result",
            own("original.read_result"),
            keys=["traj"],
            when=lambda sample: {"task_id", "reward"} <= sample.top,
            match=Match.CERTAIN,
        ),
    )


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [TauBench()]
