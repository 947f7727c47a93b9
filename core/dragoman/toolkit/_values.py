"""Small moves on JSON values and live objects that many adapters make."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import attrs

from .._contract.fields import Fields
from .._contract.read_context import ReadContext
from .._contract.write_context import WriteContext
from .._model.json_text import from_text, to_text
from .._model.messages import AIMessage, Message, Tool, ToolMessage, Usage
from .._model.pairing import answered_calls
from .._model.parts import Part, Reasoning, Refusal, Text, ToolCall
from ._objects import attributes
from ._roles import usual_role


def one_of(owner: Fields, key: str, known: Collection[str]) -> str:
    """`Fields.word`, for a tag that must be a `known` one."""
    word = owner.word(key, known)
    if word not in known:
        owner.fail(f"expected one of {', '.join(sorted(known))}, found {word!r}", key)
    return word


def read_role(message: Fields, known: Collection[str], key: str = "role") -> str:
    """`Fields.word` for a role. Left as it is, a word such as "bot" would end up as the user."""
    role = message.word(key, known)
    if role in known or not (usual := usual_role(role)):
        return role
    message.context.note("change", "role-respelt", f"{role!r} was read as {usual!r}", role)
    return usual


def take_if_string(owner: Fields, key: str) -> str | None:
    """Take a string from a user's own object, in which the key may also hold any other type."""
    return owner.take(key, str) if type(owner.data.get(key)) is str else None


def derived_extras(context: ReadContext, aside: Mapping[str, Any] | None = None) -> Any:
    """The extras of a conversation that was pieced together, and is no one object's."""
    return Fields({}, context).extras(aside, derived=True)


def text_of(parts: Iterable[Part]) -> str:
    """The `Text` among parts that aren't a message yet, joined as in `Message.text`."""
    return "\n".join([part.text for part in parts if isinstance(part, Text)])


def tool_call(name: str, id: str | None, arguments: Any, **fields: Any) -> ToolCall:
    """A call whose arguments are an object, null, JSON text, or whatever else the model made."""
    if arguments is None or type(arguments) is dict:
        return ToolCall(name, id=id, arguments=arguments, **fields)
    return ToolCall.from_json(name, to_text(arguments), id=id, **fields)


def read_definition(tool: Fields) -> Tool:
    """A tool that is spelt as `name`, `description` and `parameters`."""
    return Tool(
        tool.need("name", str),
        description=tool.take("description", str),
        parameters=tool.take("parameters", dict),
        extras=tool.extras(),
    )


def write_definition(tool: Tool) -> dict[str, Any]:
    """The reverse of `read_definition`, without the extras."""
    given = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return without_nulls(given)


def write_text(part: Text | Refusal, context: WriteContext) -> dict[str, Any]:
    """The block `{"type": "text", "text": ...}` that many formats share."""
    return {"type": "text", "text": part.text}


def take_thoughts(message: Message, context: WriteContext) -> list[str]:
    """Take the reasoning that has words, for a format that holds it as one string."""
    thoughts = [part for part in message.parts if isinstance(part, Reasoning) and part.text]
    for thought in thoughts:
        context.take(thought)
    return [thought.text for thought in thoughts]


def called_names(messages: Sequence[Message]) -> dict[int, str]:
    """The tool's name for each result, by index, if any result lacks its own."""
    if all(message.name for message in messages if isinstance(message, ToolMessage)):
        return {}
    return {index: call.name for index, call in answered_calls(messages).items()}


def total_usage(turns: Iterable[AIMessage]) -> Usage | None:
    """What several turns took together."""
    if not (usages := [turn.usage for turn in turns if turn.usage]):
        return None
    names = [name for name in attrs.fields_dict(Usage) if name != "extras"]
    counts = {name: [n for u in usages if (n := getattr(u, name)) is not None] for name in names}
    sums: dict[str, Any] = {name: sum(found) for name, found in counts.items() if found}
    return Usage(**sums)


def without_nulls(data: Mapping[str, Any]) -> dict[str, Any]:
    """The object without the keys whose value is None."""
    return {key: value for key, value in data.items() if value is not None}


def merge_objects(*levels: Mapping[str, Any]) -> dict[str, Any]:
    """The leftovers of nested objects as one. A key with two values gets both, as a list."""
    whole: dict[str, Any] = {}
    for level in levels:
        for key, value in level.items():
            if whole.get(key) is None:
                whole[key] = value
            elif value is not None and value != whole[key]:
                whole[key] = [whole[key], value]
    return whole


def first_value(data: Mapping[str, Any], *keys: str) -> Any:
    """What is under the first of `keys` that isn't null."""
    for key in keys:
        if (value := data.get(key)) is not None:
            return value
    return None


def dig(data: Any, *keys: str) -> Any:
    """The value that these keys lead to in nested objects, or None. It is unchecked."""
    for key in keys:
        data = data.get(key) if type(data) is dict else None
    return data


def parse_if_text(value: Any) -> Any:
    """Data that may have been saved as JSON text. Text that is no JSON gives None."""
    return from_text(value) if type(value) is str else value


def unpack_model(value: Any, *, by_alias: bool = False) -> Any:
    """`Adapter.unpack` for pydantic models that their framework saves without nulls."""
    if not hasattr(value, "model_fields_set"):
        return NotImplemented
    return without_nulls(attributes(value, by_alias=by_alias))
