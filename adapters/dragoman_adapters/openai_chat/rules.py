"""The rules of Chat Completions that no step of the toolkit covers."""

from dragoman import Conversation, HumanMessage, WriteContext


def needs_content(conversation: Conversation, context: WriteContext) -> Conversation:
    """An assistant's message needs content, if only `""`, unless it has a call.

    Only a request in this format can break the rule, and the writer mends it.
    """
    if context.native:
        for message in conversation.messages:
            if not message.parts and context.hints(message).get("null"):
                problem = "this assistant turn has neither content nor a call"
                context.fault("empty-message", problem, "give it empty content", at=message)
    return conversation


def needs_a_message(conversation: Conversation, context: WriteContext) -> Conversation:
    """`messages` may not be empty. System messages alone are enough."""
    problem, text = (
        f"{context.format} needs at least one message",
        "(The conversation starts here.)",
    )
    if not conversation.messages and context.fault(
        "no-messages", problem, "add a stand-in user turn", text, invasive=True
    ):
        return context.evolve(conversation, messages=[HumanMessage(text)])
    return conversation
