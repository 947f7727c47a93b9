"""The step that puts each result where its target looks for it."""

from typing import Literal

from ..._contract.adapter import Step
from ..._contract.write_context import WriteContext
from ..._model.messages import AIMessage, Conversation, HumanMessage, Message, ToolMessage
from ..._model.parts import ToolCall
from ._edit import recast, with_messages

_NO_RESULT = "No result was recorded for this call."


def pair_results(
    *,
    adjacent: bool = True,
    in_call_order: bool = False,
    unanswered: Literal["fault", "keep"] = "fault",
    orphans: Literal["fault", "keep"] = "fault",
) -> Step:
    """Put results straight after their calls, and find calls and results without a partner.

    `adjacent=False` leaves results where they are. `in_call_order` is for targets that pair by
    position. With `repair`, a call at fault gets a stand-in result, and a result at fault becomes
    user text. `"keep"` is for a target that takes them as they are.
    """

    def step(conversation: Conversation, context: WriteContext) -> Conversation:
        survey = context.survey(conversation)
        if survey.in_order:
            return conversation
        messages, pairs = conversation.messages, survey.pairs
        answers: dict[int, dict[int, int]] = {}
        for index, (turn, position) in pairs.items():
            answers.setdefault(turn, {})[position] = index
        placed: list[Message] = []
        after: dict[int, list[Message]] = {}
        for index, message in enumerate(messages):
            if index in pairs:
                placed += [] if adjacent else [message, *after.get(index, ())]
            elif isinstance(message, ToolMessage):
                placed.append(message if orphans == "keep" else _orphan(message, context))
            else:
                placed.append(message)
                if isinstance(message, AIMessage):
                    results = results_of(messages, index, answers.get(index, {}), context)
                    if adjacent or index not in answers:
                        placed += results
                    else:  # Last, or a stand-in with a reused id would take a real result's call.
                        after[max(answers[index].values())] = results
        return with_messages(conversation, placed, context)

    def results_of(
        messages: tuple[Message, ...], turn: int, answers: dict[int, int], context: WriteContext
    ) -> list[Message]:
        results: dict[int, Message] = {}
        if adjacent:
            results = {position: messages[index] for position, index in answers.items()}
            indexes = [answers[position] for position in sorted(answers)]
            _report_moves(messages, turn, indexes if in_call_order else sorted(indexes), context)
        last_answered = max(answers, default=-1)
        for position, call in enumerate(messages[turn].parts):
            if not isinstance(call, ToolCall) or position in answers:
                continue
            if unanswered == "fault":
                if stand_in := _stand_in(call, context):
                    results[position] = stand_in
            elif in_call_order and position < last_answered:
                problem = f"{_call(call)} has no result, so later results pair with the wrong calls"
                context.note("problem", "unanswered-call", problem, call, at=call)
        return [results[position] for position in (sorted(results) if in_call_order else results)]

    return step


def _report_moves(
    messages: tuple[Message, ...], turn: int, indexes: list[int], context: WriteContext
) -> None:
    for wanted, index in enumerate(indexes, turn + 1):
        if index != wanted:
            result = messages[index]
            assert isinstance(result, ToolMessage)
            problem = "this result doesn't follow its call in the place where it is looked for"
            value = result.tool_call_id or result.name
            context.fault("result-misplaced", problem, "move it there", value, at=result)


def _stand_in(call: ToolCall, context: WriteContext) -> Message | None:
    problem, remedy = f"{_call(call)} has no result", "add a stand-in result"
    if not context.fault("unanswered-call", problem, remedy, call, at=call, invasive=True):
        return None
    return ToolMessage(_NO_RESULT, name=call.name, tool_call_id=call.id, is_error=True)


def _orphan(result: ToolMessage, context: WriteContext) -> Message:
    label = result.tool_call_id or result.name
    problem = f"the result {label!r} answers no call" if label else "this result answers no call"
    remedy = "make it user text"
    if not context.fault("orphan-result", problem, remedy, result, at=result, invasive=True):
        return result
    lead = f"{'Error' if result.is_error else 'Result'} from {result.name or 'a tool'}:"
    context.take(result, "is_error")
    # A result's extras are no keys of a user's turn. The core reports them.
    return context.evolve(recast(result, HumanMessage, context, lead), name=None, extras={})


def _call(call: ToolCall) -> str:
    return f"the call {call.id!r} to {call.name!r}" if call.id else f"the call to {call.name!r}"
