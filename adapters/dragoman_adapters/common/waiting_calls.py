"""Pairs results with calls while an agent's stream is written."""

from typing import Any

from dragoman import ToolCall, ToolMessage, WriteContext


class WaitingCalls:
    """A browser finds a call by its id alone, so each needs its own, and its result the same."""

    def __init__(self, context: WriteContext) -> None:
        self._context = context
        self._used: set[str] = set()
        self._open: dict[Any, str] = {}
        self._waiting: dict[str, ToolCall] = {}

    def __getitem__(self, index: Any) -> str:
        return self._open[index]

    def start(self, index: Any, call: ToolCall) -> str:
        id, number = call.id or "", len(self._used)
        while id in self._used:
            id, number = f"{call.id}_{number}", number + 1
        if id != call.id:
            problem = f"the call id {call.id!r} is used twice, and became {id!r}"
            self._context.note("change", "id-illegal", problem, {"old": call.id, "new": id})
        self._used.add(id)
        self._open[index] = id
        return id

    def end(self, index: Any, call: ToolCall) -> str:
        id = self._open.pop(index)
        self._waiting[id] = call
        return id

    def answered_by(self, result: ToolMessage) -> str | None:
        """The id that the result's call was written with."""
        for id, call in self._waiting.items():
            given = result.tool_call_id
            if call.id == given if given else result.name in (None, call.name):
                del self._waiting[id]
                return id
        return None
