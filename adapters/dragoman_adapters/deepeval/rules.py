"""The steps that make a conversation fit."""

from dragoman.toolkit import steps

from ..common import is_tool_listing, output_as_answer

STEPS = (
    steps.known_roles(),
    output_as_answer,
    steps.hoist_system(),
    steps.server_calls(exempt=is_tool_listing),
    steps.drop_emptied(keep_questions=("single-turn",)),
    # A call without a result is something to score, and DeepEval takes it.
    steps.pair_results(unanswered="keep"),
    steps.user_first(always=False),
)
