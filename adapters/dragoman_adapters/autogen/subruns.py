"""Tells an agent's own messages from those of an `AgentTool` or a `TeamTool` that it called."""

from collections.abc import Iterable, Iterator
from typing import Any

from dragoman import ReadContext
from dragoman.toolkit import from_text

from .blocks import CALLS, RESULTS, Block


class Subruns:
    """A sub-run opens with the call's `task` as a user's message, and ends with the call's result.

    Other agents may speak meanwhile. An `AgentTool` has its agent's name. A team's members
    aren't named, and are taken to be those who haven't spoken in the outer run. `sources` are
    the speakers, where they are known beforehand.
    """

    def __init__(self, sources: Iterable[str] = ()) -> None:
        self._sources = set(sources)
        self._outer: set[str] = set()
        # By caller and id: the tool, and its task or what its run has said.
        self._waiting: dict[tuple[str, str], tuple[str, str]] = {}
        self._running: dict[tuple[str, str], tuple[str, list[Block]]] = {}
        self._runs: list[tuple[str, list[Block]]] = []

    def takes(self, data: Block) -> bool:
        """Whether the next message is a sub-run's."""
        source, kind, content = str(data.get("source")), data.get("type"), data.get("content")
        waiting, running = self._waiting, self._running
        self._sources.add(source)
        if kind == RESULTS and (waiting or running):
            for result in _objects(content):
                waiting.pop((source, str(result.get("call_id"))), None)
                running.pop((source, str(result.get("call_id"))), None)
        inner = None
        for key, (tool, task) in waiting.items() if source == "user" else ():
            if task == content:
                inner = list[Block]()
                running[key] = tool, inner
                self._runs.append(running[key])
                del waiting[key]
                break
        for tool, said in running.values() if inner is None else ():
            if source == tool or (tool not in self._sources and source not in self._outer):
                inner = said
        if kind == CALLS:
            waiting.update(_tasks(source, content))
        if inner is None:
            self._outer.add(source)
        else:
            inner.append(data)
        return inner is not None

    def report(self, context: ReadContext) -> None:
        for tool, said in self._runs:
            why = f"the tool {tool!r} had a run of its own, of which the caller saw only the result"
            context.note("content", "message-dropped", why, said)


def _objects(content: Any) -> list[Block]:
    return [item for item in content if type(item) is dict] if type(content) is list else []


def _tasks(source: str, calls: Any) -> Iterator[tuple[tuple[str, str], tuple[str, str]]]:
    for call in _objects(calls):
        text = call.get("arguments")
        arguments = from_text(text) if type(text) is str and '"task"' in text else None
        if type(arguments) is dict and type(task := arguments.get("task")) is str:
            yield (source, str(call.get("id"))), (str(call.get("name")), task)
