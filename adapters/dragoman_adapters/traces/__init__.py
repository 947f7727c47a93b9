"""Assembles the observations of traces into conversations, one for each run.

A reader maps each span or row of its export to an `Observation`, and gives them all to `assemble`.
The package `spans` does so for OpenTelemetry. These are the stages:

    selection       keeps one record of each call, with its agent and session (using `copies`)
    linking         links calls into chains, one for each run, by `link_rules` on their `histories`
    tool_results    gives each run of a tool to the call that asked for it
    answers         turns calls that are structured output into the model's answer
    retrieval       gives retrieved passages to the runs that they were for
    conversations   makes a conversation of each chain
"""

from typing import TYPE_CHECKING, Any

from dragoman.toolkit import Lazy

if TYPE_CHECKING:
    from .absent import (
        HOLLOW,
        NO_ARGUMENTS,
        UNRECORDED,
        declared_arguments,
        settle,
        unrecorded_calls,
        with_arguments,
    )
    from .answers import is_receipt, with_answers
    from .conversations import assemble
    from .observation import Observation
    from .turns import whole_turns

__all__ = [
    "CODES",
    "HOLLOW",
    "NO_ARGUMENTS",
    "UNRECORDED",
    "Observation",
    "assemble",
    "declared_arguments",
    "is_receipt",
    "settle",
    "unrecorded_calls",
    "whole_turns",
    "with_answers",
    "with_arguments",
]

__getattr__ = Lazy(__name__).names("absent", "observation", "turns", "answers", "conversations")

CODES: dict[str, tuple[Any, str]] = {
    "spans-skipped": ("detail", "Spans other than model and tool calls weren't read."),
    "span-ambiguous": ("problem", "A span could belong to several calls or runs."),
    "call-retried": ("detail", "A model call failed, and the run went on."),
    "instructions-changed": ("content", "System text changed in mid-run; the last is kept."),
}
