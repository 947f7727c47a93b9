"""What the format takes, and the steps that make a conversation fit."""

import dragoman
from dragoman import Message, Part, WriteContext
from dragoman.toolkit import steps

from ..common import is_tool_listing, output_as_answer
from .blocks import takes_media


def _stays_server_call(call: dragoman.ServerToolCall, context: WriteContext) -> bool:
    return context.format in call.extras or is_tool_listing(call, context)


STEPS = (
    steps.known_roles(),
    output_as_answer,
    steps.server_calls(exempt=_stays_server_call),
    steps.drop_emptied(keep_questions=("sample", "log")),
    # A call without a result is something to score, and Inspect takes it.
    steps.pair_results(adjacent=False, unanswered="keep", orphans="keep"),
    steps.call_ids(),
)


def accepts(part: Part, message: Message, context: WriteContext) -> bool:
    if isinstance(part, dragoman.Media):
        return context.format in part.extras or takes_media(part)
    return context.format in part.extras or dragoman.Adapter.accepts(
        context.adapter, part, message, context
    )
