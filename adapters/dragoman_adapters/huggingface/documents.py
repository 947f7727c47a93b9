"""TRL's forms of a record, both ways.

A conversation's hints say under which `keys` its prompt and its answer came, and which of them
came as `texts` or as `single` messages.
"""

import copy
from collections.abc import Sequence
from typing import Any

from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Message,
    ReadContext,
    SystemMessage,
    Text,
    WriteContext,
)
from dragoman.toolkit import Fields, extras_for, rejected_column

from ..common.data_sets import read_tools, with_columns, write_tools
from ..common.training import (
    refuse_bad,
    split_answer,
    take_rejected,
    with_answer,
    without_rejected,
)
from .detect import PROMPT_KEYS
from .media import as_it_came, read_media
from .messages import read_turns, write_turns

# Under these names, another format's column would be read back as a part of the conversation.
_RESERVED = frozenset(
    {"messages", "prompt", "completion", "chosen", "chosen_messages", "system", "tools"}
)


def read_messages(data: Any, context: ReadContext) -> Conversation:
    items = context.each(data)
    if type(data) is list or data.get("role") is not None:
        return Conversation(read_media(read_turns(items), Fields({}, context)))
    items[0].need("messages", list)
    return _conversation(items[0], read_turns(items[0].each("messages")))


def read_completion(data: Any, context: ReadContext) -> Conversation:
    return _read_halves(Fields(data, context), "prompt", "completion")


def read_pair(data: Any, context: ReadContext) -> Conversation:
    record = Fields(data, context)
    key = "chosen" if data.get("chosen") is not None else "chosen_messages"
    other = key.replace("chosen", "rejected")
    prompt_key = next((name for name in PROMPT_KEYS if data.get(name) is not None), None)
    if type(data[key]) is not list:
        return _read_halves(record, prompt_key or "prompt", key)
    chosen = record.each(key)
    if prompt_key and chosen[0].data.get("role") not in ("system", "user"):
        return _read_halves(record, prompt_key, key)
    # Both answers start with the prompt. It is kept once, so that an edit reaches both.
    rejected, cut = record.need(other, list), 0
    while cut < min(len(chosen), len(rejected)) - 1 and chosen[cut].data == rejected[cut]:
        cut += 1
    record.leave(other, rejected[cut:])
    messages = with_answer(read_turns(chosen[:cut]), read_turns(chosen[cut:]))
    return _conversation(record, messages, keys=[None, key])


def _read_halves(record: Fields, *keys: str) -> Conversation:
    prompt, answer = _half(record, keys[0], HumanMessage), _half(record, keys[1], AIMessage)
    texts, single = ([k for k in keys if type(record.data[k]) is kind] for kind in (str, dict))
    hints = {"keys": list(keys), "texts": texts or None, "single": single or None}
    return _conversation(record, with_answer(prompt, answer), **hints)


def _half(record: Fields, key: str, speaker: type[HumanMessage | AIMessage]) -> list[Message]:
    given = record.need(key, object)
    if type(given) is str:
        return [speaker(given or ())]
    return read_turns([record.one(key)] if type(given) is dict else record.each(key))


def _conversation(record: Fields, messages: list[Message], **hints: Any) -> Conversation:
    if type(record.data.get("system")) is str and (system := record.take("system", str)):
        extras = extras_for(record.context.format, hints={"column": True})
        messages = [SystemMessage(system, extras=extras), *messages]
    messages = read_media(messages, record)
    tools, metadata = read_tools(record, hints), record.columns()
    return Conversation(messages, tools=tools, metadata=metadata, extras=record.extras(**hints))


def write(conversation: Conversation, context: WriteContext) -> Any:
    messages: Sequence[Message] = conversation.messages
    out: dict[str, Any] = {}
    is_listed = any("column" in context.hints(part) for each in messages for part in each.parts)
    if context.checking and not (is_listed and context.shape == "messages"):
        messages = [as_it_came(message, out, context) for message in messages]
    if context.shape == "messages":
        context.omit(conversation, *[f"metadata.{key}" for key in conversation.metadata])
        return write_turns(messages, context)
    if context.checking and messages and context.hints(messages[0]).get("column"):
        out["system"], messages = context.text(messages[0]), messages[1:]
    keys = context.hints(conversation).get("keys") if context.native else None
    own = keys and ("prompt-completion" if keys[1] == "completion" else "preference")
    shape = own if own and context.shape == "record" else context.shape
    if shape == "record":
        out["messages"] = write_turns(messages, context)
    elif keys and shape == own and context.checking:
        out |= _as_they_came(conversation, messages, keys, context)
    else:
        out |= _halves(conversation, messages, shape, context)
    if out.keys() & {"rejected", "rejected_messages"}:
        conversation = without_rejected(conversation, context)
    if conversation.tools:
        out["tools"] = write_tools(conversation, context, as_list=True)
    is_own_form = context.checking and shape == (own or "record")
    return with_columns(conversation, out, () if is_own_form else _RESERVED, context)


def _halves(
    conversation: Conversation, messages: Sequence[Message], shape: str, context: WriteContext
) -> dict[str, Any]:
    prompt, answer = (write_turns(half, context) for half in split_answer(messages))
    if shape == "preference":
        refuse_bad(conversation, context, weights=True)
        rejected = write_turns(take_rejected(conversation, context), context)
        return {"prompt": prompt, "chosen": answer, "rejected": rejected}
    return {"prompt": prompt, "completion": answer}


def _as_they_came(
    conversation: Conversation, messages: Sequence[Message], keys: list[Any], context: WriteContext
) -> dict[str, Any]:
    hints, out = context.hints(conversation), dict[Any, Any]()
    for key, half in zip(keys, split_answer(messages), strict=True):
        is_text = len(half) == 1 and all(type(part) is Text for part in half[0].parts)
        if is_text and key in hints.get("texts", ()):
            out[key] = context.text(half[0])
        else:
            turns = write_turns(half, context)
            out[key] = turns[0] if len(turns) == 1 and key in hints.get("single", ()) else turns
    if None in out:
        prompt = out.pop(None)
        out[keys[1]] = prompt + out[keys[1]]
        if key := rejected_column(conversation.metadata):
            context.take(conversation, f"metadata.{key}")
            out[key] = copy.deepcopy(prompt) + conversation.metadata[key]
    return out
