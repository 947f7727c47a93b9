"""A step of a trace as a platform keeps it, and how each kind of step is read."""

from typing import Any

import attrs

from dragoman import AIMessage, Conversation, Message, ReadContext, Usage
from dragoman.toolkit import Fields, leftovers_of, merge_objects, to_time, tool_call

from ..histories import atoms
from ..observation import Observation
from ..spans.calls import definition
from ..turns import whole_turns
from . import bodies, values


@attrs.define(eq=False, kw_only=True)
class Step(Observation):
    """An observation whose input and output are still as the application had them.

    `extra` is the rest of its row. `columns` are its trace's, for the conversation's `metadata`.
    """

    context: ReadContext
    given: Any = None
    returned: Any = None
    columns: dict[str, Any] = attrs.Factory(dict)
    is_retriever: bool = False

    # What the platform says beside a model's request and reply:
    model: str = ""
    usage: Usage | None = None
    definitions: Any = None  # Of tools, in any provider's spelling.

    # For a tool. Its name is the step's unless the platform has another.
    tool_name: str = ""
    call_id: str = ""

    # For each side that was read as messages: what else it held.
    _unread: dict[str, Any] = attrs.field(factory=dict, init=False)

    def read(self) -> None:
        """Fill in the observation. An agent's messages wait for `load`."""
        if self.is_retriever:
            self.passages = values.passages(self.returned)
        if self.kind == "model":
            self._read_call()
        elif self.kind == "tool":
            self._read_tool_run()

    def load(self) -> None:
        if not self._unread:
            asked = bodies.read_question(self.given, self.context)
            self._take(asked, bodies.read_answer(self.returned, self.context))

    def leftovers(self, *, was_read: bool) -> dict[str, Any]:
        sides = {"inputs": self.given, "outputs": self.returned} | (
            self._unread if was_read else {}
        )
        return self.extra | {key: value for key, value in sides.items() if value not in (None, {})}

    def _read_call(self) -> None:
        request = bodies.read_request(self.given, self.context)
        self._take(request, bodies.read_reply(self.returned, self.context))
        if not request:
            self.lacks("a model call has no readable input; is content capture on?", self.given)
        if not self.output and self.error is None:
            self.lacks("a model call has no readable output; is content capture on?", self.returned)
        if not self.tools and type(listed := values.structure(self.definitions)) is list:
            owner = Fields({}, self.context)
            self.tools = [tool for item in listed if (tool := definition(item, owner))]
        self.previous_response_id = self.previous_response_id or values.first_text(
            values.object_of(self.given).get("previous_response_id")
        )
        self.response_id = self.response_id or values.first_text(
            values.object_of(self.returned).get("id")
        )

    def _take(self, request: Conversation | None, reply: Conversation | None) -> None:
        if request:
            self.input, self.tools = whole_turns(request.messages), request.tools
            self.request_settings = request.settings
        if reply:
            self.output = whole_turns(_new(list(reply.messages), self.input), is_reply=True)
        for side, body in (("inputs", request), ("outputs", reply)):
            if body:
                left = [leftovers_of(body, format, aside=True) for format in body.extras]
                self._unread[side] = merge_objects(body.metadata, *left)
                self.notices += body.notices
        if self.output and isinstance(last := self.output[-1], AIMessage):
            # The step's counts are for all of its turns, which may have their own.
            is_whole = not any(isinstance(m, AIMessage) and m.usage for m in self.output[:-1])
            self.output[-1] = attrs.evolve(
                last,
                model=last.model or self.model or None,
                usage=_completed(last.usage, self.usage if is_whole else None),
                time=to_time(self.end) or last.time,
            )

    def _read_tool_run(self) -> None:
        message = values.tool_message(self.returned)
        id = values.first_text(self.call_id, message.get("tool_call_id")) or None
        self.call = tool_call(self.tool_name or self.name, id, values.arguments(self.given))
        self.result = values.result(self.returned)
        if message.get("status") == "error" and self.error is None:
            self.error = ""


def _new(output: list[Message], request: list[Message]) -> list[Message]:
    """An output may be the whole history, with or without its system text."""
    said = [atoms(message) for message in output]
    for repeated in (request, [message for message in request if message.role != "system"]):
        if len(output) > len(repeated) and said[: len(repeated)] == list(map(atoms, repeated)):
            return output[len(repeated) :]
    return output


def _completed(own: Usage | None, given: Usage | None) -> Usage | None:
    """The reply's own counts, with what only the platform knows, such as the cost."""
    known = attrs.asdict(given, filter=lambda _, value: value is not None) if given else {}
    known.pop("extras", None)
    if own is None:
        return given if any(known.values()) else None
    return attrs.evolve(own, **{k: v for k, v in known.items() if getattr(own, k) is None})
