"""The Agent Trajectory Interchange Format, up to version 1.8."""

from collections.abc import Sequence
from typing import Any

import dragoman
from dragoman.toolkit import Document, Lazy

from . import detect

__all__ = ["Atif"]

own = Lazy(__name__)


class Atif(dragoman.Adapter):
    name = "atif"
    description = "Agent Trajectory Interchange Format (ATIF) trajectories"
    documents: Sequence[Document] = (
        Document(
            "steps",
            own("documents.read_history"),
            keys=["source"],
            when=detect.is_steps,
            match=detect.judge,
            lines=detect.is_step,
        ),
        Document(
            "trajectory",
            own("documents.read_trajectories"),
            keys=["steps", "step_id"],
            match=detect.judge,
        ),
    )
    shapes: tuple[str, ...] = ("trajectory",)
    holds: frozenset[str] = frozenset(
        {"system", "names", "tool-calls", "call-ids", "tool-errors", "tools", "reasoning"}
        | {"images", "audio", "usage", "token-details", "cost", "time", "model", "metadata"}
        | {"strict-tools"}
    )
    options: dict[str, Any] = {"agent": "", "version": ""}
    codes = {
        "agent-unknown": ("change", "ATIF needs the agent's name and version; they are `unknown`."),
        "result-unlinked": ("problem", "A step doesn't show which call a result answers."),
        "step-misnumbered": ("rule", "Steps don't count up from 1; they are numbered anew."),
    }
    packages: tuple[str, ...] = ("atif", "harbor")

    steps = own("rules.STEPS")
    accepts = own("rules.accepts")
    write = own("documents.write")
    unpack = own("objects.unpack")
    build = own("objects.build")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Atif()]
