"""Where a trajectory that was read breaks ATIF's rules. The writer does the mending."""

from dragoman import AIMessage, Conversation, WriteContext


def numbered_steps(conversation: Conversation, context: WriteContext) -> Conversation:
    for message in conversation.messages if context.native else ():
        hints = context.hints(message)
        if "step_id" in hints or "unnumbered" in hints:
            problem, remedy = "the steps don't count up from 1", "number them anew"
            context.fault("step-misnumbered", problem, remedy, hints.get("step_id"), at=message)
            break
    return conversation


def object_arguments(conversation: Conversation, context: WriteContext) -> Conversation:
    for message in conversation.messages if context.native else ():
        for call in message.tool_calls if isinstance(message, AIMessage) else ():
            if context.hints(call).get("arguments") and call.raw_arguments is not None:
                problem = f"the arguments of {call.name!r} are no object"
                context.fault("arguments-illegal", problem, "make one", call.raw_arguments, at=call)
    return conversation
