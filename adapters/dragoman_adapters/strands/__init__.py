"""Strands Agents: Converse's messages, with a few keys of its own and in its envelopes."""

from collections.abc import Iterable, Iterator
from typing import Any

import attrs

import dragoman
from dragoman import (
    AIMessage,
    Conversation,
    Match,
    Message,
    Part,
    ReadContext,
    Sample,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import Fields, require

from ..bedrock import Bedrock
from . import answers, blocks, envelopes, objects, stream
from .blocks import UNTAGGED, Block
from .detect import detect
from .usage import read_usage, write_usage

__all__ = ["Strands"]

_RESULTS = ("agent_result", "multiagent_result")


class Strands(Bedrock):
    """It keeps Bedrock's rules, since that is where an agent sends its history by default."""

    name = "strands"
    description = "Strands Agents' messages, sessions, snapshots and results"
    shapes: tuple[str, ...] = ("messages", "snapshot")
    holds: frozenset[str] = (Bedrock.holds - {"system", "tools"}) | {"ids", "usage"}
    packages: tuple[str, ...] = ("strands",)
    generality = 0

    def detect(self, sample: Sample) -> Match | None:
        return detect(sample)

    def is_fragment(self, record: dict[str, Any]) -> bool:
        return "redact_message" in record and "message_id" in record

    def unpack(self, value: Any) -> Any:
        return objects.unpack(value)

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        items = context.each(data)
        first = items[0].data
        if type(data) is dict and first.get("type") in _RESULTS:
            yield envelopes.read_result(items[0], self)
        elif type(data) is dict and first.get("messages") is not None:
            messages = self._read_history(items[0].each("messages"), UNTAGGED)
            yield Conversation(messages, metadata=items[0].columns(), extras=items[0].extras())
        elif type(data) is dict and first.get("role") is None and first.get("data") is not None:
            yield envelopes.read_snapshot(items[0], self)
        elif first.get("role") is None and first.get("message_id") is not None:
            yield envelopes.read_rows(items, self, context)
        elif first.get("role") is None and any(map(stream.opens_stream, items)):
            yield from stream.read_stream(items, self, context)
        else:
            yield Conversation(self._read_history(items, UNTAGGED))

    def _read_history(self, turns: Iterable[Fields], issuer: str) -> list[Message]:
        return answers.read_answers(super()._read_history(turns, issuer))

    def _read_turn(self, turn: Fields, issuer: str, before: Message | None) -> list[Message]:
        found: dict[str, Any] = {}
        if turn.data.get("tracking_id"):
            found["id"] = turn.take("tracking_id", str)
        if turn.data.get("role") == "assistant" and turn.data.get("metadata"):
            found["usage"] = read_usage(turn.child("metadata"))
        first, *others = super()._read_turn(turn, issuer, before)
        return [attrs.evolve(first, **found) if found else first, *others]

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        messages = answers.with_calls(conversation.messages, context)
        system, turns = self._write_history(messages, context)
        if context.shape == "messages":
            return turns
        data: Block = {"messages": turns}
        if prompt := self._write_system(system, context):
            data["system_prompt"] = prompt
        # Strands puts the time in place of an empty `created_at`.
        return {"scope": "agent", "schema_version": "1.0", "created_at": "", "data": data}

    def _write_system(self, messages: list[Message], context: WriteContext) -> Any:
        for message in messages:
            context.omit(message, "id")
        return super()._write_system(messages, context)

    def _write_turn(self, group: list[Message], context: WriteContext) -> Block | None:
        turn, first = super()._write_turn(group, context), group[0]
        for message in group[1:]:
            context.omit(message, "id")
        if turn is not None and first.id:
            turn["tracking_id"] = first.id
        if turn is not None and isinstance(first, AIMessage) and first.usage:
            write_usage(first, first.usage, turn, context)
        return turn

    def build(self, data: Any, context: WriteContext) -> Any:
        if context.shape == "messages":
            return super().build(data, context)
        snapshot = require("strands.types._snapshot", "strands-agents").Snapshot
        built = {key: super(Strands, self).build(v, context) for key, v in data["data"].items()}
        return snapshot.from_dict(data | {"data": built})

    def issuer(self, conversation: Conversation) -> None:
        return None

    def accepts(self, part: Part, message: Message, context: WriteContext) -> bool:
        if isinstance(part, dragoman.Reasoning):
            return message.role == "assistant" and bool(part.text or part.signature)
        return super().accepts(part, message, context)

    def _read_block(self, block: Fields, issuer: str) -> Part:
        return blocks.read_block(block)

    def _read_result(self, block: Fields, **hints: Any) -> ToolMessage:
        no_status = "status" not in block.child("toolResult").data
        return super()._read_result(block, no_status=no_status, **hints)

    def _write_block(self, part: Part, context: WriteContext) -> Block | None:
        return blocks.write_block(part, context)

    def _write_result(self, message: ToolMessage, context: WriteContext) -> Block:
        return blocks.write_result(message, context)


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Strands()]
