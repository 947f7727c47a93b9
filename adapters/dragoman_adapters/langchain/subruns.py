"""Finds the runs within a run, which `stream_mode="messages"` mixes with the agent's own turns.

Each message comes with the namespace of its task, such as `tools:<id>|model:<id>`. A task is a
tool's if it answers a call that was made outside it, or if its node has `ToolNode`'s name. A
subgraph that is simply a node does neither, and its messages are turns.
"""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from .events import Write
from .forms import CHUNK_TYPES, Entry

# Middleware marks its own requests to a model, such as for a summary, with these.
_INTERNAL = ("lc_source", "lc_internal_call")


def split_subruns(writes: list[tuple[Write, list[Entry]]]) -> tuple[list[Entry], list[Entry]]:
    """The graph's own messages, and those of the models and agents that its tools ran."""
    tokens = [
        (entry, metadata, _tasks(metadata))
        for write, entries in writes
        for metadata in [write.rest if type(write.rest) is dict else {}]
        for entry in entries
    ]
    tools = {task for *_, tasks in tokens for task in tasks if _node(task) == "tools"}
    callers: dict[str, list[list[str]]] = {}
    made_in: dict[int, list[str]] = {}
    for index, (entry, _, tasks) in enumerate(tokens):
        if entry.kind == "ai":
            for id in _call_ids(entry):
                if tasks not in callers.setdefault(id, []):
                    callers[id].append(tasks)
        elif type(answered := entry.body.data.get("tool_call_id")) is str:
            if waiting := callers.get(answered):  # A sub-agent may use its parent's ids again.
                made_in[index] = max(reversed(waiting), key=lambda t: _nearness(t, tasks))
                waiting.remove(made_in[index])
            if tasks[-1] not in made_in.get(index, ()):
                tools.add(tasks[-1])
    own: list[Entry] = []
    inner: list[Entry] = []
    for index, (entry, metadata, tasks) in enumerate(tokens):
        # A result belongs where its call does.
        is_inner = not tools.isdisjoint(made_in.get(index, tasks)[:-1])
        if entry.kind == "ai" and (entry.type in CHUNK_TYPES or metadata.get("ls_model_type")):
            is_inner = is_inner or tasks[-1] in tools or any(map(metadata.get, _INTERNAL))
        (inner if is_inner else own).append(entry)
    return own, inner


def _tasks(metadata: dict[str, Any]) -> list[str]:
    """The namespaces of a message's task and of those around it, the outermost first."""
    namespace = metadata.get("langgraph_checkpoint_ns")
    if type(namespace) is not str:
        return [f"{metadata.get('langgraph_node')}:{metadata.get('langgraph_step')}"]
    return list(accumulate(namespace.split("|"), "{}|{}".format))


def _node(task: str) -> str:
    return task.rpartition("|")[2].partition(":")[0]


def _nearness(caller: list[str], tasks: list[str]) -> tuple[int, int]:
    return len(set(caller) & set(tasks)), -len(caller)


def _call_ids(entry: Entry) -> Iterator[str]:
    for key in ("tool_calls", "invalid_tool_calls", "tool_call_chunks"):
        if type(calls := entry.body.data.get(key)) is list:
            for call in calls:
                if type(call) is dict and type(id := call.get("id")) is str:
                    yield id
