"""For targets that want the model to speak between a result and the user."""

from collections.abc import Callable

from ..._contract.write_context import WriteContext
from ..._model.messages import AIMessage, Conversation, HumanMessage, Message, ToolMessage
from ._edit import with_messages


def reply_after_results(text: str) -> Callable[[Conversation, WriteContext], Conversation]:
    """A step with which `repair` has the model say `text` there."""
    problem, remedy = "the user speaks straight after a result", "add a stand-in reply between them"

    def step(conversation: Conversation, context: WriteContext) -> Conversation:
        messages: list[Message] = []
        for message in conversation.messages:
            if (
                isinstance(message, HumanMessage)
                and messages
                and isinstance(messages[-1], ToolMessage)
                and context.fault("reply-missing", problem, remedy, text, at=message, invasive=True)
            ):
                messages.append(AIMessage(text))
            messages.append(message)
        return with_messages(conversation, messages, context)

    return step
