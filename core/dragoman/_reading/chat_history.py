"""A chain's record has the earlier turns in `chat_history`, and the latest as text beside it."""

from .._model.messages import AIMessage, HumanMessage, Message
from .cells import is_reference
from .formats import Found

_QUESTIONS = ("input", "question", "query", "message", "prompt")
_ANSWERS = ("output", "response")


def with_latest_turns(found: Found) -> Found:
    """Moves the question and its answer from the columns to the end of the history."""
    columns, history = dict(found.conversation.metadata), found.conversation.messages
    texts = {key for key, value in columns.items() if type(value) is str and value.strip()}
    questions = [key for key in _QUESTIONS if key in texts]
    if len(questions) != 1:
        return found
    turns: list[Message] = [HumanMessage(columns.pop(questions[0]))]
    # Beside a reference, `answer` is the model's own.
    names = (*_ANSWERS, "answer") if any(map(is_reference, columns)) else _ANSWERS
    if answer := next((key for key in names if key in texts), None):
        turns.append(AIMessage(columns.pop(answer)))
    # A history that was saved after the run has these turns already.
    asked = max((n for n, turn in enumerate(history) if turn.role == "user"), default=None)
    if asked is not None and history[asked].text == turns[0].text:
        if not answer or history[-1].text == turns[1].text:
            return found
        turns = turns[1:] if asked == len(history) - 1 else turns
    return found.changed(messages=(*history, *turns), metadata=columns)
