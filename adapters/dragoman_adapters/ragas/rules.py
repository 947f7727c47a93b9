"""The steps that make a conversation fit."""

from dragoman.toolkit import steps

from ..common import is_tool_listing, output_as_answer

STEPS = (
    steps.known_roles(),
    output_as_answer,
    steps.server_calls(exempt=is_tool_listing),
    steps.drop_emptied(),
    # An unanswered call is something to score, and ragas takes it.
    steps.pair_results(in_call_order=True, unanswered="keep"),
)
