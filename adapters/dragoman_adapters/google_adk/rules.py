"""Gemini's rules on results and blanks, which ADK meets by itself for its own events."""

from dragoman import Conversation, WriteContext
from dragoman.toolkit import steps

_paired = steps.pair_results(adjacent=False)
_paired_in_order = steps.pair_results(in_call_order=True)
_drop_blank = steps.drop_blank()


def results_after_calls(conversation: Conversation, context: WriteContext) -> Conversation:
    """ADK puts a late result after its call itself."""
    return (_paired if context.native else _paired_in_order)(conversation, context)


def no_blanks(conversation: Conversation, context: WriteContext) -> Conversation:
    """ADK skips an empty event of its own."""
    return conversation if context.native else _drop_blank(conversation, context)


STEPS = (
    steps.known_roles(),
    results_after_calls,
    steps.move_result_media(),
    steps.drop_unheld(),
    no_blanks,
    steps.call_ids(),
)
