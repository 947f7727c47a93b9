"""The record that every reader of traces produces."""

from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple

import attrs

from dragoman import Message, Notice, Settings, SystemMessage, Tool, ToolCall

Kind = Literal["model", "tool", "agent", "other"]
REDACTED = "__REDACTED__"  # The text of a message that the instrumentation hid.


class Place(NamedTuple):
    """Where an observation stands in its export. `agent` is the id of the nearest agent."""

    trace: str = ""
    agent: str = ""
    agent_name: str = ""
    session: str = ""


NOWHERE = Place()


@attrs.define(eq=False, kw_only=True)
class Observation:
    """One step of a trace: a call of a model, a run of a tool or an agent, or anything else.

    Leave out whatever the export doesn't say. `assemble` changes the observations it is given.
    """

    kind: Kind = attrs.field(kw_only=False)
    name: str = ""
    trace: str = ""
    id: str = ""
    parent: str = ""
    start: int = 0  # In nanoseconds, as is `end`.
    end: int = 0
    error: str | None = None  # Blank for a failure without a message.
    session: str = ""  # Observations below this one inherit it.
    agent_name: str = ""
    # Which library recorded it, and by which convention. Two libraries may record the same call.
    scope: str = ""
    convention: str = ""
    extra: dict[str, Any] = attrs.Factory(dict)  # What no message holds, for the extras.
    resource: dict[str, Any] | None = None  # The same, for what many observations share.

    # For a model or an agent:
    input: list[Message] = attrs.Factory(list)
    output: list[Message] = attrs.Factory(list)
    tools: Sequence[Tool] = ()
    output_tools: Collection[str] = ()  # The tools whose calls are structured output.
    request_settings: Settings | None = None  # A run has those of its last call.
    response_id: str | None = None
    previous_response_id: str | None = None
    notices: list[Notice] = attrs.Factory(list)
    # If a limit removed the request's first messages: what is left of the last one it removed.
    remnant: dict[str, Any] | None = None
    # True if an agent's `input` and `output` are a function's argument and return value.
    is_summary: bool = False
    # True if they are also what the user asked and was told, as at the root of a trace.
    is_task: bool = False

    # For a tool:
    call: ToolCall | None = None
    result: str | None = None

    # For a retriever, whatever its kind: the texts that it returned.
    passages: Sequence[str] | None = None

    place: Place = attrs.field(default=NOWHERE, init=False)  # Set by `assemble`.

    @property
    def label(self) -> dict[str, str]:
        """How a notice names this observation."""
        names = {"name": self.name, "trace_id": self.trace, "span_id": self.id}
        return {key: value for key, value in names.items() if value}

    @property
    def has_request(self) -> bool:
        """Whether `input` holds more than system text."""
        return any(not isinstance(message, SystemMessage) for message in self.input)

    @property
    def has_content(self) -> bool:
        """Whether a request or a reply was recorded."""
        return bool(self.output) or self.has_request

    def lacks(self, what: str, value: Any = None) -> None:
        """Report content that wasn't recorded, as the problem `content-missing`."""
        value = self.label if value is None else {**self.label, "value": value}
        self.notices.append(Notice("content-missing", kind="problem", message=what, value=value))

    def load(self) -> None:
        """Called before an agent's messages are used. Override it to read them only then."""

    def leftovers(self, *, was_read: bool) -> dict[str, Any]:
        """What goes in the extras. `was_read` says whether the conversation holds its messages."""
        return self.extra
