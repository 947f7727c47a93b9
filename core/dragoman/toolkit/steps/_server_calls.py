"""The step that turns calls which the provider ran into ordinary ones."""

from collections.abc import Callable, Sequence
from typing import Any

from ..._contract.adapter import Step
from ..._contract.write_context import WriteContext
from ..._model.json_text import to_text
from ..._model.messages import AIMessage, Conversation, Message, ToolMessage
from ..._model.parts import Part, ServerToolCall, ServerToolResult, ToolCall
from .._kept import extras_for
from ._edit import with_messages

Exempt = Callable[[ServerToolCall, WriteContext], bool]
_Place = tuple[int, int]  # A message's index, and a part's.


def server_calls(*, exempt: Exempt | None = None) -> Step:
    """Turn each call that the provider ran into a `ToolCall`, and its result into a `ToolMessage`.

    The turn is split there, so text that the model wrote after a result still follows it. A result
    that was JSON data has the hint `parsed`. Calls that `exempt` accepts stay as they are, and so
    does a result without a call.
    """

    def step(conversation: Conversation, context: WriteContext) -> Conversation:
        if context.checking or ServerToolCall not in context.kinds(conversation):
            return conversation
        return with_messages(conversation, _Splitter(conversation, context, exempt).run(), context)

    return step


class _Splitter:
    def __init__(self, run: Conversation, context: WriteContext, exempt: Exempt | None) -> None:
        self.messages, self.context = run.messages, context
        self.served = {
            call: results
            for call, results in _pair(run.messages).items()
            if not (exempt and exempt(self._part(call), context))
        }
        self.outputs = {place for results in self.served.values() for place in results}
        self.answers = {place: index for index, place in context.survey(run).pairs.items()}
        self.moved: set[int] = set()

    def _part(self, place: _Place) -> Any:
        return self.messages[place[0]].parts[place[1]]

    def run(self) -> list[Message]:
        affected = {index for index, _ in (*self.served, *self.outputs)}
        out: list[Message] = []
        for index, message in enumerate(self.messages):
            if index in affected:
                out += self._split(index, message)
            elif index not in self.moved:
                out.append(message)
        return out

    def _rounds(self, index: int, message: Message) -> list[list[_Place]]:
        """The places of a turn's parts, cut wherever the model had to wait for the provider."""
        rounds: list[list[_Place]] = [[]]
        waits = closed = False
        for position, part in enumerate(message.parts):
            place = (index, position)
            if place in self.outputs:
                closed = waits
                continue
            is_call = place in self.served or isinstance(part, ToolCall)
            if closed or (waits and not is_call):
                rounds.append([])
                waits = closed = False
            rounds[-1].append(place)
            if place in self.served:
                # A call with no result ends its round, since some targets pair by position.
                waits, closed = True, not self.served[place]
        return rounds

    def _split(self, index: int, message: Message) -> list[Message]:
        out: list[Message] = []
        rounds = self._rounds(index, message)
        for places in rounds:
            parts = [self._call(p) if p in self.served else self._part(p) for p in places]
            # What describes the whole turn goes with its last piece.
            bare: dict[str, Any] = {"id": None, "usage": None, "finish_reason": None, "extras": {}}
            changes = {} if places is rounds[-1] else bare
            out.append(self.context.evolve(message, parts=parts, **changes))
            for place in places:
                if self.served.get(place):
                    out.append(self._result(place))
                elif (answer := self.answers.get(place)) is not None:
                    out.append(self.messages[answer])
                    self.moved.add(answer)
        return out

    def _call(self, place: _Place) -> Part:
        served = self._part(place)
        if served.arguments is None or type(served.arguments) is dict:
            call = ToolCall(served.name, id=served.id, arguments=served.arguments)
        else:
            call = ToolCall.from_json(served.name, to_text(served.arguments), id=served.id)
        text = f"the provider ran {served.name!r}; it is written as an ordinary call"
        self.context.note("change", "server-tool-as-call", text, served.name, at=served)
        self.context.replace(served, call)
        return call

    def _result(self, place: _Place) -> Message:
        context, call = self.context, self._part(place)
        results = [self._part(output) for output in self.served[place]]
        values = [value for result in results for value in _values(result.output)]
        is_data = len(values) == 1 and type(values[0]) is not str
        message = ToolMessage(
            [to_text(value) for value in values],
            name=call.name,
            tool_call_id=call.id,
            is_error=any(result.is_error for result in results),
            extras=extras_for(context.format, hints={"parsed": True} if is_data else {}),
        )
        context.replace(results[0], message)
        for result in results[1:]:
            context.take(result)
        if message.is_error and "tool-errors" not in context.adapter.holds:
            text = f"{context.adapter.name} has no place for the mark of a failed result"
            context.note("content", "error-flag-dropped", text, True, at=results[0])
        return message


def _values(output: Any) -> list[Any]:
    """A list of plain text blocks, as an MCP server returns, is its text."""
    if output and type(output) is list and all(map(_is_text_block, output)):
        return [block["text"] for block in output]
    return [] if output is None or output == "" else [output]


def _is_text_block(block: Any) -> bool:
    if type(block) is not dict or block.get("type") != "text":
        return False
    others = (value for key, value in block.items() if key not in ("type", "text"))
    return type(block.get("text")) is str and not any(others)


def _pair(messages: Sequence[Message]) -> dict[_Place, list[_Place]]:
    """Each call's results, which may be in a later turn: by id, or else by name and order."""
    results: dict[_Place, list[_Place]] = {}
    by_id: dict[str, _Place] = {}
    waiting: dict[_Place, ServerToolCall] = {}
    for index, message in enumerate(messages):
        if not isinstance(message, AIMessage):
            waiting = {}
            continue
        for position, part in enumerate(message.parts):
            if isinstance(part, ServerToolCall):
                results[index, position], waiting[index, position] = [], part
                if part.id:
                    by_id[part.id] = (index, position)
            elif isinstance(part, ServerToolResult):
                fitting = (place for place, call in waiting.items() if _fits(call, part))
                if call_place := by_id.get(part.tool_call_id or "") or next(fitting, None):
                    results[call_place].append((index, position))
                    waiting.pop(call_place, None)
    return results


def _fits(call: ServerToolCall, result: ServerToolResult) -> bool:
    return not (call.id and result.tool_call_id) and result.name in (None, call.name)
