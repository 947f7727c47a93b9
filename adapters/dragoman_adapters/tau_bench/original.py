"""The original benchmark, whose `traj` is a Chat Completions history."""

from collections.abc import Iterable
from typing import Any

from dragoman import Conversation, ReadContext
from dragoman.toolkit import Fields, derived_extras

from .. import openai_chat


def read_result(data: Any, context: ReadContext) -> Conversation:
    result = Fields(data, context)
    result.need("traj", list)
    messages = list(map(openai_chat.read_message, result.each("traj")))
    if not messages:
        context.note("problem", "content-missing", "this trial failed before its first turn")
    metadata = result.columns()
    task = Fields(data, context).child("info").child("task")
    if task.data.get("actions") is not None:
        # The action `respond` stands for speaking to the user, and is no tool.
        actions = [each for each in task.each("actions") if each.data.get("name") != "respond"]
        metadata["reference_tool_calls"] = expected(actions, "kwargs")
    return Conversation(messages, metadata=metadata, extras=derived_extras(context))


def expected(actions: Iterable[Fields], key: str) -> list[dict[str, Any]]:
    return [
        {"name": each.need("name", str), "args": each.take(key, dict) or {}} for each in actions
    ]
