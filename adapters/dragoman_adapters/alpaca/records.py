"""A record, both ways. The user's last turn is `instruction` and `input`, on separate lines."""

from typing import Any

from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Message,
    ReadContext,
    Step,
    SystemMessage,
    WriteContext,
)
from dragoman.toolkit import (
    Fields,
    from_text,
    steps,
    take_thoughts,
    to_text,
    with_messages,
    write_tagged,
)

from ..common.data_sets import one_system_turn, with_columns

_RESERVED = frozenset(
    "instruction input output system history messages conversations prompt".split()
)


def read(data: Any, context: ReadContext) -> Conversation:
    record = Fields(data, context)
    messages: list[Message] = [SystemMessage(text)] if (text := record.take("system", str)) else []
    if data.get("history") == "":  # A table's empty cell.
        record.spelling("history")
    else:
        for index, pair in enumerate(record.take("history", list) or ()):
            if type(pair) is not list or list(map(type, pair)) != [str, str]:
                record.fail("expected two strings: a question and its answer", f"history[{index}]")
            messages += [HumanMessage(pair[0] or ()), AIMessage(pair[1] or ())]
    instruction, given = record.need("instruction", str), record.take("input", str)
    record.absent(input="")
    key = "chosen" if data.get("output") is None and data.get("chosen") is not None else "output"
    answer = record.need(key, object)
    if type(answer) not in (str, int, float):
        record.fail("expected a string", key)
    messages.append(HumanMessage("\n".join(filter(None, (instruction, given))) or ()))
    messages += [AIMessage(to_text(answer))] if answer != "" else []
    hints: dict[str, Any] = {
        "lengths": [len(instruction), len(given)] if given else None,
        "chosen": key == "chosen",
    }
    metadata = record.columns()
    extras = record.extras(**hints, number=type(answer) is not str)
    return Conversation(messages, metadata=metadata, extras=extras)


def write(conversation: Conversation, context: WriteContext) -> dict[str, Any]:
    hints = context.hints(conversation)
    system = [context.text(m) for m in conversation.messages if isinstance(m, SystemMessage)]
    pairs: list[list[str]] = []
    for message in conversation.messages:
        if isinstance(message, AIMessage):
            pairs += [["", ""]] if not pairs or pairs[-1][1] else []
            thought = "\n\n".join(take_thoughts(message, context))
            pairs[-1][1] = (thought and write_tagged("think", thought)) + context.text(message)
        elif message.role == "user":
            pairs.append([context.text(message), ""])
    *history, (question, answer) = pairs or [["", ""]]
    instruction, given = _cut(question, hints.get("lengths"))
    out: dict[str, Any] = {"instruction": instruction, "input": given}
    number = from_text(answer) if hints.get("number") else None
    out["chosen" if hints.get("chosen") else "output"] = (
        number if type(number) in (int, float) else answer
    )
    out |= {"system": "\n".join(system)} if system else {}
    out |= {"history": history} if history else {}
    return with_columns(conversation, out, _RESERVED, context)


def _cut(question: str, lengths: list[int] | None) -> tuple[str, str]:
    """The instruction and the input. After an edit of one, the other's length shows the place."""
    if lengths and not lengths[0]:
        return "", question
    for place in (lengths[0], len(question) - lengths[1] - 1) if lengths else ():
        if place > 0 and question[place : place + 1] == "\n":
            return question[:place], question[place + 1 :]
    return question, ""


def without_results(conversation: Conversation, context: WriteContext) -> Conversation:
    """A record has no place for them, and the core reports them."""
    return with_messages(
        conversation, [m for m in conversation.messages if m.role != "tool"], context
    )


def has_output(conversation: Conversation, context: WriteContext) -> Conversation:
    messages = conversation.messages
    if context.checking or not messages or messages[-1].role != "user":
        return conversation
    problem, last = "the user's last turn has no answer, so the output is empty", messages[-1]
    if not any(isinstance(message, AIMessage) for message in messages):
        context.note("problem", "content-missing", problem, at=last)
    elif context.fault("reply-missing", problem, "remove that turn", last, at=last, invasive=True):
        return with_messages(conversation, list(messages[:-1]), context)
    return conversation


STEPS: tuple[Step, ...] = (
    steps.known_roles(),
    steps.hoist_system(),
    one_system_turn,
    without_results,
    steps.drop_unheld(),
    steps.drop_emptied(),
    steps.alternate(),
    steps.user_first(),
    has_output,
)
