"""Assembles the observations of traces into conversations, one for each run.

A reader maps each span or row of its export to an `Observation`, and gives them all to `assemble`.
The package `spans` does so for OpenTelemetry. These are the stages:

    selection       keeps one record of each call, with its agent and session (using `copies`)
    linking         links calls into chains, one for each run, by `link_rules` on their `histories`
    tool_results    gives each run of a tool to the call that asked for it
    answers         turns calls that are structured output into the model's answer
    conversations   makes a conversation of each chain
"""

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
from .conversations import CODES, assemble
from .observation import Observation
from .spans.adapter import SpanAdapter
from .spans.calls import FINISH_REASONS, label
from .spans.export import INFERENCE_KEYS, has_attribute, is_export
from .spans.genai import INPUT, OUTPUT, SYSTEM, TOOLS
from .spans.genai_messages import MEDIA, MESSAGE_KEYS, PART_KEYS, RESPONSE, MessageReader
from .spans.output_tools import declared_output_tools
from .turns import whole_turns

# For any reader of traces.
__all__ = ["CODES", "UNRECORDED", "Observation", "assemble", "whole_turns"]
# For the two span formats, which share their readers.
__all__ += [
    "FINISH_REASONS",
    "HOLLOW",
    "INFERENCE_KEYS",
    "INPUT",
    "MEDIA",
    "MESSAGE_KEYS",
    "NO_ARGUMENTS",
    "OUTPUT",
    "PART_KEYS",
    "RESPONSE",
    "SYSTEM",
    "TOOLS",
    "MessageReader",
    "SpanAdapter",
    "declared_arguments",
    "declared_output_tools",
    "has_attribute",
    "is_export",
    "is_receipt",
    "label",
    "settle",
    "unrecorded_calls",
    "with_answers",
    "with_arguments",
]
