"""Steps, both ways. The model's steps in a row are one turn.

The hints that put them together again as they were:

    step     this part or system message is a step of its own, of this type
    opens    this part began a step
    inside   this reasoning shared a thought with the part before
"""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    HumanMessage,
    Message,
    Part,
    Reasoning,
    ServerToolCall,
    ServerToolResult,
    Signature,
    SystemMessage,
    Text,
    ToolCall,
    ToolMessage,
    Unknown,
    WriteContext,
)
from dragoman.toolkit import (
    Arguments,
    Content,
    Custom,
    Fields,
    Key,
    Shape,
    Table,
    called_names,
    extras_for,
    from_text,
    to_text,
    without_nulls,
)

from .blocks import BLOCKS, TEXT, Block
from .detect import CONTENT_TYPES, ISSUER

_STEP = "(step)"  # The part that opens a step has that step's extras nested here.


def read_input(owner: Fields) -> list[Message]:
    """A list of steps, or the user's turn as a string, a block or a list of blocks."""
    if type(given := owner.need("input", object)) is str:
        owner.hint(input="text")
        return [HumanMessage(given)]
    items = [owner.one("input")] if type(given) is dict else owner.each("input")
    if items and items[0].need("type", str) in CONTENT_TYPES:
        owner.hint(input="block" if type(given) is dict else "blocks")
        return [HumanMessage([BLOCKS.read(item) for item in items])]
    owner.hint(input=type(given) is dict and "step")
    return read_history(items)


def read_history(steps: Iterable[Fields]) -> list[Message]:
    nodes = [node for step in steps for node in read_step(step)]
    messages: list[Message] = []
    for is_message, run in groupby(nodes, lambda node: isinstance(node, Message)):
        found = list(run)
        messages += found if is_message else [AIMessage(found)]
    return messages


def read_step(step: Fields) -> list[Any]:
    """A message, or parts of the model's turn."""
    kind = step.need("type", str)
    if kind == "model_output":
        parts = [BLOCKS.read(block) for block in step.each("content")]
    elif kind == "thought":
        parts = _read_thought(step)
    else:
        return [STEPS.read(step, ISSUER)]
    if not parts or (type(parts[0]) is Unknown and step.extras()):
        return [step.unknown(step=kind)]  # No part can carry what else the step has.
    hints, inner = {"opens": True}, {_STEP: step.extras()}
    extras = extras_for(step.context.format, parts[0].extras, hints=hints, inner=inner)
    return [attrs.evolve(parts[0], extras=extras), *parts[1:]]


def _read_thought(step: Fields) -> list[Any]:
    """A part for each text of the summary. The last has the signature."""
    first, *others = [_SUMMARY.read(block) for block in step.each("summary")] or [Reasoning()]
    if Unknown in map(type, (first, *others)):
        return []
    format, inside = step.context.format, {"inside": True}
    parts = [
        first,
        *[attrs.evolve(p, extras=extras_for(format, p.extras, hints=inside)) for p in others],
    ]
    return [*parts[:-1], attrs.evolve(parts[-1], signature=signature_of(step))]


def signature_of(step: Fields) -> Signature | None:
    value = step.take("signature", str)
    return Signature(ISSUER, value=value) if value else None


def _read_other(step: Fields, issuer: str) -> Part:
    """Google's own tools have steps such as `google_search_call` and `google_search_result`."""
    kind = step.need("type", str)
    tool, _, side = kind.rpartition("_")
    if side not in ("call", "result") or tool in ("", "tool", "function"):
        return step.unknown(step=kind)
    name = step.take("name", str)
    known: Block = {"name": name or tool, "signature": signature_of(step)}
    if side == "call":
        known |= {"id": step.take("id", str), "arguments": step.take("arguments", object)}
    else:
        known |= {"tool_call_id": step.take("call_id", str), "output": step.take("result", object)}
        known["is_error"] = bool(step.take("is_error", bool))
    cls: Any = ServerToolCall if side == "call" else ServerToolResult
    return cls(**known, extras=step.extras(step=kind, named=bool(name)))  # type: ignore[no-any-return]


def _write_server(part: ServerToolCall | ServerToolResult, context: WriteContext) -> Block | None:
    hints = context.hints(part)
    if "step" not in hints:
        return None
    if isinstance(part, ServerToolCall):
        out = {"id": part.id, "arguments": part.arguments}
    else:
        out = {
            "call_id": part.tool_call_id,
            "result": part.output,
            "is_error": part.is_error or None,
        }
    out |= {"name": hints.get("named") and part.name, "signature": context.signature(part)}
    return without_nulls({"type": hints["step"], **out})


def _read_structured(step: Fields) -> list[Part]:
    result = step.need("result", object)
    if result in ("", []):
        return []
    step.hint(parsed=True)
    return [Text(to_text(result))]


def _write_structured(result: ToolMessage, out: Block, context: WriteContext) -> None:
    if context.hints(result).get("parsed") and type(out["result"]) is str:
        out["result"] = from_text(out["result"], out["result"])


def _are_blocks(items: list[Any]) -> bool:
    return all(type(item) is dict and type(item.get("type")) is str for item in items)


_SUMMARY = Table(Shape(Reasoning, TEXT))
_CONTENT = Content(BLOCKS, strings=False)
STEPS = Table(
    Shape(HumanMessage, {"type": "user_input", "content": _CONTENT}),
    Shape(SystemMessage, {"type": "system_input", "content": _CONTENT}, hints={"step": True}),
    Shape(
        ToolCall,
        {
            "type": "function_call",
            "id": Key("id"),
            "name": Key("name", need=True),
            "arguments": Arguments(),
        },
    ),
    Shape(
        ToolMessage,
        {
            "type": "function_result",
            "call_id": Key("tool_call_id"),
            "name": Key("name"),
            "result": Content(BLOCKS, is_blocks=_are_blocks, otherwise=_read_structured),
            "is_error": Key("is_error", bool),
        },
        write=_write_structured,
    ),
    Custom(ServerToolCall, write=_write_server),
    Custom(ServerToolResult, write=_write_server),
    otherwise=_read_other,
)


def write_history(messages: Sequence[Message], context: WriteContext) -> list[Block]:
    names = {} if context.checking else called_names(messages)
    steps: list[Block] = []
    for index, message in enumerate(messages):
        if isinstance(message, AIMessage):
            context.take(message)
            steps += write_parts(message.parts, context)
        elif step := STEPS.write(message, context):
            if isinstance(message, ToolMessage):
                context.take(message, "name")
            steps.append({**step, "name": name} if (name := names.get(index)) else step)
    return steps


def write_parts(parts: Iterable[Part], context: WriteContext) -> list[Block]:
    """The steps of the model's turn."""
    steps: list[Block] = []
    for part in parts:
        hints = context.hints(part)
        if isinstance(part, ToolCall) or "step" in hints:
            steps += filter(None, [STEPS.write(part, context)])
        elif not isinstance(part, Reasoning):
            if block := BLOCKS.write(part, context):
                _add(steps, "model_output", "content", block, joins=not hints.get("opens"))
        elif (part.text or part.signature or hints) and (block := _SUMMARY.write(part, context)):
            _add(steps, "thought", "summary", block, joins=bool(hints.get("inside")))
            steps[-1] |= without_nulls({"signature": context.signature(part)})
    return steps


def _add(steps: list[Block], kind: str, key: str, block: Block, *, joins: bool) -> None:
    block = dict(block)
    kept = block.pop(_STEP, {})
    if not (joins and steps and steps[-1]["type"] == kind):
        steps.append({**kept, "type": kind})
    if kind != "thought" or block != {"type": "text", "text": ""}:
        steps[-1][key] = [*(steps[-1].get(key) or ()), block]
