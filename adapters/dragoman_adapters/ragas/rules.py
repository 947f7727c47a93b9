"""The steps that make a conversation fit."""

from dragoman.toolkit import steps

from ..common import is_tool_listing

STEPS = (
    steps.known_roles(),
    steps.server_calls(exempt=is_tool_listing),
    steps.drop_emptied(),
    # An unanswered call is something to score, and ragas takes it.
    steps.pair_results(in_call_order=True, unanswered="keep"),
)
