"""CrewAI's outputs, around messages of Chat Completions."""

from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import Conversation, Match, Message, ReadContext, Sample, Unknown, WriteContext
from dragoman.toolkit import class_names

from ..openai_chat import OpenAIChat, write_message
from .read import is_prompt, is_prose_call, note_prose_calls, read_any_output, read_message

__all__ = ["CrewAI"]

_OWN_KEYS = frozenset({"cache_breakpoint", "raw_tool_call_parts"})


class CrewAI(OpenAIChat):
    name = "crewai"
    description = "CrewAI's outputs of crews, tasks and agents"
    shapes: tuple[str, ...] = ("messages",)
    holds: frozenset[str] = OpenAIChat.holds - {"tools", "developer"}
    options: dict[str, Any] = {}
    packages: tuple[str, ...] = ("crewai",)
    generality = 0
    build = dragoman.Adapter.build  # Its objects are its dicts.

    def detect(self, sample: Sample) -> Match | None:
        top = sample.top
        if "raw" in top:
            if top & {"tasks_output", "agent_role"} or {"agent", "description"} <= top:
                return Match(Match.CERTAIN, "raw, beside tasks_output or an agent")
            return None
        if "role" not in sample.keys or "content" not in sample.keys:
            return None
        if sample.keys & _OWN_KEYS:
            return Match(Match.MARKED, "cache_breakpoint or raw_tool_call_parts on its messages")
        # Any other bare list is plain Chat Completions. This one needs a warning.
        contents = (item.get("content") for item in sample.items[:2])
        if any(map(is_prompt, contents)) and any(
            item.get("role") == "assistant" and is_prose_call(item.get("content"))
            for item in sample.items
        ):
            return Match(Match.MARKED, "its task prompt, and calls written as prose")
        return None

    def is_fragment(self, record: dict[str, Any]) -> bool:
        return False  # Its messages are Chat Completions' too.

    def unpack(self, value: Any) -> Any:
        if "CrewStreamingOutput" not in class_names(value):
            return NotImplemented
        outputs = value.results
        return outputs[0] if len(outputs) == 1 else outputs

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        items = context.each(data)
        if type(data) is list and items[0].data.get("raw") is not None:
            yield from (conversation for item in items for conversation in read_any_output(item))
        elif type(data) is dict and data.get("role") is None:
            yield from read_any_output(items[0])
        else:
            messages = [read_message(item) for item in items]
            note_prose_calls(messages, context)
            yield Conversation(messages)

    def write_message(self, message: Message, context: WriteContext) -> dict[str, Any]:
        files = [p for p in message.parts if isinstance(p, Unknown) and "files" in context.hints(p)]
        if files:
            parts = [part for part in message.parts if part is not files[0]]
            message = context.evolve(message, parts=parts)
        out = write_message(message, context)
        if files:
            context.take(files[0])
            out["files"] = files[0].data
        if message.role == "developer" and not context.checking:
            out["role"] = "system"
        return out


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [CrewAI()]
