"""Tells an agent's own messages from those of an `AgentTool` or a `TeamTool` that it called."""

from collections.abc import Iterator
from typing import Any

from dragoman.toolkit import Fields, from_text

from .blocks import CALLS, RESULTS, Block


def without_subruns(items: list[Fields]) -> list[Fields]:
    """A sub-run opens with the call's `task` as a user's message, and ends with the call's result.

    Other agents may speak meanwhile. An `AgentTool` has its agent's name. A team's members
    aren't named, and are taken to be those who haven't spoken in the outer run.
    """
    sources = {str(item.data.get("source")) for item in items}
    waiting: dict[tuple[str, str], tuple[str, str]] = {}  # By caller and id: the tool and its task.
    running: dict[tuple[str, str], tuple[str, list[Block]]] = {}
    runs, own, outer = [], [], set()
    for item in items:
        data = item.data
        source, kind, content = str(data.get("source")), data.get("type"), data.get("content")
        if kind == RESULTS and (waiting or running):
            for result in _objects(content):
                waiting.pop((source, str(result.get("call_id"))), None)
                running.pop((source, str(result.get("call_id"))), None)
        inner = None
        for key, (tool, task) in waiting.items() if source == "user" else ():
            if task == content:
                inner = list[Block]()
                running[key] = tool, inner
                runs.append(running[key])
                del waiting[key]
                break
        for tool, said in running.values() if inner is None else ():
            if source == tool or (tool not in sources and source not in outer):
                inner = said
        if kind == CALLS:
            waiting.update(_tasks(source, content))
        if inner is None:
            own.append(item)
            outer.add(source)
        else:
            inner.append(data)
    for tool, said in runs:
        why = f"the tool {tool!r} had a run of its own, of which the caller saw only the result"
        items[0].context.note("content", "message-dropped", why, said)
    return own


def _objects(content: Any) -> list[Block]:
    return [item for item in content if type(item) is dict] if type(content) is list else []


def _tasks(source: str, calls: Any) -> Iterator[tuple[tuple[str, str], tuple[str, str]]]:
    for call in _objects(calls):
        text = call.get("arguments")
        arguments = from_text(text) if type(text) is str and '"task"' in text else None
        if type(arguments) is dict and type(task := arguments.get("task")) is str:
            yield (source, str(call.get("id"))), (str(call.get("name")), task)
