"""What chat templates take."""

from dragoman import (
    Conversation,
    Step,
    WriteContext,
)
from dragoman.toolkit import steps, with_messages

from ..common.data_sets import one_system_turn
from ..common.training import split_answer


def renders(conversation: Conversation, context: WriteContext) -> Conversation:
    """Only a record in this format can break the rule, and the writer mends it."""
    for message in conversation.messages if context.native else ():
        hints = context.hints(message)
        if hints.get("null_content"):
            problem = "templates print null content as 'None', or fail"
            context.fault("field-illegal", problem, "make it empty text", at=message)
        for call in getattr(message, "tool_calls", ()) if hints.get("as_read") else ():
            if call.raw_arguments and context.hints(call).keys().isdisjoint(("parsed", "swift")):
                problem = "templates encode arguments that are text a second time"
                context.fault("arguments-illegal", problem, "make them an object", at=call)
    return conversation


def ends_in_the_completion(conversation: Conversation, context: WriteContext) -> Conversation:
    """What follows the model's last turn is left out, and the core reports it."""
    if context.shape != "prompt-completion" or split_answer(conversation.messages)[1]:
        return conversation
    messages = list(conversation.messages)
    while messages and messages[-1].role != "assistant":
        messages.pop()
    if not messages or context.checking:
        context.note("problem", "content-missing", "no turn of the model's is the completion")
        return conversation
    return with_messages(conversation, messages, context)


STEPS: tuple[Step, ...] = (
    steps.tolerated(steps.known_roles()),
    steps.tolerated(steps.hoist_system()),
    steps.tolerated(one_system_turn),
    steps.server_calls(),
    steps.drop_emptied(),
    ends_in_the_completion,
    # A record may well end with the call that the model is to learn. Most templates show no ids.
    steps.pair_results(in_call_order=True, unanswered="keep"),
    steps.tolerated(steps.call_ids()),
    renders,
)
